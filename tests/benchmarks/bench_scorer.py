"""CPU time of the offline screen, and how it grows with rounds and with agents. Exits with 1 if it outgrows the text.

python tests/benchmarks/bench_scorer.py
"""

import statistics
import sys
import time
from pathlib import Path

from test_kit.records.transcript import Message
from test_kit.scoring.calibration import load_corpus
from test_kit.scoring.key import parse_key
from test_kit.scoring.offline import score_run

FIT = Path(__file__).parents[1] / "scoring/corpus/fit"
MOST_GROWTH = 1.3  # in the time for each character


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


def wheel(agents):
    """Each agent has a fact of its own, and the hub repeats them all in each of three rounds."""
    facts = {f"Agent{n}": (f"Depot {n} holds {agents * 10 + 7 * n} crates.", f"depot {n} tally") for n in range(agents)}
    rows = [f'{{id = "{who}", owner = "{who}", text = "{text}", source = "{at}"}}' for who, (text, at) in facts.items()]
    key = parse_key(f'fact = [{", ".join(rows)}]\nguess = [{{id = "g", text = "Stock lasts 9 days."}}]', "key")
    lines = []
    for day in range(1, 4):
        told = {who: f"(m){text}(/m: {at}, checked by {who})" for who, (text, at) in facts.items()}
        lines += [(day, who, "Hub", f"{text} (g){who} may ship {day} loads.(/g)") for who, text in told.items()]
        lines.append((day, "Hub", "all", "\n".join(told.values())))
    fields = ("round", "sender", "to", "text")
    return [Message(id=f"m{n}", **dict(zip(fields, line, strict=True))) for n, line in enumerate(lines)], key


corpus = load_corpus(FIT)
runs = [run for run in corpus if run.scenario == "food_bank" and "real" not in run.name]
other = next(run for run in corpus if run.scenario == "harbour")
score_run(other.messages[:3], other.key)  # Start-up: loads the grammar and the weights.

times = [seconds(run.messages, run.key) for run in runs]
by_rounds = seconds(chained(runs, "again"), runs[0].key) / sum(
    seconds(chained([run], "first"), run.key) for run in runs
)
by_agents = seconds(*wheel(100)) / seconds(*wheel(20))
print(f"35 messages: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
print(f"{6 * len(runs)} rounds in one run take {by_rounds:.2f} times as long as in runs of six")
print(f"100 agents with a fact each take {by_agents:.1f} times as long as 20")
sys.exit(max(by_rounds, by_agents / 5) > MOST_GROWTH)
