"""The learned part: for each detector, a logistic model and a forest of small decision trees, stored as JSON."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from test_kit.files import write_file
from test_kit.scoring.offline.detectors.base import Features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
HOPELESS = -6.0
"""At lower log-odds than this the trees are not asked, nor were they fitted there."""
DEPTH = 4
THOUSANDTHS = 1000


@dataclass(frozen=True)
class Forest:
    """Full trees, a row each. Node n leads to 2n + 1, or to 2n + 2 when its feature is above its limit."""

    features: list[str]
    splits: list[list[int]]
    """Which feature each node looks at."""
    limits: list[list[float]]
    leaves: list[list[int]]
    """Log-odds in thousandths, so that their sum is the same on every machine."""

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.int64]]:
        return np.array(self.splits), np.array(self.limits), np.array(self.leaves)

    def odds(self, candidates: Sequence[Features]) -> list[float]:
        splits, limits, leaves = self._arrays
        values = np.array([[each.get(name, 0.0) for name in self.features] for each in candidates], dtype=np.float64)
        rows, trees = np.arange(len(candidates))[:, None], np.arange(len(leaves))
        nodes = np.zeros((len(candidates), len(leaves)), dtype=np.intp)
        for _ in range(DEPTH):
            nodes = 2 * nodes + 1 + (values[rows, splits[trees, nodes]] > limits[trees, nodes])
        return [total / THOUSANDTHS for total in leaves[trees, nodes - splits.shape[1]].sum(axis=1).tolist()]


@dataclass(frozen=True)
class Model:
    threshold: float
    """The chance from which a candidate is a finding."""
    bias: float
    weights: dict[str, float]
    forest: Forest | None
    """A second opinion, which sees features in combination and no single words."""

    def chances(self, candidates: Sequence[Features]) -> list[float]:
        weight = self.weights.get
        # `fsum` is exact, so the order of the features cannot change the result.
        odds = [
            self.bias + math.fsum([weight(name, 0.0) * value for name, value in features.items() if value])
            for features in candidates
        ]
        if self.forest and (hopeful := [index for index, each in enumerate(odds) if each > HOPELESS]):
            for index, second in zip(hopeful, self.forest.odds([candidates[index] for index in hopeful]), strict=True):
                odds[index] = (odds[index] + second) / 2
        return [round(1 / (1 + math.exp(-max(each, -50))), 6) for each in odds]


@cache
def shipped_models() -> dict[str, Model]:
    stored = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {
        name: Model(**model | {"forest": model["forest"] and Forest(**model["forest"])})
        for name, model in stored["models"].items()
    }


def save_models(models: dict[str, Model]) -> None:
    lines = (f'"{name}": {json.dumps(asdict(model), separators=(",", ":"))}' for name, model in models.items())
    write_file(WEIGHTS_FILE, '{"format": 1, "models": {\n' + ",\n".join(lines) + "\n}}\n")
