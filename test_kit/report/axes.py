"""Scales for the plots. Positions are percentages, so that a plot fits any screen and its text keeps its size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from test_kit.results.outcome import Unit

_MOST_STEPS = 4


@dataclass(frozen=True)
class Axis:
    ticks: list[float]

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def axis_for(values: Iterable[float | None], unit: Unit) -> Axis:
    """From zero, or through it, in round steps."""
    known = [0.0, *(value for value in values if value is not None)]
    low, high = min(known), max(known)
    if high - low < 1e-9:
        high = 1.0
    rough = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    factors = (1, 2, 2.5, 5, 10) if unit == "share" and power == 0.1 else (1, 2, 5, 10)
    step = next(power * factor for factor in factors if power * factor >= rough - 1e-12)
    return Axis([step * tick for tick in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)])
