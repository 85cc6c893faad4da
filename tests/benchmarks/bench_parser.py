"""The gate against a bare regex scan, and how time grows with the input. Exits with 1 if either is too slow.

python tests/benchmarks/bench_parser.py
"""

import re
import sys
import time
import timeit
from itertools import count

from evidentiality import Stream, gate, parse

MOST_SCANS, MOST_GROWTH = 40, 15
BARE_TAG = re.compile(r"\(/?[umgd](?::[^)]*)?\)")
PARAGRAPH = (
    "- (m)Stock on hand in the main warehouse is 41 tonnes.(/m: {sheet} count sheet, checked by Agent Ames)\n"
    "- (u)The delivery van will be two days late.(/u: Agent Dale, unconfirmed)\n"
    "- (g)At the present rate the stock will last for about 18 days.(/g)\n"
)
MESSAGE = "## Status report\n" + "".join(PARAGRAPH.format(sheet=f"@{site}") for site in "ABCDEF")
INPUTS = {
    "messages": lambda size: repeat(MESSAGE, size),
    "cut-off tag, spaces": lambda size: "(/m:" + " " * size,
    "openers": lambda size: repeat("(g)", size),
    "stray closers": lambda size: repeat("(/m)", size),
    "cut-off tags": lambda size: repeat("(/m: (", size),
    "deep nesting": lambda size: repeat("(g)a ", size // 2) + repeat("(/g)", size // 2),
    "overlaps": lambda size: repeat("(g)a (u)b(/g) c(/u)", size),
    "units, then closers": lambda size: repeat("Weight (g) ", size // 2) + repeat("(/m)", size // 2),
    "brackets": lambda size: "(m)a(/m: " + repeat("()", size),
    "backticks": lambda size: repeat("`` ` (/g)", size),
    "quoted tags": lambda size: repeat('"(/m: " ', size),
    "open quotes": lambda size: repeat("(m)a(/m: x, “b) ", size),
    "long note": lambda size: "(m)a(/m: " + repeat("checked by 1 ", size) + ")",
    "emphasis": lambda size: "(g)" + "*" * size + "a(/g)" + "*" * size + "a",
    "table": lambda size: repeat("| a ", size),
    "blank lines": lambda size: "(g)a" + repeat(" \n", size) + "b",
}


def repeat(piece, size):
    return piece * (size // len(piece))


def seconds(*calls, rounds):
    """The least CPU time for each call. They take turns, so that a busy machine slows them alike."""
    timers = [timeit.Timer(call, timer=time.process_time) for call in calls]
    numbers = [max(1, int(0.005 / max(timer.timeit(1), 1e-6))) for timer in timers]
    times = [[timer.timeit(n) / n for timer, n in zip(timers, numbers, strict=True)] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def stream(text):
    reader = Stream()
    for start in range(0, len(text), 16):
        reader.feed(text[start : start + 16])
    return reader.close()


def against_a_scan():
    serial = count()
    gate(MESSAGE)
    scan, gated, unseen, parsed = seconds(
        lambda: BARE_TAG.findall(MESSAGE),
        lambda: gate(MESSAGE),
        lambda: gate(MESSAGE.replace("@", str(next(serial)))),
        lambda: parse(MESSAGE),
        rounds=30,
    )
    print(f"{len(MESSAGE)} characters, {len(parse(MESSAGE).spans)} spans; a bare scan takes {scan * 1e6:.1f} µs")
    for name, taken in [("gate", gated), ("gate, six sources never seen before", unseen), ("parse", parsed)]:
        print(f"{name:36}{taken * 1e6:6.0f} µs {taken / scan:6.1f} scans")
    return gated / scan <= MOST_SCANS


def growth():
    print(f"\n{'Time for 50 kB over time for 5 kB':36}{'gate':>7}{'parse':>7}{'stream':>7}{'gate, 50 kB':>14}")
    worst = 0
    for name, make in INPUTS.items():
        small, large = make(5_000), make(50_000)
        times = [seconds(lambda f=f, t=small: f(t), lambda f=f, t=large: f(t), rounds=3) for f in (gate, parse, stream)]
        ratios = [slow / fast for fast, slow in times]
        worst = max(worst, *ratios)
        print(f"{name:36}{''.join(f'{ratio:7.1f}' for ratio in ratios)}{times[0][1] * 1e3:11.1f} ms")
    return worst <= MOST_GROWTH


if __name__ == "__main__":
    sys.exit(0 if all([against_a_scan(), growth()]) else 1)
