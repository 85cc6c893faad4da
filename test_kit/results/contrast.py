"""The two registered arms side by side: which differences are real, what was given up, and what else differed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from test_kit import stats
from test_kit.records.registration import Hypothesis
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.schema import Comparison, Group, Lead, OutcomeResult
from test_kit.results.scored import ScoredStudy
from test_kit.scoring import offline

_FLOOR = 0.05  # as a share, or as events in a run
_SLIGHT = 0.05  # A guard's share that is worse by less is no trade, however many runs show it.
_GLARING = 0.25  # One that is worse by this much is, however few.
_MOST_LEADS = 3
_READ = ("claims", "kinds")  # the families of outcome that rest on a scorer


@dataclass(frozen=True)
class Contrast:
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
