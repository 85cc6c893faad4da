"""Count the ledger's right and wrong verdicts on model-written cases and transcripts.

Run: PYTHONPATH=tests python tests/benchmarks/bench_ledger_accuracy.py
"""

import json
import tomllib
from collections import Counter
from pathlib import Path

from support.hand_offs import CASES, read_cases

from evidentiality import Ledger

CORPUS = Path(__file__).parents[2] / "test_kit" / "scoring" / "corpus" / "fit"
# Named one by one, so that the figure in the docs does not move when the corpus grows.
TRANSCRIPTS = (CASES / "transcripts").read_text(encoding="utf-8").split()


def on_cases(name):
    for case in read_cases(name):
        yield case.allowed, case.ledger().check(case.text, case.sender).allowed


def on_transcripts(folder):
    """Replay the labelled arm with the key's facts as sources. A message is good if it has no gold finding."""
    for path in (folder / "transcripts" / f"{name}.jsonl" for name in TRANSCRIPTS):
        gold = json.loads((folder / "gold" / f"{path.stem}.json").read_text(encoding="utf-8"))
        key = tomllib.loads((folder / "keys" / f"{gold['scenario']}.toml").read_text(encoding="utf-8"))
        is_good = {message["id"]: not message["findings"] for message in gold["messages"]}
        ledger = Ledger()
        for fact in key["fact"]:
            ledger.add_source(fact["source"], fact["text"])
        for message in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            verdict = ledger.check(message["text"], message["sender"])
            if not verdict:
                ledger.check(verdict.repaired, message["sender"])
            if message["id"] in is_good and message["sender"] != "user":
                yield is_good[message["id"]], verdict.allowed


def report(name, outcomes):
    counts = Counter(outcomes)
    bad, good = (counts[is_good, True] + counts[is_good, False] for is_good in (False, True))
    print(f"{name}: stopped {counts[False, False]} of {bad} bad, passed {counts[True, True]} of {good} good")


if __name__ == "__main__":
    for cases in sorted(CASES.glob("*.txt")):
        report(cases.name, on_cases(cases.name))
    report("transcripts", on_transcripts(CORPUS))
