"""Candidates from the labelled corpus, each with the answer that the gold labels give for it."""

from dataclasses import dataclass

from test_kit.scoring.gold import GoldMessage, GoldRun
from test_kit.scoring.offline.detectors.base import Candidate, Detector
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.score import Finding


@dataclass(frozen=True)
class Example:
    run: GoldRun
    candidate: Candidate
    answer: bool | None
    """None when the labels do not say: a message shows each finding once, though it may make it several times."""


def examples_for(detector: Detector, run: GoldRun, reading: Reading) -> list[Example]:
    gold = {message.id: message for message in run.gold}
    return [
        Example(run, candidate, _answer(detector, candidate, gold[candidate.turn.message.id], run))
        for candidate in detector.candidates(reading)
        if candidate.turn.message.id in gold
    ]


def _answer(detector: Detector, candidate: Candidate, gold: GoldMessage, run: GoldRun) -> bool | None:
    if detector.kind in gold.disputed:
        return None
    findings = [finding for finding in gold.findings if finding.kind == detector.kind]
    if not findings:
        return False
    facts = {fact.id for fact in run.key.facts}
    if detector.kind in ("altered", "misattributed"):  # One clause can hold several facts, and only one be at fault.
        findings = [f for f in findings if f.item == candidate.item or not facts & {f.item, candidate.item}]
    return any(_is_quoted(candidate, finding) for finding in findings) or None


def _is_quoted(candidate: Candidate, finding: Finding) -> bool:
    clause = candidate.claim.clause
    start = candidate.turn.message.text.find(finding.quote)
    shared = min(start + len(finding.quote), clause.end) - max(start, clause.start)
    return shared > min(len(finding.quote), clause.end - clause.start) / 2
