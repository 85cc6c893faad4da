"""The learned part: for each detector, a logistic model and a few small decision trees, stored as JSON."""

import json
import math
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias

from test_kit.files import write_file
from test_kit.scoring.offline.detectors.base import Features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
HOPELESS = -6.0
"""At lower log-odds than this the trees are not asked, nor were they fitted there."""

Tree: TypeAlias = "float | tuple[str, float, Tree, Tree]"
"""Log-odds to add; or a feature, a limit, and what holds up to that limit and above it."""


@dataclass(frozen=True)
class Model:
    threshold: float
    """The chance from which a candidate is a finding."""
    bias: float
    weights: dict[str, float]
    trees: list[Tree] = field(default_factory=list)
    """A second opinion, which sees features in combination and no single words."""

    def chance(self, features: Features) -> float:
        # `fsum` is exact, so the order of the features cannot change the result.
        odds = self.bias + math.fsum([self.weights.get(name, 0.0) * value for name, value in features.items() if value])
        if self.trees and odds > HOPELESS:
            odds = (odds + math.fsum([_leaf(tree, features) for tree in self.trees])) / 2
        return round(1 / (1 + math.exp(-max(odds, -50))), 6)


def _leaf(tree: Tree, features: Features) -> float:
    while not isinstance(tree, float):
        name, limit, below, above = tree
        tree = below if features.get(name, 0.0) <= limit else above
    return tree


@cache
def shipped_models() -> dict[str, Model]:
    stored = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {name: Model(**model) for name, model in stored["models"].items()}


def save_models(models: dict[str, Model]) -> None:
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(asdict(model))}" for name, model in models.items())
    write_file(WEIGHTS_FILE, f'{{"format": 1, "models": {{\n{lines}\n}}}}\n')
