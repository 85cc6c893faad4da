"""Measure the Ledger's speed and memory: on large results, in a long conversation, and on hostile input.

Run: python tests/benchmarks/bench_ledger.py. Times are CPU time.
"""

import json
import random
import statistics
import time
import tracemalloc

from evidentiality import Ledger

GOODS = ["rice", "flour", "sugar", "diesel", "timber", "cement", "salt", "paper"]
CLAIMS = {
    "quoted": "(m)A{n} weighs {kg} kg.(/m: stock, `{quote}`)",
    "labelled": "(m)A{n} weighs {kg} kg.(/m: stock)",
    "plain": "A{n} weighs {kg} kg.",
    "false quote": "(m)A{n} weighs 7 kg.(/m: stock, `A{n} is 7 kg`)",
}
HOSTILE = {
    "spans": "(m)Bay 1 holds 5 kg.(/m: stock, `5 kg`) ",
    "sentences": "Bay 1 holds 5 kg of rice. ",
    "one sentence": "rice 5 kg, ",
    "guesses": "(g)It lasts 9 days.(/g) It lasts 9 days. ",
}


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def results(megabytes):
    count = megabytes * 18_000
    rows = [
        {"sku": f"A{n}", "weight_kg": n % 977, "note": f"{GOODS[n % 8]} kept dry on the upper shelf of bay", "ok": True}
        for n in range(count)
    ]
    log = "\n".join(
        f"A{row['sku'][1:]} weighs {row['weight_kg']} kg, and is {row['note']} {row['note']}" for row in rows
    )
    n = count * 3 // 4
    return n, {"data": (rows, f'"sku": "A{n}", "weight_kg": {n % 977}'), "text": (log, f"A{n} weighs {n % 977} kg")}


def large_results():
    for megabytes in (2, 8):
        n, kinds = results(megabytes)
        for kind, (result, quote) in kinds.items():
            dumps = min(seconds(lambda: json.dumps(result)) for _ in range(3))  # noqa: B023
            for form, claim in CLAIMS.items():

                def work(result=result, text=claim.format(n=n, kg=n % 977, quote=quote)):  # noqa: B008
                    ledger = Ledger()
                    ledger.add_call("stock", {}, result)
                    ledger.check(text, "Ana")

                taken = min(seconds(work) for _ in range(3))
                tracemalloc.start()
                work()
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                print(f"{megabytes} MB of {kind}, {form}: {taken:.2f} s, {taken / dumps:.1f} x dumps, {peak:.0f} MB")


def long_conversation():
    rng, ledger, times = random.Random(1), Ledger(), []
    for n in range(1, 3001):
        good, kg = rng.choice(GOODS), rng.randint(10, 99_999)
        ledger.add_call("count", {"bay": n}, f"Bay {n} holds {kg} kg of {good}.")
        text = f"(m)Bay {n} has {kg} kg of {good}.(/m: count, `{kg} kg`)"
        text += f" (g)It will last {rng.randint(2, 400)} days.(/g) I counted the {good} in bay {n}."
        times.append(seconds(lambda: ledger.check(text, f"Agent{n % 5}")))  # noqa: B023
        if n in (300, 3000):
            print(
                f"a check of three claims after {n} calls and messages: {statistics.median(times[-100:]) * 1000:.1f} ms"
            )


def hostile_input():
    for name, piece in HOSTILE.items():
        ledger = Ledger()
        ledger.add_call("stock", {}, "Bay 1 holds 5 kg of rice.")
        ledger.check(piece, "Ben")
        small, large = (seconds(lambda: ledger.check(piece * count, "Ana", remember=False)) for count in (200, 2000))  # noqa: B023
        print(f"ten times as many {name}: {large / small:.1f} times as long ({large:.2f} s)")


if __name__ == "__main__":
    large_results()
    long_conversation()
    hostile_input()
