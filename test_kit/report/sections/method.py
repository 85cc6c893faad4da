"""The differences in full, and what was frozen before the first call."""

from test_kit.report.view import Section, StudyView

# The percentile bootstrap's 95% interval covers less than about 93% of the time below this: see docs/statistics.md.
_BLOCKS_FOR_BOOTSTRAP = 30


def section(view: StudyView) -> Section:
    tested = [
        (outcome, comparison)
        for outcome in view.results.outcomes.values()
        for comparison in outcome.comparisons
        if comparison.p is not None
    ]
    pairs = dict.fromkeys((comparison.treatment, comparison.control) for _, comparison in tested)
    context = {
        "tables": [
            (pair, [(outcome, found) for outcome, found in tested if (found.treatment, found.control) == pair])
            for pair in pairs
        ],
        "narrow_bootstrap": any(found.bootstrap and found.runs < _BLOCKS_FOR_BOOTSTRAP for _, found in tested),
    }
    return Section("method", "Method", "sections/method.html", context, link="Method")
