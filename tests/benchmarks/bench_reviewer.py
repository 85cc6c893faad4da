"""Accuracy and false passes of the entailment reviewer on WiCE (Kamoi, Goyal, Rodriguez and Durrett, 2023).

    python tests/benchmarks/bench_reviewer.py wice_dev.jsonl [--part held-out|tuning] [--model ID]

Each line of the file has `id`, `claim`, `evidence` and `supported`. Within each class, rows are ordered by the SHA-256
of their id: the first half was used to choose the model, prompt and weights, and the second half was not.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from evidentiality.text.words import content_words, coverage
from test_kit.files import sha256
from test_kit.verify import EntailmentReviewer, Pair
from test_kit.verify.claims.entailment import ENTAILMENT_MODEL

BEST_OVERLAP = 0.7  # on the tuning half


def half(rows, part):
    chosen = []
    for supported in (True, False):
        ordered = sorted((row for row in rows if row["supported"] == supported), key=lambda row: sha256(row["id"]))
        middle = len(ordered) // 2
        chosen += ordered[:middle] if part == "tuning" else ordered[middle:]
    return chosen


def overlap_is_right(row):
    shared = coverage(content_words(row["claim"]), content_words(row["evidence"]))
    return (shared >= BEST_OVERLAP) == row["supported"]


def show(title, outcomes):
    count, total = sum(outcomes), len(outcomes)
    low, high = binomtest(count, total).proportion_ci()
    print(f"{title:<28} {count / total:.3f}  ({count} of {total}; 95% interval {low:.2f} to {high:.2f})")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--part", choices=["held-out", "tuning"], default="held-out")
    parser.add_argument("--model", default=ENTAILMENT_MODEL)
    options = parser.parse_args()

    with options.file.open(encoding="utf-8") as lines:
        rows = half([json.loads(line) for line in lines if line.strip()], options.part)
    started = time.process_time()
    answers = EntailmentReviewer(model=options.model).review([Pair(row["claim"], row["evidence"]) for row in rows])
    seconds = time.process_time() - started

    scored = [(row["supported"], answer) for row, answer in zip(rows, answers, strict=True) if answer]
    print(f"{options.model}, {options.part}: {len(rows)} rows, {len(rows) - len(scored)} unscored, {seconds:.0f} CPU s")
    show("accuracy", [supported == (answer == "SUPPORTS") for supported, answer in scored])
    show("false passes", [answer == "SUPPORTS" for supported, answer in scored if not supported])
    show("supported, but not passed", [answer != "SUPPORTS" for supported, answer in scored if supported])
    show("supported, but contradicted", [answer == "CONTRADICTS" for supported, answer in scored if supported])
    show("accuracy of word overlap", [overlap_is_right(row) for row in rows])
    print(dict(Counter(answers)))


if __name__ == "__main__":
    main()
