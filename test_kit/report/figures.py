"""The sections of a study's page that show its figures."""

import math
from collections import defaultdict
from dataclasses import dataclass

from test_kit.report.headlines import name_of_test, primary_comparison, standing, what_differed
from test_kit.report.view import Axis, Section, StudyView, axis_for
from test_kit.results.outcome import KIND_TITLES, fact_quote, last_hand_off, quote_of, scored_messages
from test_kit.results.outcomes import Quote
from test_kit.results.outcomes.claims import drift_by_round
from test_kit.results.schema import Comparison, Corrected, Estimate, OutcomeResult
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import KeyFact
from test_kit.scoring.score import CLAIM_KINDS, MessageScore

_TILES = 3  # outcomes beside the cost, when there is no comparison to show
_FAMILIES = {
    "claims": ("What happened to claims", ""),
    "kinds": ("Each kind of finding", "One hand-off can have several."),
    "labels": (
        "How the labels were used",
        "Only labelled text has these, so they are never evidence that labels help.",
    ),
    "cost": ("Cost of a run", ""),
}
_MOST_TICKS = 12  # under the chart of rounds
# The percentile bootstrap's 95% interval covers less than about 93% of the time below this: see docs/statistics.md.
_BLOCKS_FOR_BOOTSTRAP = 30


def verdict(view: StudyView) -> Section:
    """The first screen: did it help, how surely, and at what cost?"""
    results, verdict = view.results, view.results.verdict
    outcome, comparison = results.outcomes[verdict.outcome], primary_comparison(results)
    tiles = []
    if verdict.finding == "single_group":
        leading = dict.fromkeys([verdict.outcome, "invented_events", "source_retention", "label_use", "drift_rate"])
        tiles = [each for each in map(results.outcomes.get, leading) if each and each.groups]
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


@dataclass(frozen=True)
class Plot:
    outcome: OutcomeResult
    axis: Axis
    runs: dict[str, list[float]]  # by group, where on the axis its runs lie


def outcomes(view: StudyView) -> Section | None:
    """Each outcome by arm: a plot with intervals, or a table when each arm has a single run."""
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
    values: dict[str, list[float]] = {group: [] for group in outcome.groups}
    for run in view.results.runs:
        if run.group in values and (value := run.values.get(outcome.name)) is not None:
            values[run.group].append(value)
    rates: list[Estimate | Corrected] = [*outcome.groups.values(), *outcome.corrected.values()]
    ends = [end for rate in rates for end in (rate.low, rate.high)]
    axis = axis_for([*ends, *(value for runs in values.values() for value in runs)], outcome.unit)
    return Plot(outcome, axis, {group: [axis.at(value) for value in runs] for group, runs in values.items()})


def rounds(view: StudyView) -> Section | None:
    """Drift by round."""
    lines = view.results.drift_by_round
    rounds = sorted({number for line in lines.values() for number in line})
    if len(rounds) < 2:
        return None
    quotes: defaultdict[tuple[str, int], list[tuple[str, Quote]]] = defaultdict(list)
    for run in view.complete:
        for number, observation in drift_by_round(run).items():
            quotes[run.run.id.group, number] += [(str(run.run.id), quote) for quote in observation.quotes]
    points = [point for line in lines.values() for point in line.values()]
    context = {
        "lines": lines,
        "x": {number: round(100 * (place + 0.5) / len(rounds), 2) for place, number in enumerate(rounds)},
        "ticks": rounds[:: math.ceil(len(rounds) / _MOST_TICKS)],
        "axis": axis_for([end for point in points for end in (point.mean, point.high)], "share"),
        "banded": any(point.high is not None for point in points),
        "quotes": {
            (group, number): view.quotes(f"Drift in round {number}: {group}", found)
            for (group, number), found in quotes.items()
        },
    }
    return Section("rounds", "Drift by round", "sections/rounds.html", context)


def facts(view: StudyView) -> Section | None:
    """A dot for each fact in each run, filled if its source survived."""
    key = view.scored.key
    if not key or not key.facts or not view.complete:
        return None
    at_end = "sources_at_end" in view.results.outcomes
    rows = [(fact, {group: _dots(view, group, fact, at_end) for group in view.groups}) for fact in key.facts]
    return Section("facts", "Did each fact keep its source?", "sections/facts.html", {"rows": rows, "at_end": at_end})


def _dots(view: StudyView, group: str, fact: KeyFact, at_end: bool) -> tuple[list[str], int | None]:
    """Each run's state (sourced, bare or absent), and where the quotes are stored."""
    states, quotes = [], []
    for run in view.runs_of(group):
        if at_end and not last_hand_off(run):
            continue  # Unscored, which is not the same as dropped.
        message = last_hand_off(run) if at_end else _last_telling(run, fact)
        states.append(message.facts.get(fact.id, "absent") if message else "absent")
        if message and fact.id in message.facts:
            quotes.append((str(run.run.id), fact_quote(message, fact.id)))
    return states, view.quotes(f"{fact.text} ({group})", quotes)


def _last_telling(run: ScoredRun, fact: KeyFact) -> MessageScore | None:
    """Not by its owner, who is handed the source afresh at every turn."""
    tellings = (message for message in reversed(scored_messages(run)) if fact.id in message.facts)
    return next((message for message in tellings if message.sender.casefold() != fact.owner.casefold()), None)


def findings(view: StudyView) -> Section | None:
    """What went wrong: the findings, gathered by kind and by the claim that they concern."""
    if not any(scored_messages(run) for run in view.complete):
        return None
    found: defaultdict[tuple[str, str], dict[str, list[tuple[str, Quote]]]] = defaultdict(dict)
    for run in view.complete:
        for message in scored_messages(run):
            for finding in (finding for finding in message.findings if finding.kind in CLAIM_KINDS):
                by_group = found[KIND_TITLES[finding.kind], view.item_texts.get(finding.item, "")]
                by_group.setdefault(run.run.id.group, []).append((str(run.run.id), quote_of(message, finding)))
    rows = []
    for (kind, claim), by_group in found.items():
        cells = {group: _cell(view, f"{kind}: {group}. {claim}", quotes) for group, quotes in by_group.items()}
        rows.append((kind, claim, next(iter(by_group.values()))[0][1].words, cells))
    rows.sort(key=lambda row: -sum(hand_offs for hand_offs, _, _ in row[-1].values()))
    return Section("findings", "What went wrong", "sections/findings.html", {"rows": rows}, link="Findings")


def _cell(view: StudyView, title: str, quotes: list[tuple[str, Quote]]) -> tuple[int, int, int | None]:
    """How many hand-offs and runs have the finding, and where its quotes are stored."""
    hand_offs = {(run, quote.message) for run, quote in quotes}
    return len(hand_offs), len({run for run, _ in hand_offs}), view.quotes(title.strip(), quotes)


def method(view: StudyView) -> Section:
    """The differences in full, and what was frozen before the first call."""
    tables: dict[tuple[str, str], list[tuple[OutcomeResult, Comparison]]] = {}
    for outcome in view.results.outcomes.values():
        for found in (each for each in outcome.comparisons if each.p is not None):
            tables.setdefault((found.treatment, found.control), []).append((outcome, found))
    narrow = any(it.bootstrap and it.runs < _BLOCKS_FOR_BOOTSTRAP for rows in tables.values() for _, it in rows)
    context = {"tables": tables.items(), "narrow_bootstrap": narrow}
    return Section("method", "Method", "sections/method.html", context, link="Method")
