"""The one claim that a study makes, or why it makes none."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from test_kit import stats
from test_kit.records.registration import Hypothesis
from test_kit.results import wording
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.schema import Comparison, Finding, Group, Lead, OutcomeResult, Plan, StudyVerdict
from test_kit.results.scored import ScoredStudy
from test_kit.scoring import offline

_FLOOR = 0.05  # as a share, or as events in a run
_SLIGHT = 0.05  # A guard's share that is worse by less is no trade, however many runs show it.
_GLARING = 0.25  # One that is worse by this much is, however few.
_MOST_LEADS = 3
_READ = ("claims", "kinds")  # the families of outcome that rest on a scorer
CONCLUSIONS = ("better", "worse", "traded", "different", "no_difference")

_PRICES = {
    "facts_delivered": "delivered fewer facts",
    "invented_rate": "invented more",
    "unscored_rate": "left more hand-offs that could not be scored",
}
_SHARE_EFFECTS = (0.05, 0.1, 0.2)
_RELATIVE_EFFECTS = (0.1, 0.25, 0.5)
_RUNS_TO_JUDGE_SPREAD = 3


_Said = tuple[Finding, str, str]  # with its headline and its text


@dataclass(frozen=True)
class Contrast:
    """The two registered arms side by side: which differences are real, what was given up, and what else differed."""

    scored: ScoredStudy
    hypothesis: Hypothesis
    outcomes: Mapping[str, OutcomeResult]
    groups: Mapping[str, Group]

    @property
    def pair(self) -> tuple[str, str]:
        return self.hypothesis.treatment, self.hypothesis.control

    @property
    def primary(self) -> OutcomeResult:
        return self.outcomes[self.hypothesis.outcome]

    @property
    def is_about_labels(self) -> bool:
        """An arm that was told to write labels and mostly did not is a test of its instructions, not of labels."""
        return self.groups[self.pair[0]].mostly_labelled and not self.groups[self.pair[1]].labelled

    def on(self, outcome: OutcomeResult) -> Comparison | None:
        return outcome.between(*self.pair)

    def bias(self, outcome: OutcomeResult) -> float:
        """The difference that the offline screen's errors alone could make, in the outcome's unit."""
        rests_on = OUTCOMES[outcome.name].rests_on
        if not (self.scored.is_screened and self.on(outcome)) or rests_on == "record" or outcome.family not in _READ:
            return 0.0
        # A count has one chance in each hand-off.
        chances = max(self.groups[name].hand_offs / self.groups[name].complete for name in self.pair)
        scale = chances if outcome.unit == "count" else 1.0
        level = max(outcome.groups[name].mean for name in self.pair) / (scale or 1)
        return scale * offline.bias(level, of_facts=rests_on == "facts")

    def is_clear(self, outcome: OutcomeResult, p: float | None) -> bool:
        """Whether `p` passes, and the whole interval lies beyond the screen's bias."""
        comparison, bias = self.on(outcome), self.bias(outcome)
        if not comparison or p is None or p > self.hypothesis.alpha:
            return False
        return not bias or max(comparison.low or 0.0, -(comparison.high or 0.0)) > bias

    @cached_property
    def failed_guards(self) -> dict[str, str]:
        """Each guard on which an arm is clearly worse, with that arm. The test is one-sided."""
        failed = {}
        for outcome in (self.outcomes[name] for name in self.hypothesis.guards if name in self.outcomes):
            if outcome is self.primary or not (comparison := self.on(outcome)):
                continue
            gap = abs(comparison.difference)
            is_shown = comparison.p is not None and comparison.p <= 2 * self.hypothesis.alpha
            is_glaring = gap >= _GLARING and comparison.runs >= stats.fewest_blocks(self.hypothesis.alpha)
            if is_glaring or (is_shown and gap >= _SLIGHT):
                failed[outcome.name] = self.pair[(comparison.difference < 0) == (outcome.better == "lower")]
        return failed

    def is_silent(self, group: str) -> bool:
        """Whether it never spoke of any fact or guess. No guard shows that, if the other arm gave no facts either."""
        if "facts_delivered" not in self.outcomes:
            return False
        scores = (message for run in self.scored.runs if run.run.id.group == group for message in run.score.messages)
        return not any(message.facts or message.mentions for message in scores)

    @property
    def is_at_floor(self) -> bool:
        """Whether both arms were as good as the primary outcome can show, or nearly."""
        outcome = self.primary
        if not self.on(outcome) or outcome.unit not in ("share", "count"):
            return False
        means = [outcome.groups[name].mean for name in self.pair]
        if outcome.better == "higher":
            return outcome.unit == "share" and min(means) >= 1 - _FLOOR
        return outcome.better == "lower" and max(means) <= _FLOOR

    def leads(self) -> tuple[list[Lead], int]:
        """The largest differences on other outcomes that either arm can have, and how many were searched.

        One that is tied in every block could not have been picked, so it does not weigh on the correction.
        """
        searched = [
            (outcome, comparison)
            for outcome in self.outcomes.values()
            if outcome is not self.primary and outcome.family in (*_READ, "board")
            if (comparison := self.on(outcome)) and (comparison.sd or comparison.difference)
        ]
        corrected = stats.holm(1.0 if comparison.p is None else comparison.p for _, comparison in searched)
        leads = [
            Lead(
                outcome=outcome.name,
                difference=comparison.difference,
                corrected_p=None if comparison.p is None else p,
                clear=self.is_clear(outcome, p),
            )
            for (outcome, comparison), p in zip(searched, corrected, strict=True)
            if abs(comparison.difference) > max(1e-9, _SLIGHT * (outcome.unit == "share"))
        ]
        leads.sort(key=lambda it: (not it.clear, self.outcomes[it.outcome].unit != "share", -abs(it.difference)))
        return leads[:_MOST_LEADS], len(searched)


