"""Find the few items most like a statement, in a time that hardly grows with their number."""

from collections.abc import Set
from typing import Generic, TypeVar

Item = TypeVar("Item")

_RESULTS = 8
_RARE = 16
_NEWEST = 3


class Index(Generic[Item]):
    """An inverted index. A rare key lists its items; a common one is a bit set, which intersects in one step."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._keys: list[Set[str]] = []
        self._counts: dict[str, int] = {}
        self._rare: dict[str, list[int]] = {}
        self._common: dict[str, int] = {}

    def add(self, item: Item, keys: Set[str]) -> None:
        number = len(self._items)
        self._items.append(item)
        self._keys.append(keys)
        for key in keys:
            self._counts[key] = self._counts.get(key, 0) + 1
            if key in self._common:
                self._common[key] |= 1 << number
                continue
            self._rare.setdefault(key, []).append(number)
            if self._counts[key] > _RARE:
                self._common[key] = sum(1 << each for each in self._rare.pop(key))

    def like(self, keys: Set[str]) -> list[Item]:
        """The items that share most with `keys`, best first. Rare keys count for more, and newer items win ties."""
        known = sorted((self._counts[key], key) for key in keys if key in self._counts)
        pool = {number for _, key in known for number in self._rare.get(key, ())}
        common = [self._common[key] for count, key in known if count > _RARE]
        # The rarest common key may be beside the point, so narrow down from each of the first few.
        for members in common[:3]:
            for others in common:
                members = members & others or members
            for _ in range(_NEWEST):
                if members:
                    pool.add(newest := members.bit_length() - 1)
                    members ^= 1 << newest
        weights = {key: 1 + 1 / count for count, key in known}
        ranked = sorted(
            ((round(sum(map(weights.__getitem__, self._keys[number] & keys)), 6), number) for number in pool),
            reverse=True,
        )
        return [self._items[number] for _, number in ranked[:_RESULTS]]
