import json

import pytest
from support.hand_offs import CASES, read_cases

from evidentiality import Ledger, strip

HAND_OFFS = [json.loads(line) for line in (CASES / "handoffs.jsonl").read_text(encoding="utf-8").splitlines()]
WRITTEN = [case for path in sorted(CASES.glob("*.txt")) for case in read_cases(path.name)]
KNOWN_MISSES = set((CASES / "known_misses").read_text(encoding="utf-8").splitlines())


@pytest.mark.parametrize("case", HAND_OFFS, ids=lambda case: case["name"])
def test_hand_off(case):
    ledger = Ledger()
    for name, content in case["sources"].items():
        ledger.add_source(name, content)
    verdicts = [ledger.check(message["text"], sender=message["sender"]) for message in case["messages"]]
    assert [verdict.allowed for verdict in verdicts] == [True] * (len(verdicts) - 1) + [case["allowed"]]


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=[pytest.mark.xfail(strict=True)] if case.text in KNOWN_MISSES else [])
        for case in WRITTEN
    ],
    ids=lambda case: case.text[:70],
)
def test_verdict(case):
    verdict = case.ledger().check(case.text, case.sender)
    assert verdict.allowed == case.allowed, verdict.reasons


def test_every_repair_passes_and_keeps_the_words():
    for case in WRITTEN:
        ledger = case.ledger()
        repaired = ledger.check(case.text, case.sender).repaired
        assert ledger.check(repaired, case.sender).allowed, repaired
        assert strip(repaired).split() == strip(case.text).split()
