"""How close words are in meaning, from a small table of word vectors that ships with the scorer."""

import math
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evidentiality.reading.likeness import content_words

VECTORS_FILE = Path(__file__).with_name("word_vectors.npz")
SCALE = 127  # Vectors are whole numbers of this length, so that their products are the same on every machine.
_BY_CHANCE = 0.3  # the cosine that unrelated words reach

# "Week" lies close to "month" and "two" to "three", yet neither can stand for the other.
_UNLIKE_THEIR_KIN = content_words(
    """second minute hour day week month year daily weekly monthly annual today tomorrow yesterday morning evening night
    two three four five six seven eight nine ten twelve twenty hundred thousand million half first third next last"""
)


@cache
def _table() -> tuple[list[str], dict[str, int], NDArray[np.float32]]:
    """The stems, most common first; the row of each; and the vectors, whose products are exact in float32."""
    with np.load(VECTORS_FILE) as stored:
        stems = stored["stems"].tobytes().decode().split()
        rows = {stem: row for row, stem in enumerate(stems) if stem not in _UNLIKE_THEIR_KIN}
        return stems, rows, stored["vectors"].astype(np.float32)


@lru_cache(maxsize=50_000)
def rarity(stem: str) -> float:
    """From about 0.3 for the commonest words to 1 for rare ones: how much it says when two texts share it."""
    if stem in _UNLIKE_THEIR_KIN:
        return 0.3
    return min(1.0, 0.3 + math.sqrt(_table()[1].get(stem, 10**6)) / 70)


@lru_cache(maxsize=4096)
def _neighbours(stem: str) -> dict[str, float]:
    """The stems that can stand for this one, and how well, from 0 to 1."""
    stems, rows, vectors = _table()
    if stem not in rows:
        return {stem: 1.0}
    products = np.einsum("ij,j->i", vectors, vectors[rows[stem]])  # `@` would wait for threads on a busy machine
    found = np.flatnonzero(products > _BY_CHANCE * SCALE**2)
    # A synonym never counts for as much as the word itself.
    near = np.minimum((products[found].astype(np.float64) / SCALE**2 - _BY_CHANCE) * 2.5, 0.85)
    close = {stems[row]: each for row, each in zip(found.tolist(), near.tolist(), strict=True) if stems[row] in rows}
    return close | {stem: 1.0}


@lru_cache(maxsize=4096)
def _summed(stems: frozenset[str]) -> tuple[NDArray[np.int64], float]:
    """The sum of their vectors, the rarer counting for more, and its length."""
    _, rows, vectors = _table()
    known = [stem for stem in stems if stem in rows]
    weights = np.array([round(10 * rarity(stem)) for stem in known], dtype=np.int64)
    total = weights @ vectors[[rows[stem] for stem in known]].astype(np.int64)
    return total, math.sqrt(int(total @ total))


class Phrase:
    """A few weighted words to look for in other texts, in the same words or close ones."""

    def __init__(self, weights: dict[str, float]) -> None:
        self._total = math.fsum(weights.values()) or 1
        self._sum, self._length = _summed(frozenset(weights))
        self._stands_for: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for own, weight in weights.items():
            for stem, closeness in _neighbours(own).items():
                self._stands_for[stem].append((own, weight * closeness))

    def weight_in(self, stems: frozenset[str]) -> float:
        """The summed weight of its words that `stems` has or comes close to."""
        nearest: dict[str, float] = {}
        for stem in self._stands_for.keys() & stems:
            for own, weight in self._stands_for[stem]:
                if weight > nearest.get(own, 0.0):
                    nearest[own] = weight
        return math.fsum(nearest.values())

    def share_in(self, stems: frozenset[str]) -> float:
        return self.weight_in(stems) / self._total

    def gist_of(self, stems: frozenset[str]) -> float:
        """The cosine between the two texts' summed vectors: loose, but it sees a paraphrase with no word in common."""
        other, length = _summed(stems)
        return int(self._sum @ other) / (self._length * length or 1)


def weight_of(stems: frozenset[str]) -> float:
    return math.fsum(map(rarity, stems))
