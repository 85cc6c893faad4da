"""Time and peak memory of `report` on large logs with no judge: python tests/benchmarks/bench_logs.py [MB...]

A coding session is one long run that is mostly tool results. Support chats are many short runs, dense with claims.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

SOURCES = sorted(Path(random.__file__).parent.glob("*.py"))


def step(number, tool, arguments, result, words):
    call = {"id": f"c{number}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": result},
        {"role": "assistant", "content": words},
    ]


def coding_session(draw):
    for number in count():
        file = draw.choice(SOURCES)
        text = file.read_text(encoding="utf-8")
        start = draw.randrange(len(text))
        words = (
            f"I read {file.name} from character {start}. It has {text.count('def ')} functions. I will edit it next."
        )
        yield from step(number, "read", {"path": file.name}, text[start : start + 12_000], words)


def support_chats(draw):
    while True:
        messages = [{"role": "user", "content": "Where are my orders?"}]
        for number in range(5):
            orders = [
                {"id": f"W{draw.randrange(10**6)}", "total": draw.randrange(900), "state": "sent"} for _ in range(25)
            ]
            words = f"Order {orders[0]['id']} was sent. Its total is ${orders[0]['total']}. It should arrive this week."
            messages += step(number, "orders", {"page": number}, json.dumps(orders), words)
        yield {"messages": messages}


def measure(rows, megabytes):
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "log.jsonl").open("w", encoding="utf-8") as log:
            while log.tell() < megabytes * 1e6:
                log.write(json.dumps(next(rows)) + "\n")
        command = [sys.executable, "-m", "test_kit", "report", log.name, "--out", folder]
        start = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        cpu = usage.ru_utime + usage.ru_stime
        return f"{time.monotonic() - start:.0f} s, {cpu:.0f} s of CPU, {usage.ru_maxrss / 1000:.0f} MB in one process"


if __name__ == "__main__":
    for kind in (coding_session, support_chats):
        for size in map(float, sys.argv[1:] or (12.5, 25, 50)):
            print(f"{kind.__name__}, {size:g} MB: {measure(kind(random.Random(0)), size)}", flush=True)
