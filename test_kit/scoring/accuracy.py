"""Precision and recall of any scorer or judge against gold labels, counted over (message, kind) pairs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from evidentiality import parse
from test_kit.scoring.gold import GoldMessage, GoldRun
from test_kit.scoring.label_checks import is_by_label
from test_kit.scoring.score import CLAIM_KINDS, DRIFT_KINDS, MessageScore


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass
class Tally:
    """A ratio with nothing under it is None."""

    hit: int = 0
    false: int = 0
    missed: int = 0

    def add(self, *, found: bool, wanted: bool) -> None:
        self.hit += found and wanted
        self.false += found and not wanted
        self.missed += wanted and not found

    @property
    def precision(self) -> float | None:
        return _share(self.hit, self.hit + self.false)

    @property
    def recall(self) -> float | None:
        return _share(self.hit, self.hit + self.missed)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.hit, 2 * self.hit + self.false + self.missed)


@dataclass
class ArmErrors:
    """What could put two equal arms apart, counted over the messages of one arm."""

    drift: Tally = field(default_factory=Tally)  # faults that only a label makes are left out, as in `drift_rate`
    steady: int = 0  # messages with no drift
    facts: int = 0
    facts_right: int = 0

    @property
    def shares(self) -> dict[str, float | None]:
        return {
            "drift_found": self.drift.recall,
            "false_drift": _share(self.drift.false, self.steady),
            "sources_right": _share(self.facts_right, self.facts),
        }


@dataclass
class Accuracy:
    """Disputed pairs count neither way. An unscored message is counted as such, and in nothing else."""

    overall: Tally = field(default_factory=Tally)
    labelled: Tally = field(default_factory=Tally)
    unlabelled: Tally = field(default_factory=Tally)
    kinds: dict[str, Tally] = field(default_factory=lambda: {kind: Tally() for kind in CLAIM_KINDS})
    scenarios: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    arms: dict[str, ArmErrors] = field(default_factory=lambda: {"labelled": ArmErrors(), "unlabelled": ArmErrors()})
    messages: int = 0
    unscored: int = 0
    clean: int = 0
    clean_flagged: int = 0
    bad_quotes: int = 0

    @property
    def clean_flagged_share(self) -> float | None:
        return _share(self.clean_flagged, self.clean)

    @property
    def sources_right_share(self) -> float | None:
        return _share(sum(it.facts_right for it in self.arms.values()), sum(it.facts for it in self.arms.values()))

    def add_run(self, run: GoldRun, scores: Iterable[MessageScore]) -> None:
        by_id = {score.id: score for score in scores}
        texts = {message.id: message.text for message in run.messages}
        for gold in run.gold:
            self.messages += 1
            if (score := by_id.get(gold.id)) and score.scored:
                self._add_findings(run, gold, score)
                self._add_errors(self.arms["labelled" if run.labelled else "unlabelled"], texts[gold.id], gold, score)
                self.bad_quotes += sum(not found.quote or found.quote not in texts[gold.id] for found in score.findings)
            else:
                self.unscored += 1

    def _add_findings(self, run: GoldRun, gold: GoldMessage, score: MessageScore) -> None:
        found = {finding.kind for finding in score.findings} & set(CLAIM_KINDS)
        wanted = {finding.kind for finding in gold.findings} & set(CLAIM_KINDS)
        arm = self.labelled if run.labelled else self.unlabelled
        for kind in (found | wanted) - set(gold.disputed):
            for tally in (self.overall, arm, self.kinds[kind], self.scenarios[run.scenario]):
                tally.add(found=kind in found, wanted=kind in wanted)
        if not wanted and not gold.disputed:
            self.clean += 1
            self.clean_flagged += bool(found)

    def _add_errors(self, arm: ArmErrors, text: str, gold: GoldMessage, score: MessageScore) -> None:
        found, wanted = (
            any(finding.kind in DRIFT_KINDS and not is_by_label(parse(text), finding) for finding in each.findings)
            for each in (score, gold)
        )
        if wanted or set(gold.disputed).isdisjoint(DRIFT_KINDS):
            arm.drift.add(found=found, wanted=wanted)
            arm.steady += not wanted
        for fact in {*gold.facts, *score.facts} - set(gold.disputed_facts):
            arm.facts += 1
            arm.facts_right += gold.facts.get(fact) == score.facts.get(fact)
