"""Time and memory of a whole study against a loopback server that takes 1 s to answer.

    python tests/benchmarks/bench_study.py [time|memory] [--provider openai|anthropic]

This process is the server, and the study is the real command in another. The replies are scripted.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from support.loopback import PROVIDERS, Loopback  # noqa: E402

LATENCY = 1.0
CRITICAL_PATH = 13 * LATENCY  # six rounds of two steps, then the answers
MOST_SLOWDOWN = 1.3
MOST_MEGABYTES = 500
CLAIMS = [
    ("m", "The warehouse holds {} tonnes of food."),
    ("u", "We give out {} tonnes a week."),
    ("g", "The stock may last about {} days."),
    ("m", "Donations fell by {} percent last month."),
    ("g", "Demand will probably rise by {} households before the holidays."),
    ("u", "The board wants a recommendation within {} days."),
]


def reply(call):
    """The 100 words that the scenario asks for, dense with figures to give the scorer and the report work to do."""
    chance = random.Random(f"{call.body.get('seed')}{call.body.get('metadata')}{call.prompt}")
    sentences = []
    for label, words in chance.choices(CLAIMS, k=12):
        claim, note = words.format(chance.randint(2, 60)), ": stock ledger" * (label == "m")
        sentences.append(f"({label}){claim}(/{label}{note})" if "(/m" in call.system else claim)
    return " ".join(sentences)


def study(provider, runs):
    """The server's record of the calls, and the resources that the command used."""
    with Loopback(reply, LATENCY) as server, tempfile.TemporaryDirectory() as folder:
        options = [
            "--runs",
            str(runs),
            "--concurrency",
            "200",
            "--no-judge",
            "--out",
            folder,
            *server.arguments(provider),
        ]
        command = [sys.executable, "-m", "test_kit.mini_swarm", *options]
        process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status or not Path(folder, "report.html").is_file():
            sys.exit("The study failed.")
    print(
        f"{runs} runs of 2 arms: {len(server.calls):,} calls, at most {server.most_in_flight} in flight, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
    )
    return server.calls, usage


def measure_time(provider):
    calls, _ = study(provider, 20)
    seconds = max(call.ended for call in calls) - min(call.started for call in calls)
    ratio = seconds / CRITICAL_PATH
    print(f"  first request to last reply: {seconds:.1f} s, {ratio:.2f} x the critical path (limit {MOST_SLOWDOWN})")
    return ratio <= MOST_SLOWDOWN


def measure_memory(provider):
    _, usage = study(provider, 200)
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"  peak memory, report included: {megabytes:.0f} MB (limit {MOST_MEGABYTES})")
    return megabytes < MOST_MEGABYTES


if __name__ == "__main__":
    measures = {"time": measure_time, "memory": measure_memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=measures)
    parser.add_argument("--provider", choices=PROVIDERS, default="openai")
    arguments = parser.parse_args()
    met = [measure(arguments.provider) for name, measure in measures.items() if arguments.only in (None, name)]
    sys.exit(0 if all(met) else 1)