def dry_verdict(outcome: str) -> StudyVerdict:
    text = "The plumbing works from end to end. No model was called, so there is no verdict."
    return StudyVerdict(finding="dry", headline="A dry run: nothing was measured.", text=text, outcome=outcome)


def lone_verdict(group: Group, outcome: OutcomeResult) -> StudyVerdict:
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
    return StudyVerdict(finding="single_group", headline=headline, text=text, outcome=outcome.name)


def tested_verdict(contrast: Contrast, doubts: list[str]) -> StudyVerdict:
    """`doubts` are the ways in which this analysis departs from the registered one."""
    hypothesis, outcome = contrast.hypothesis, contrast.primary
    comparison = contrast.on(outcome)
    finding, headline, text = _compared(contrast, comparison) if comparison else _untestable(contrast)
    if doubts and finding in CONCLUSIONS:
        headline = f"Exploratory: {headline[0].lower()}{headline[1:]}"
    at_floor = finding not in ("better", "worse", "traded") and contrast.is_at_floor
    leads, searched = contrast.leads() if at_floor else ([], 0)
    return StudyVerdict(
        finding=finding,
        headline=headline,
        text=" ".join([text, *(_loss(contrast, guard, arm) for guard, arm in contrast.failed_guards.items())]),
        outcome=outcome.name,
        treatment=hypothesis.treatment,
        control=hypothesis.control,
        alpha=hypothesis.alpha,
        registered=not doubts,
        exploratory_because=doubts,
        failed_guards=contrast.failed_guards,
        screen_bias=contrast.bias(outcome) or None,
        at_floor=at_floor,
        leads=leads,
        searched=searched,
        runs_needed=_plans(comparison, outcome, hypothesis.alpha) if comparison else [],
    )


def _untestable(contrast: Contrast) -> _Said:
    outcome = contrast.primary
    if unfinished := [name for name in contrast.pair if not contrast.groups[name].complete]:
        text = f"No run of {wording.listed(unfinished)} has finished, so there is nothing to compare."
        return "too_few_runs", "Too few runs to say.", text
    missing = [name for name in contrast.pair if name not in outcome.groups]
    where = f"every run of {wording.listed(missing)}" if missing else "one run or the other of every block"
    text = f"{outcome.title} is undefined in {where}, so there is nothing to compare."
    if outcome.family == "labels":
        text += " Only labelled text has it, and it is never evidence that labels help."
    return "undefined", "These arms cannot be compared.", text


