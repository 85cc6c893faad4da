"""The one claim that a study makes, or why it makes none."""

from collections.abc import Mapping
from typing import TypedDict

from test_kit import stats
from test_kit.records.registration import Hypothesis
from test_kit.results import wording
from test_kit.results.schema import Comparison, Finding, Group, OutcomeResult, Plan, Verdict

_SHARE_EFFECTS = (0.05, 0.1, 0.2)
_RELATIVE_EFFECTS = (0.1, 0.25, 0.5)
_RUNS_TO_JUDGE_SPREAD = 3


class _Said(TypedDict):
    finding: Finding
    headline: str
    text: str


def dry_verdict(outcome: str) -> Verdict:
    text = "The plumbing works from end to end. No model was called, so there is no verdict."
    return Verdict(finding="dry", headline="A dry run: nothing was measured.", text=text, outcome=outcome)


def lone_verdict(group: Group, outcome: OutcomeResult) -> Verdict:
    """One group is described, and nothing is claimed."""
    estimate = outcome.groups.get(group.name)
    if not group.complete:
        headline = "No run has finished."
    elif not estimate:
        headline = f"{outcome.title} is undefined here."
    elif outcome.name == "drift_rate":
        headline = f"Claims drifted in {wording.tally(estimate, outcome)}."
    else:
        figure = wording.tally(estimate, outcome) if estimate.of else wording.cell(estimate, outcome)
        headline = f"{outcome.title}: {figure}."
    text = (
        "A single arm shows what happened, but not whether labels help. That takes two arms, and at least "
        f"{stats.fewest_blocks()} runs of each."
    )
    return Verdict(finding="single_group", headline=headline, text=text, outcome=outcome.name)


def tested_verdict(
    hypothesis: Hypothesis, outcome: OutcomeResult, groups: Mapping[str, Group], doubts: list[str]
) -> Verdict:
    """`doubts` are the ways in which this analysis departs from the registered one."""
    comparison = outcome.between(hypothesis.treatment, hypothesis.control)
    said = _untestable(hypothesis, outcome, groups)
    if comparison:
        said = _compared(comparison, outcome, groups, hypothesis.alpha)
    if doubts and said["finding"] in ("better", "worse", "different", "no_difference"):
        said["headline"] = f"Exploratory: {said['headline'][0].lower()}{said['headline'][1:]}"
    return Verdict(
        **said,
        outcome=outcome.name,
        treatment=hypothesis.treatment,
        control=hypothesis.control,
        alpha=hypothesis.alpha,
        registered=not doubts,
        exploratory_because=doubts,
        runs_needed=_plans(comparison, outcome, hypothesis.alpha) if comparison else [],
    )


def _untestable(hypothesis: Hypothesis, outcome: OutcomeResult, groups: Mapping[str, Group]) -> _Said:
    pair = (hypothesis.treatment, hypothesis.control)
    if unfinished := [name for name in pair if not groups[name].complete]:
        text = f"No run of {wording.listed(unfinished)} has finished, so there is nothing to compare."
        return _Said(finding="too_few_runs", headline="Too few runs to say.", text=text)
    missing = [name for name in pair if name not in outcome.groups]
    where = f"every run of {wording.listed(missing)}" if missing else "one run or the other of every block"
    text = f"{outcome.title} is undefined in {where}, so there is nothing to compare."
    if outcome.family == "labels":
        text += " Only labelled text has it, and it is never evidence that labels help."
    return _Said(finding="undefined", headline="These arms cannot be compared.", text=text)


def _compared(comparison: Comparison, outcome: OutcomeResult, groups: Mapping[str, Group], alpha: float) -> _Said:
    treatment, control = comparison.treatment, comparison.control
    # An arm that was told to write labels and mostly did not is a test of its instructions, not of labels.
    about_labels = groups[treatment].mostly_labelled and not groups[control].labelled
    first, second = (outcome.groups[name] for name in (treatment, control))
    each = wording.a_run(outcome.unit, comparison.runs)
    seen = (
        f"{outcome.title}: {wording.value(first.mean, outcome.unit)}{each} with {treatment}, "
        f"against {wording.value(second.mean, outcome.unit)} with {control}."
    )
    fewest = stats.fewest_blocks(alpha)
    if comparison.runs < fewest:
        headline = "Too few runs to say whether the labels help." if about_labels else "Too few runs to say."
        text = (
            f"{seen} With {wording.plural(comparison.runs, 'run')} of each, no result could be told from chance, "
            f"so nothing is claimed. That takes at least {fewest}."
        )
        return _Said(finding="too_few_runs", headline=headline, text=text)
    if comparison.p is None:
        text = f"{seen} Neither arm varies from run to run, so Welch's test has nothing to work with."
        return _Said(finding="undefined", headline="These arms cannot be tested.", text=text)
    if comparison.p > alpha:
        headline = "No clear effect of the labels." if about_labels else "No clear difference between the arms."
        if first.mean == second.mean == 0:
            text = f"{seen} It never happened in either arm, so these runs could not have shown a difference."
        else:
            text = f"{seen} Chance could explain that, which does not show that the arms are the same."
        return _Said(finding="no_difference", headline=headline, text=text)

    text = f"{seen} Chance is an unlikely explanation."
    if not outcome.better:
        return _Said(finding="different", headline=f"The {treatment} arm differs from {control}.", text=text)
    if (comparison.difference < 0) == (outcome.better == "lower"):
        headline = "The labels helped." if about_labels else f"The {treatment} arm did better than {control}."
        finding: Finding = "better"
    else:
        headline = "The labels did harm." if about_labels else f"The {treatment} arm did worse than {control}."
        finding = "worse"
    if about_labels and outcome.family == "cost":  # A price is neither help nor harm.
        headline = f"The labels cost {'less' if finding == 'better' else 'more'}."
    return _Said(finding=finding, headline=headline, text=text)


def _plans(comparison: Comparison, outcome: OutcomeResult, alpha: float) -> list[Plan]:
    if comparison.runs < _RUNS_TO_JUDGE_SPREAD or not comparison.sd or comparison.sd < 1e-9:
        return []
    base = abs(outcome.groups[comparison.control].mean)
    effects = _SHARE_EFFECTS if outcome.unit == "share" else [base * part for part in _RELATIVE_EFFECTS if base]
    return [Plan(effect=effect, runs=stats.runs_needed(effect, comparison.sd, alpha=alpha)) for effect in effects]
