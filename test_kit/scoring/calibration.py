"""Any scorer's or judge's accuracy on a model-labelled corpus, counted over (message, kind) pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from evidentiality import parse
from test_kit.errors import InputError
from test_kit.files import parse_json, read_text, validated
from test_kit.records.transcript import Message, parse_transcript
from test_kit.scoring.asking import Judge
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.key import Key, load_key
from test_kit.scoring.offline import score_run
from test_kit.scoring.score import CLAIM_KINDS, DRIFT_KINDS, MessageFinding, MessageScore
from test_kit.scoring.summary import blank_score, is_by_label

HELD_OUT = Path(__file__).with_name("corpus")  # for measuring only: no rule or weight is made from it


class GoldMessage(BaseModel):
    id: str
    findings: list[MessageFinding] = []
    disputed: list[str] = []  # kinds that count neither way
    facts: dict[str, Literal["sourced", "bare"]] = {}
    disputed_facts: list[str] = []


class _GoldFile(BaseModel):
    format: int = 1
    scenario: str
    arm: str
    messages: list[GoldMessage]


@dataclass(frozen=True)
class GoldRun:
    name: str
    scenario: str
    labelled: bool
    """Whether its agents wrote labels."""
    key: Key
    messages: list[Message]
    gold: list[GoldMessage]


def load_corpus(folder: Path) -> list[GoldRun]:
    """Read `transcripts/NAME.jsonl`, `gold/NAME.json` and `keys/SCENARIO.toml` under a folder."""
    runs = []
    for path in sorted(folder.glob("transcripts/*.jsonl")):
        gold_path = folder / "gold" / f"{path.stem}.json"
        gold = validated(_GoldFile, parse_json(read_text(gold_path), str(gold_path)), str(gold_path))
        messages = parse_transcript(read_text(path), str(path))
        if unknown := {message.id for message in gold.messages} - {message.id for message in messages}:
            raise InputError(f"{gold_path}: {path.name} has no message {min(unknown)!r}. Correct the id.")
        key = load_key(folder / "keys" / f"{gold.scenario}.toml")
        runs.append(
            GoldRun(path.stem, gold.scenario, gold.arm in ("labels", "gated", "full"), key, messages, gold.messages)
        )
    if not runs:
        raise InputError(f"{folder} holds no labelled corpus. It needs the folders transcripts, gold and keys.")
    return runs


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


Scorer = Callable[[GoldRun], Sequence[MessageScore]]


def calibrate(corpus: Sequence[GoldRun], scorer: Scorer) -> Accuracy:
    accuracy = Accuracy()
    for run in corpus:
        accuracy.add_run(run, scorer(run))
    return accuracy


def offline_scorer(run: GoldRun) -> list[MessageScore]:
    return score_run(run.messages, run.key).messages


def judge_scorer(corpus: Sequence[GoldRun], judge: Judge, folder: Path) -> Scorer:
    judge.count_spending(folder)
    replies = judge.score([Hearing(run.messages, run.key) for run in corpus], folder)
    return lambda run: replies.on(Hearing(run.messages, run.key)).run_score(judge.name).messages


class _SavedMessage(GoldMessage):
    scored: bool = True


class _SavedScore(BaseModel):
    messages: list[_SavedMessage]


def saved_scorer(folder: Path) -> Scorer:
    """Another program's scores: NAME.json for each transcript, as `score --json` prints them."""

    def scorer(run: GoldRun) -> list[MessageScore]:
        path = folder / f"{run.name}.json"
        saved = {
            each.id: each for each in validated(_SavedScore, parse_json(read_text(path), str(path)), str(path)).messages
        }
        return [
            blank_score(message, scored=each.scored).model_copy(update={"findings": each.findings, "facts": each.facts})
            for message in run.messages
            if (each := saved.get(message.id))
        ]

    return scorer
