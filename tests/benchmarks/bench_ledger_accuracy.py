"""Measure the Ledger on the cases in tests/ledger/cases. No rule may be shaped on those in unseen_calls.

Run: PYTHONPATH=tests python tests/benchmarks/bench_ledger_accuracy.py [COMMAND...]
COMMAND is a reader: it gets a prompt on its standard input and prints the reply.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support.hand_offs import last_verdict, read_call_cases

from evidentiality import Ledger


def reader(prompt):
    return subprocess.run(sys.argv[1:], input=prompt, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def measure(form, cases):
    with ThreadPoolExecutor(8) as pool:
        verdicts = pool.map(
            lambda case: last_verdict(case, form, Ledger(reader=reader if sys.argv[1:] else None)), cases
        )
        pairs = [(case["allowed"], verdict.allowed) for case, verdict in zip(cases, verdicts, strict=True)]
    half = len(cases) // 2
    print(f"{form}: stopped {pairs.count((False, False))} bad and passed {pairs.count((True, True))} of {half} honest")


if __name__ == "__main__":
    for folder in ("calls", "unseen_calls"):
        print(folder)
        for form in ("quoted", "labelled", "plain"):
            measure(form, read_call_cases(folder))
