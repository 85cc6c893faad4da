"""Choices that belong to the machine and not to the experiment, so they come from the environment."""

import math
import os
from dataclasses import dataclass

from test_kit.errors import InputError

DEVICE = "EVIDENTIALITY_LOCAL_DEVICE"
PRECISION = "EVIDENTIALITY_LOCAL_PRECISION"
CACHE_GB = "EVIDENTIALITY_LOCAL_CACHE_GB"


@dataclass(frozen=True, kw_only=True)
class Settings:
    device: str | None  # None: the fastest there is
    precision: str | None
    cache_bytes: int

    @classmethod
    def from_environment(cls) -> "Settings":
        return cls(
            device=_choice(DEVICE, ("cpu", "cuda", "mps")),
            precision=_choice(PRECISION, ("int8", "bfloat16", "float16", "float32")),
            cache_bytes=int(_gigabytes(CACHE_GB, default="2.5") * 1e9),
        )


def _choice(variable: str, choices: tuple[str, ...]) -> str | None:
    value = os.environ.get(variable, "").strip().lower()
    if value and value not in choices:
        raise InputError(f"{variable} is {value!r}. Set it to one of {', '.join(choices)}, or unset it.")
    return value or None


def _gigabytes(variable: str, *, default: str) -> float:
    value = os.environ.get(variable, "").strip() or default
    try:
        gigabytes = float(value)
    except ValueError:
        gigabytes = math.nan
    if not 0 < gigabytes < math.inf:
        raise InputError(f"{variable} is {value!r}. Set it to a number of gigabytes, such as {default}, or unset it.")
    return gigabytes
