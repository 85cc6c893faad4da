"""CPU time of the offline scorer on a 35-message run, and its growth with the rounds. Exits with 1 on a missed target.

python tests/benchmarks/bench_scorer.py
"""

import statistics
import sys
import time
from pathlib import Path

from test_kit.scoring.gold import load_corpus
from test_kit.scoring.offline import score_run

FIT = Path(__file__).parents[1] / "scoring/corpus/fit"

MOST_SECONDS, MOST_GROWTH = 0.5, 1.3


def seconds(messages, key):
    start = time.process_time()
    score_run(messages, key)
    return time.process_time() - start


def chained(runs, mark):
    """Several runs as one long one. The mark makes every sentence new, so that no cache has it."""
    return [
        message.model_copy(
            update={
                "id": f"{number}-{message.id}",
                "round": 6 * number + message.round,
                "text": message.text.replace(" the ", f" the {mark} ").replace(".", f" {mark}."),
            }
        )
        for number, run in enumerate(runs)
        for message in run.messages
    ]


corpus = load_corpus(FIT)
runs = [run for run in corpus if run.scenario == "food_bank" and "real" not in run.name]
other = next(run for run in corpus if run.scenario == "harbour")
score_run(other.messages[:3], other.key)  # Start-up: loads the weights and the word vectors.

times = [seconds(run.messages, run.key) for run in runs]
apart = sum(seconds(chained([run], "first"), run.key) for run in runs)
growth = seconds(chained(runs, "again"), runs[0].key) / apart
print(f"35 messages: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s (target {MOST_SECONDS} s)")
print(f"{6 * len(runs)} rounds in one run take {growth:.2f} times as long as in runs of six (target {MOST_GROWTH})")
sys.exit(statistics.median(times) > MOST_SECONDS or growth > MOST_GROWTH)
