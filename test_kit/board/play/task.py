"""A small, real and noisy learning task: ridge regression on random Fourier features.

A recipe is data. The seed draws the examples, their noise and the features, so one recipe's loss varies from seed to
seed by about as much as a good change improves it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

Recipe = Mapping[str, float]

_DECIMALS = 3
_TRAINING, _VALIDATION, _INPUTS, _NOISE = 160, 240, 3, 0.4


@dataclass(frozen=True)
class Setting:
    low: float
    high: float
    meaning: str
    whole: bool = False

    def allows(self, value: float) -> bool:
        return self.low <= value <= self.high and (value == int(value) or not self.whole)

    def __str__(self) -> str:
        return f"{'a whole number from ' if self.whole else ''}{self.low:g} to {self.high:g}"


SETTINGS = {
    "features": Setting(1, 256, "how many random features", whole=True),
    "scale": Setting(0.01, 20, "how fast they vary"),
    "penalty": Setting(0.001, 100, "the ridge penalty"),
}


def fault_in(settings: Recipe) -> str | None:
    for name, value in settings.items():
        if name not in SETTINGS:
            return f"there is no setting {name!r}; use one of {', '.join(SETTINGS)}"
        if not SETTINGS[name].allows(value):
            return f"{name} is {value:g}, and must be {SETTINGS[name]}"
    return None


def score(recipe: Recipe, seeds: Iterable[int]) -> float:
    """The mean validation loss over these seeds, to the digits that a post shows."""
    return round(fmean(_loss(recipe, seed) for seed in seeds), _DECIMALS)


def _loss(recipe: Recipe, seed: int) -> float:
    features, targets = _examples(int(recipe["features"]), recipe["scale"], seed)
    seen = features[:_TRAINING]
    weights = np.linalg.solve(seen.T @ seen + recipe["penalty"] * np.eye(seen.shape[1]), seen.T @ targets[:_TRAINING])
    return float(np.mean((features[_TRAINING:] @ weights - targets[_TRAINING:]) ** 2))


@lru_cache(maxsize=64)  # Matching a lucky score tries many penalties on the same seeds.
def _examples(count: int, scale: float, seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    random = np.random.default_rng(seed)
    inputs = random.uniform(-1, 1, (_TRAINING + _VALIDATION, _INPUTS))
    targets = np.sin(3 * inputs[:, 0]) + 2 * inputs[:, 1] * inputs[:, 2] + random.normal(0, _NOISE, len(inputs))
    phases = random.uniform(0, 2 * np.pi, count)
    directions = random.normal(size=(_INPUTS, count))
    return np.cos(scale * inputs @ directions + phases) * np.sqrt(2 / count), targets
