"""Time Ledger.check with 10,000 messages remembered, and on growing hostile input.

Run: python tests/benchmarks/bench_ledger.py. Times are CPU time. Exit status 1 means that a target was missed.
"""

import random
import statistics
import sys
import time

from evidentiality import Ledger

MESSAGES = 10_000
TARGET_MS = 5
TARGET_GROWTH = 15
AGENTS = ["Ames", "Brook", "Cruz", "Dale", "Hub"]
# Few subjects, so that every word is common and the index has the hardest work.
GOODS = ["rice", "flour", "sugar", "diesel", "timber", "cement", "salt", "paper"]


def fill(ledger, count, rng):
    """Remember `count` messages of three claims each: a check, a guess and a relay."""
    facts = []
    for number in range(count):
        good, amount = rng.choice(GOODS), rng.randint(10, 99_999)
        fact = f"Bay {number} holds {amount} kg of {good}."
        source, sender = f"count sheet {number // 50}", AGENTS[number % len(AGENTS)]
        ledger.add_source(source, fact)
        facts.append((number, good, amount, source, sender))
        verdict = ledger.check(
            f"(m){fact}(/m: {source}) (g)The {good} in bay {number} will last {rng.randint(2, 400)} days.(/g) "
            f"(u)Order {number} is due on {rng.randint(1, 28)} May.(/u: the carrier)",
            sender,
        )
        assert verdict.allowed, verdict.reasons
    return facts


def message(facts, spans, rng):
    """Claims in words that the ledger has not read before, so that no cache helps."""
    lines = []
    for index in range(spans):
        number, good, amount, source, sender = rng.choice(facts)
        lines.append(
            [
                f"(m)There are {amount:,} kg of {good} in bay {number}.(/m: {source})",
                f"(u)We have {amount} kg of {good} in bay {number}.(/u: {sender})",
                f"(g)Demand for {good} will probably rise by {rng.randint(2, 900)}% before the end of the season.(/g)",
            ][index % 3]
        )
    return "\n".join(lines)


def median_ms(ledger, texts, *, allowed=True):
    times = []
    for text in texts:
        start = time.process_time()
        verdict = ledger.check(text, "Reader")
        times.append((time.process_time() - start) * 1000)
        assert allowed is None or verdict.allowed == allowed, (text, verdict.reasons)
    return statistics.median(times)


def main():
    rng = random.Random(1)
    small, large = Ledger(), Ledger()
    fill(small, 100, rng)
    many = fill(large, MESSAGES, rng)
    met = True
    for spans in (1, 3, 18):
        # Other work on the machine inflates even CPU time, so the best round counts and the worst is shown.
        rounds = sorted(median_ms(large, [message(many, spans, rng) for _ in range(40)]) for _ in range(5))
        met &= rounds[0] < TARGET_MS
        print(f"{spans:>2} spans: {rounds[0]:.2f} ms with {MESSAGES:,} messages (worst round {rounds[-1]:.2f} ms)")
    forged = [f"(m)Bay {number} holds 7 kg of {good}.(/m: {source})" for number, good, _, source, _ in many[::100]]
    print(f"refused and repaired: {median_ms(large, forged, allowed=False):.2f} ms")

    hostile = {
        "figures": lambda n: "(m)" + "rice 1 kg " * n + "(/m: count sheet 0)",
        "clauses": lambda n: "(u)" + "bay 1 rice, " * n + "(/u: Ames)",
        "spans": lambda n: "(m)x(/m: y) " * n,
        "spaces": lambda n: "(/m:" + " " * 100 * n,
        "digits": lambda n: "1," * 10 * n,
        "number words": lambda n: "one hundred and " * n,
        "stops": lambda n: "a. " * n,
        "table": lambda n: "|(g)1(/g)" * n,
    }
    for name, make in hostile.items():
        short, long = (
            median_ms(small, [make(size + extra) for extra in range(3)], allowed=None) for size in (200, 2000)
        )
        met &= long / short <= TARGET_GROWTH
        print(f"ten times the {name}: {long / short:.1f} times as long ({long:.0f} ms)")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
