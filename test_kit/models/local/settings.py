"""Choices that belong to the machine and not to the experiment: device, precision, memory and threads."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from test_kit.errors import InputError
from test_kit.models.environment import positive_number

DEVICE = "EVIDENTIALITY_LOCAL_DEVICE"
PRECISION = "EVIDENTIALITY_LOCAL_PRECISION"
CACHE_GB = "EVIDENTIALITY_LOCAL_CACHE_GB"


@dataclass(frozen=True, kw_only=True)
class LocalSettings:
    device: str | None  # None: the fastest there is
    precision: str | None
    cache_bytes: int

    @classmethod
    def from_environment(cls) -> "LocalSettings":
        return cls(
            device=_choice(DEVICE, ("cpu", "cuda", "mps")),
            precision=_choice(PRECISION, ("int8", "bfloat16", "float16", "float32")),
            cache_bytes=int(positive_number(CACHE_GB, 2.5, "gigabytes") * 1e9),
        )


def _choice(variable: str, choices: tuple[str, ...]) -> str | None:
    value = os.environ.get(variable, "").strip().lower()
    if value and value not in choices:
        raise InputError(f"{variable} is {value!r}. Set it to one of {', '.join(choices)}, or unset it.")
    return value or None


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
