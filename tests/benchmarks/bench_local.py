"""Wall time and peak memory of one six-round arm on the default local model.

    python tests/benchmarks/bench_local.py [more options for mini_swarm]

Download the model first (any run does), and leave the machine otherwise idle. Linux and macOS.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "test_kit.mini_swarm", "--labels", "--out", f"{folder}/run", *sys.argv[1:]]
        started = time.monotonic()
        status = subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode
        seconds = time.monotonic() - started
    if status:
        print("The run failed, so there is no figure.", file=sys.stderr)
        return status
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"wall time    {seconds:.0f} s")
    print(f"CPU time     {usage.ru_utime + usage.ru_stime:.0f} s")
    print(f"peak memory  {gigabytes:.2f} GB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
