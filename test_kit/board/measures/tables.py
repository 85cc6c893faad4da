"""A board's measures side by side: a row for each group, then one for each difference between two."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from statistics import StatisticsError, correlation, fmean

from test_kit.board.ratings import PostVerdicts
from test_kit.records.study import RunId
from test_kit.results import estimates
from test_kit.results.outcome import Observation, Outcome
from test_kit.results.schema import Comparison, Estimate
from test_kit.results.scored import ScoredRun, ScoredStudy

Pair = tuple[str, str]  # treatment, control


@dataclass(frozen=True)
class Column:
    outcome: Outcome
    groups: Mapping[str, Estimate]  # only those in which it is defined
    differences: Mapping[Pair, Comparison]


@dataclass(frozen=True)
class Agreement:
    """Two judges, over the posts that both scored."""

    judges: Pair
    posts: int
    means: tuple[float, float]
    correlation: float | None


def column(outcome: Outcome, scored: ScoredStudy) -> Column:
    by_group: dict[str, dict[int, Observation]] = {}
    for run in scored.runs:
        if run.run.complete and (observation := outcome.observe(run)):
            by_group.setdefault(run.run.id.group, {})[run.run.id.block] = observation
    registration = scored.study.registration
    hypothesis = registration.settings.hypothesis if registration else None
    compare = partial(estimates.compare_paired, unit=outcome.unit) if registration else estimates.compare_unpaired
    compared = {
        pair: compare(by_group, *pair, hypothesis.alpha if hypothesis else 0.05)
        for pair in pairs(scored)
        if by_group.keys() >= set(pair)
    }
    groups = {group: estimates.estimate(list(runs.values()), outcome.unit) for group, runs in by_group.items()}
    return Column(outcome, groups, {pair: found for pair, found in compared.items() if found})


def pairs(scored: ScoredStudy) -> list[Pair]:
    """The first condition against each other one within an arm, then each arm against the open board."""
    if scored.study.is_dry:
        return []
    cells: list[RunId] = list({run.run.id.group: run.run.id for run in scored.runs}.values())
    open_arm = "plain" if any(cell.arm == "plain" for cell in cells) else cells[-1].arm
    first = cells[0].condition
    conditions = [(a, b) for a in cells for b in cells if a.arm == b.arm and a.condition == first != b.condition]
    arms = [(a, b) for a in cells for b in cells if a.condition == b.condition and b.arm == open_arm != a.arm]
    return [(a.group, b.group) for a, b in conditions + arms]


def by_judge(scored: ScoredStudy) -> dict[str, ScoredStudy]:
    """The study as each judge scored it. Their verdicts are never mixed."""
    verdicts = PostVerdicts(scored.study)
    return {
        judge: replace(scored, runs=[replace(run, constructive=verdicts.on(run.run, judge)) for run in scored.runs])
        for judge in verdicts.judges
    }


def agreements(studies: Mapping[str, ScoredStudy]) -> Iterator[Agreement]:
    for one, other in combinations(studies, 2):
        if both := _scored_by_both(studies[one].runs, studies[other].runs):
            first, second = zip(*both, strict=True)
            try:
                r = correlation(first, second)
            except StatisticsError:  # One post, or a judge that always says the same.
                r = None
            yield Agreement((one, other), len(both), (fmean(first), fmean(second)), r)


def _scored_by_both(first: Sequence[ScoredRun], second: Sequence[ScoredRun]) -> list[tuple[float, float]]:
    return [
        (p, other.constructive[post])
        for one, other in zip(first, second, strict=True)
        for post, p in one.constructive.items()
        if one.run.complete and post in other.constructive
    ]
