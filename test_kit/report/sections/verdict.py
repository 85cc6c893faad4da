"""The first screen: did it help, how surely, and at what cost?"""

from test_kit.report.axes import axis_for
from test_kit.report.headlines import name_of_test, primary_comparison, standing, what_differed
from test_kit.report.view import Section, StudyView

_TILES = 3  # outcomes beside the cost, when there is no comparison to show


def section(view: StudyView) -> Section:
    results, verdict = view.results, view.results.verdict
    outcome, comparison = results.outcomes[verdict.outcome], primary_comparison(results)
    tiles = []
    if verdict.finding == "single_group":
        leading = dict.fromkeys([verdict.outcome, "invented_events", "source_retention", "label_use", "drift_rate"])
        tiles = [
            results.outcomes[name] for name in leading if name in results.outcomes and results.outcomes[name].groups
        ]
    context = {
        "outcome": outcome,
        "comparison": comparison,
        "test": name_of_test(comparison) if comparison else None,
        "axis": axis_for([comparison.low, comparison.high], outcome.unit) if comparison else None,
        "standing": standing(results),
        "leads": what_differed(results),
        "tiles": tiles[:_TILES],
        "notices": [(notice, view.quotes(notice.headline, notice.quotes)) for notice in results.notices],
    }
    return Section("verdict", "", "sections/verdict.html", context, link="Verdict")