def _compared(contrast: Contrast, comparison: Comparison) -> _Said:
    outcome, alpha = contrast.primary, contrast.hypothesis.alpha
    seen = wording.side_by_side(outcome, *contrast.pair)
    if contrast.is_at_floor:
        limit = "ceiling" if outcome.better == "higher" else "floor"
        seen += f" It was at its {limit} in both arms, which left neither much room to do better."
    if comparison.runs < (fewest := stats.fewest_blocks(alpha)):
        headline = f"Too few runs to say{' whether the labels help' if contrast.is_about_labels else ''}."
        text = (
            f"{seen} With {wording.plural(comparison.runs, 'run')} of each, no result could be told from chance, "
            f"so nothing is claimed. That takes at least {fewest}."
        )
        return "too_few_runs", headline, text
    unclear = "No clear effect of the labels" if contrast.is_about_labels else "No clear difference between the arms"
    if contrast.is_at_floor and not contrast.is_clear(outcome, comparison.p):
        return "no_difference", f"{unclear}, with almost nothing to improve.", seen
    if comparison.p is None:
        text = f"{seen} Neither arm varies from run to run, so Welch's test has nothing to work with."
        return "undefined", "These arms cannot be tested.", text
    if comparison.p > alpha:
        text = f"{seen} Chance could explain that, which does not show that the arms are the same."
        return "no_difference", f"{unclear}.", text
    if not contrast.is_clear(outcome, comparison.p):
        bias = wording.size(contrast.bias(outcome), outcome.unit)
        text = f"{seen} Chance alone is unlikely, but the offline screen can put equal arms {bias} apart, which is "
        return "no_difference", f"{unclear}.", text + "within the interval. A judge could settle it."
    return *_winner(contrast, comparison), f"{seen} Chance is an unlikely explanation."


def _winner(contrast: Contrast, comparison: Comparison) -> tuple[Finding, str]:
    outcome, (treatment, control) = contrast.primary, contrast.pair
    if not outcome.better:
        return "different", f"The {treatment} arm differs from {control}."
    is_better = (comparison.difference < 0) == (outcome.better == "lower")
    winner = treatment if is_better else control
    price = [
        _PRICES.get(guard, f"did worse on {guard}") for guard, it in contrast.failed_guards.items() if it == winner
    ]
    if price := price or (["said nothing that the key lists"] if contrast.is_silent(winner) else []):
        trade = f"did better on {outcome.title.lower()} but {wording.listed(price)}"
        return "traded", f"No win for the {winner} arm, which {trade}."
    if not contrast.is_about_labels:
        headline = f"The {treatment} arm did {'better' if is_better else 'worse'} than {control}."
    elif outcome.family == "cost":  # A price is neither help nor harm.
        headline = f"The labels cost {'less' if is_better else 'more'}."
    else:
        headline = "The labels helped." if is_better else "The labels did harm."
    return "better" if is_better else "worse", headline


def _loss(contrast: Contrast, guard: str, arm: str) -> str:
    figures = wording.side_by_side(contrast.outcomes[guard], *contrast.pair)
    return f"{figures.removesuffix('.')}, which is clearly worse for {arm}."


def _plans(comparison: Comparison, outcome: OutcomeResult, alpha: float) -> list[Plan]:
    if comparison.runs < _RUNS_TO_JUDGE_SPREAD or not comparison.sd or comparison.sd < 1e-9:
        return []
    base = abs(outcome.groups[comparison.control].mean)
    effects = _SHARE_EFFECTS if outcome.unit == "share" else [base * part for part in _RELATIVE_EFFECTS if base]
    return [Plan(effect=effect, runs=stats.runs_needed(effect, comparison.sd, alpha=alpha)) for effect in effects]
