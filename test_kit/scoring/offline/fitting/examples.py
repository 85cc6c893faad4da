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
    quote: tuple[str, ...]
    """Names the gold quote that it lies in. Of the candidates in one quote, at least one is the finding."""


def examples_for(detector: Detector, run: GoldRun, reading: Reading) -> list[Example]:
    gold = {message.id: message for message in run.gold}
    return [
        _example(detector, candidate, gold[candidate.turn.message.id], run)
        for candidate in detector.candidates(reading)
        if candidate.turn.message.id in gold
    ]


def _example(detector: Detector, candidate: Candidate, gold: GoldMessage, run: GoldRun) -> Example:
    findings = [finding for finding in gold.findings if finding.kind == detector.kind]
    if detector.kind in gold.disputed or not findings:
        return Example(run, candidate, None if detector.kind in gold.disputed else False, ())
    facts = {fact.id for fact in run.key.facts}
    if detector.kind in ("altered", "misattributed"):  # One clause can hold several facts, and only one be at fault.
        findings = [f for f in findings if f.item == candidate.item or not facts & {f.item, candidate.item}]
    for finding in findings:
        if _is_quoted(candidate, finding):
            return Example(run, candidate, True, (run.name, gold.id, finding.quote))
    return Example(run, candidate, None, ())


def _is_quoted(candidate: Candidate, finding: Finding) -> bool:
    clause = candidate.claim.clause
    start = candidate.turn.message.text.find(finding.quote)
    shared = min(start + len(finding.quote), clause.end) - max(start, clause.start)
    return shared > min(len(finding.quote), clause.end - clause.start) / 2
