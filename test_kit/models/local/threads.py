"""How torch's CPU threads wait for one another."""

import os
import time
from pathlib import Path


def choose_wait_policy() -> None:
    """Call before torch is imported. Spinning is twice as fast on an idle machine, and starves on a busy one."""
    if _machine_is_busy():
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def _machine_is_busy() -> bool:
    """Whether another thread is running at each of several glances. Only Linux says."""
    try:
        for _ in range(5):
            running = int(Path("/proc/loadavg").read_text(encoding="utf-8").split()[3].partition("/")[0])
            if running <= 1:
                return False
            time.sleep(0.04)
    except OSError:
        return False
    return True
