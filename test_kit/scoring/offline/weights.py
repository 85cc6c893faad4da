"""The fitted part: how common words are, and a weight for each sign, which add up to the odds of each kind of fault."""

import json
import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Signs = dict[str, float]


@cache
def fitted() -> Any:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def rarity(stem: str) -> float:
    """From 0.3 for a word that every scenario uses to 1 for a rare one: how much it says when two texts share it."""
    return float(fitted()["rarity"].get(stem, 1.0))


def weight_of(stems: Iterable[str]) -> float:
    return math.fsum(map(rarity, stems))


def chance(weights: Mapping[str, float], signs: Signs) -> float:
    # `fsum` is exact, so the order of the signs cannot change the result.
    odds = math.fsum([weights[""], *(weights[name] * signs[name] for name in signs.keys() & weights.keys())])
    return round(1 / (1 + math.exp(-max(odds, -50))), 6)
