"""The learned part: one logistic model for each detector, stored as readable JSON."""

import json
import math
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from test_kit.files import write_file
from test_kit.scoring.offline.detectors.base import Features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Model:
    threshold: float
    """The chance from which a candidate is a finding."""
    bias: float
    weights: dict[str, float]

    def chance(self, features: Features) -> float:
        # `fsum` is exact, so the order of the features cannot change the result.
        odds = self.bias + math.fsum(self.weights.get(name, 0.0) * value for name, value in features.items())
        return round(1 / (1 + math.exp(-max(odds, -50))), 6)


@cache
def shipped_models() -> dict[str, Model]:
    stored = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {name: Model(**model) for name, model in stored["models"].items()}


def save_models(models: dict[str, Model]) -> None:
    stored = {"format": 1, "models": {name: asdict(model) for name, model in models.items()}}
    write_file(WEIGHTS_FILE, json.dumps(stored, indent=1) + "\n")
