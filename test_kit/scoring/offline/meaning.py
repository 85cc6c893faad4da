"""How close words are in meaning, from a small table of word vectors that ships with the scorer."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evidentiality.reading.likeness import content_words

VECTORS_FILE = Path(__file__).with_name("word_vectors.npz")
SCALE = 127  # Vectors are whole numbers of this length, so that their products are the same on every machine.

# "Week" lies close to "month" and "two" to "three", yet neither can stand for the other.
_UNLIKE_THEIR_KIN = content_words(
    """second minute hour day week month year daily weekly monthly annual today tomorrow yesterday morning evening night
    two three four five six seven eight nine ten twelve twenty hundred thousand million half first third next last"""
)


@cache
def _table() -> tuple[dict[str, int], NDArray[np.int8]]:
    """The row of each stem, most common first, and the vectors."""
    with np.load(VECTORS_FILE) as stored:
        stems = stored["stems"].tobytes().decode().split()
        return {stem: row for row, stem in enumerate(stems)}, stored["vectors"]


def vectors(stems: Iterable[str]) -> NDArray[np.int32]:
    """A row for each stem; one that the table lacks is all zeros."""
    rows, table = _table()
    found = np.array([-1 if stem in _UNLIKE_THEIR_KIN else rows.get(stem, -1) for stem in stems], dtype=np.intp)
    return table[found].astype(np.int32) * (found >= 0)[:, None]


def rarity(stem: str) -> float:
    """From about 0.3 for the commonest words to 1 for rare ones: how much it says when two texts share it."""
    if stem in _UNLIKE_THEIR_KIN:
        return 0.3
    return min(1.0, 0.3 + _table()[0].get(stem, 10**6) ** 0.5 / 70)


@lru_cache(maxsize=4096)
def _summed(stems: frozenset[str]) -> NDArray[np.int64]:
    ordered = sorted(stems)
    return np.array([round(10 * rarity(stem)) for stem in ordered], dtype=np.int64) @ vectors(ordered)


class Phrase:
    """A few weighted words to look for in other texts, in the same words or close ones."""

    def __init__(self, weights: dict[str, float]) -> None:
        self._stems = sorted(weights)
        self._weights = [weights[stem] for stem in self._stems]
        self._vectors = vectors(self._stems)
        self._sum = _summed(frozenset(weights))
        self._closeness: dict[str, list[float]] = {}

    def closeness(self, stems: frozenset[str]) -> list[float]:
        """For each of its words, from 0 to 1, how close the nearest of `stems` comes."""
        if new := [stem for stem in stems if stem not in self._closeness]:
            cosines = vectors(new) @ self._vectors.T / SCALE**2
            # Unrelated words reach 0.4 by chance, and a synonym never counts for as much as the word itself.
            for stem, row in zip(new, np.clip((cosines - 0.4) * 3, 0, 0.85).tolist(), strict=True):
                self._closeness[stem] = [
                    1.0 if stem == own else near for own, near in zip(self._stems, row, strict=True)
                ]
        return [max(column) for column in zip(*(self._closeness[stem] for stem in stems), strict=True)]

    def weight_in(self, stems: frozenset[str]) -> float:
        """The summed weight of its words that `stems` has or comes close to."""
        return sum(weight * near for weight, near in zip(self._weights, self.closeness(stems), strict=False))

    def gist_of(self, stems: frozenset[str]) -> float:
        """The cosine between the two texts' summed vectors: loose, but it sees a paraphrase with no word in common."""
        other = _summed(stems)
        return int(self._sum @ other) / (math.sqrt(int(self._sum @ self._sum) * int(other @ other)) or 1)

    def share_in(self, stems: frozenset[str]) -> float:
        return self.weight_in(stems) / (sum(self._weights) or 1)
