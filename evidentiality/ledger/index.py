"""Find the few items most like a statement, in a time that hardly grows with their number."""

from collections import Counter
from collections.abc import Set
from typing import Generic, TypeVar

Item = TypeVar("Item")

_RESULTS = 8
_RARE = 16
_NEWEST = 3
_WHOLE = 1 << 24


class Index(Generic[Item]):
    """An inverted index. A rare key lists its items; a common one is a bit set, which intersects in one step."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._keys: list[Set[str]] = []
        self._counts: Counter[str] = Counter()
        self._rare: dict[str, list[int]] = {}
        self._common: dict[str, int] = {}

    def add(self, item: Item, keys: Set[str]) -> None:
        number = len(self._items)
        self._items.append(item)
        self._keys.append(keys)
        bit = 1 << number
        self._counts.update(keys)
        for key in keys:
            if key in self._common:
                self._common[key] |= bit
            elif key not in self._rare:
                self._rare[key] = [number]
            elif len(self._rare[key]) < _RARE:
                self._rare[key].append(number)
            else:
                self._common[key] = bit + sum(1 << each for each in self._rare.pop(key))

    def like(self, keys: Set[str]) -> list[Item]:
        """The items that share most with `keys`, best first. Rare keys count for more, and newer items win ties."""
        counts, rare = self._counts, self._rare
        known = sorted([(counts[key], key) for key in keys if key in counts])
        pool = {number for count, key in known if count <= _RARE for number in rare[key]}
        # Whole numbers add up to the same in any order, so ties are exact.
        weights = {key: _WHOLE + _WHOLE // count for count, key in known}
        # Common keys are searched only if no rare one leads to a full match.
        if 2 * len(weights) <= len(keys) or not any(weights.keys() <= self._keys[number] for number in pool):
            pool |= _newest_in_most([self._common[key] for count, key in known if count > _RARE])
        scores = [(sum(map(weights.__getitem__, self._keys[number] & keys)), number) for number in pool]
        return [self._items[number] for _, number in sorted(scores, reverse=True)[:_RESULTS]]


def _newest_in_most(bit_sets: list[int]) -> set[int]:
    """The newest items that are in as many of the sets, which come smallest first, as can be had."""
    found: set[int] = set()
    narrowed = 0
    # The rarest key may be beside the point, so narrow down from each of the first few.
    for members in bit_sets[:3]:
        if narrowed and narrowed & members == narrowed:
            continue  # The last narrowing kept this key, so this one would end the same.
        for others in bit_sets:
            if others is not members:
                members = members & others or members
        narrowed = members
        for _ in range(_NEWEST):
            if members:
                found.add(newest := members.bit_length() - 1)
                members ^= 1 << newest
    return found
