"""Checks on what callers pass in."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

DRAWS = 20_000


def sample(values: Iterable[float], name: str, *, at_least: int = 1) -> Floats:
    try:
        array = np.array(list(values), dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a flat list of numbers") from None
    if array.ndim != 1:
        raise ValueError(f"{name} must be a flat list of numbers")
    if len(array) < at_least:
        raise ValueError(f"{name} must hold at least {at_least}, but holds {len(array)}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers; leave out a run whose outcome is undefined")
    return array


def probability(value: float, name: str) -> float:
    if not 0 < value < 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value}")
    return value


def tail(confidence: float) -> float:
    """The chance left outside each end of an interval."""
    return (1 - probability(confidence, "confidence")) / 2
