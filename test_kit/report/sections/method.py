"""The differences in full, and what was frozen before the first call."""

from test_kit.report.view import Section, StudyView
from test_kit.results.schema import Comparison, OutcomeResult

# The percentile bootstrap's 95% interval covers less than about 93% of the time below this: see docs/statistics.md.
_BLOCKS_FOR_BOOTSTRAP = 30


def section(view: StudyView) -> Section:
    tables: dict[tuple[str, str], list[tuple[OutcomeResult, Comparison]]] = {}
    for outcome in view.results.outcomes.values():
        for found in (each for each in outcome.comparisons if each.p is not None):
            tables.setdefault((found.treatment, found.control), []).append((outcome, found))
    narrow = any(it.bootstrap and it.runs < _BLOCKS_FOR_BOOTSTRAP for rows in tables.values() for _, it in rows)
    context = {"tables": tables.items(), "narrow_bootstrap": narrow}
    return Section("method", "Method", "sections/method.html", context, link="Method")
