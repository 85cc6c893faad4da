"""Each outcome by arm: a plot with intervals, or a table when each arm has a single run."""

from dataclasses import dataclass

from test_kit.report.axes import Axis, axis_for
from test_kit.report.view import Section, StudyView
from test_kit.results.schema import Corrected, Estimate, OutcomeResult

_FAMILIES = {
    "claims": ("What happened to claims", ""),
    "kinds": ("Each kind of finding", "One hand-off can have several."),
    "labels": (
        "How the labels were used",
        "Only labelled text has these, so they are never evidence that labels help.",
    ),
    "cost": ("Cost of a run", ""),
}


@dataclass(frozen=True)
class Plot:
    outcome: OutcomeResult
    axis: Axis
    runs: dict[str, list[float]]  # by group, where on the axis its runs lie


def section(view: StudyView) -> Section | None:
    outcomes = [outcome for outcome in view.results.outcomes.values() if outcome.groups]
    families = [
        (family, title, note, plots)
        for family, (title, note) in _FAMILIES.items()
        if (plots := [_plot(view, outcome) for outcome in outcomes if outcome.family == family])
    ]
    if not families:
        return None
    context = {"families": families, "plotted": any(group.complete > 1 for group in view.results.groups)}
    return Section("outcomes", "Outcomes", "sections/outcomes.html", context, link="Outcomes")


def _plot(view: StudyView, outcome: OutcomeResult) -> Plot:
    values = {
        group: [
            value
            for run in view.results.runs
            if run.group == group and (value := run.values.get(outcome.name)) is not None
        ]
        for group in outcome.groups
    }
    rates: list[Estimate | Corrected] = [*outcome.groups.values(), *outcome.corrected.values()]
    ends = [end for rate in rates for end in (rate.low, rate.high)]
    axis = axis_for([*ends, *(value for runs in values.values() for value in runs)], outcome.unit)
    return Plot(outcome, axis, {group: [axis.at(value) for value in runs] for group, runs in values.items()})
