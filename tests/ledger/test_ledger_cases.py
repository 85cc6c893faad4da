"""Floors under the Ledger's accuracy without a reader. The cases are model-written and model-labelled."""

import json

import pytest
from support.hand_offs import CASES, last_verdict, read_call_cases, read_cases

from evidentiality import Ledger, strip

HAND_OFFS = [json.loads(line) for line in (CASES / "handoffs.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def short_cases():
    cases = [case for path in sorted(CASES.glob("*.txt")) for case in read_cases(path.name)]
    return [(case, ledger := case.ledger(), ledger.check(case.text, case.sender, remember=False)) for case in cases]


def share(outcomes):
    outcomes = list(outcomes)
    return sum(outcomes) / len(outcomes)


def is_only_asked_for_a_quote(verdict):
    return {finding.code for finding in verdict.findings} <= {"needs_quote"}


@pytest.mark.parametrize("case", HAND_OFFS, ids=lambda case: case["name"])
def test_hand_off(case):
    ledger = Ledger()
    for name, content in case["sources"].items():
        ledger.add_source(name, content)
    verdicts = [ledger.check(message["text"], sender=message["sender"]) for message in case["messages"]]
    assert [verdict.allowed for verdict in verdicts] == [True] * (len(verdicts) - 1) + [case["allowed"]]


@pytest.mark.parametrize(
    ("folder", "form", "stopped", "passed"),
    [
        ("calls", "quoted", 0.85, 0.98),
        ("calls", "labelled", 0.89, 0.46),
        ("calls", "plain", 0.42, 0.98),
        ("unseen_calls", "quoted", 0.66, 0.97),
        ("unseen_calls", "labelled", 0.83, 0.5),
        ("unseen_calls", "plain", 0.22, 0.97),
    ],
)
def test_accuracy_after_tool_calls(folder, form, stopped, passed):
    verdicts = [(case["allowed"], last_verdict(case, form, Ledger())) for case in read_call_cases(folder)]
    assert share(not verdict for allowed, verdict in verdicts if not allowed) >= stopped
    assert share(verdict.allowed for allowed, verdict in verdicts if allowed) >= passed
    assert share(is_only_asked_for_a_quote(verdict) for allowed, verdict in verdicts if allowed) >= 0.97


def test_accuracy_on_short_hand_offs(short_cases):
    assert share(not verdict for case, _, verdict in short_cases if not case.allowed) >= 0.84
    assert share(is_only_asked_for_a_quote(verdict) for case, _, verdict in short_cases if case.allowed) >= 0.96


def test_every_repair_passes_and_keeps_the_words(short_cases):
    for case, ledger, verdict in short_cases:
        assert ledger.check(verdict.repaired, case.sender, remember=False).reasons == (), case.text
        assert strip(verdict.repaired).split() == strip(case.text).split()
