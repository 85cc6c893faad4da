"""From each suspect's signs to its chance of being each kind of fault, in two passes.

The first weighs a statement alone. The second also sees what the first made of its neighbours and of earlier messages,
since a decision follows its guess, and a fault is handed on in the words that it came in.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from test_kit.scoring.offline.charges import Suspect
from test_kit.scoring.offline.weights import Signs, chance, rarity
from test_kit.scoring.score import CLAIM_KINDS, ClaimKind

Chances = dict[ClaimKind, float]

_BY_COMPANY = 0.35  # the most that the second pass can add to a chance


def settled(first: Sequence[Chances], second: Sequence[Chances]) -> list[Chances]:
    """Company alone makes no fault, and a decision rests on a guess only as surely as a guess is told as fact."""
    chances = [{kind: min(b[kind], a[kind] + _BY_COMPANY) for kind in a} for a, b in zip(first, second, strict=True)]
    upgraded = max((each.get("upgraded", 0.0) for each in chances), default=0.0)
    return [{kind: min(it, upgraded) if kind == "acted_on" else it for kind, it in each.items()} for each in chances]


class Weigher:
    """Takes the messages of one run in order. `weights` has those of both passes, for each kind."""

    def __init__(self, weights: Mapping[str, Sequence[Signs]]) -> None:
        self._weights = weights
        self._precedents: dict[tuple[ClaimKind, str], float] = {}  # the highest chance of a statement with this term

    def weigh(self, message: Sequence[Suspect]) -> list[Chances]:
        first = [self._chances(each, each.signs, 0) for each in message]
        settings = self.surroundings(message, first)
        second = [self._chances(each, each.signs | more, 1) for each, more in zip(message, settings, strict=True)]
        return settled(first, second)

    def surroundings(self, message: Sequence[Suspect], first: Sequence[Chances]) -> list[Signs]:
        """For each suspect, what the first pass made of it and of all that surrounds it."""
        highest: defaultdict[tuple[ClaimKind, int | None], float] = defaultdict(float)  # by sentence, and in all
        for suspect, chances in zip(message, first, strict=True):
            for kind, found in chances.items():
                for place in (suspect.statement.clause.place, None):
                    highest[kind, place] = max(highest[kind, place], found)
        settings = []
        for suspect, chances in zip(message, first, strict=True):
            place, signs = suspect.statement.clause.place, Signs()
            for kind in CLAIM_KINDS:
                heard = (self._precedents.get((kind, term), 0) * rarity(term) for term in suspect.statement.novelties)
                signs |= {
                    f"{kind}:own": chances.get(kind, 0.0),
                    f"{kind}:sentence": highest[kind, place],
                    f"{kind}:previous": max(highest[kind, place - 1], highest[kind, place - 2] / 2),
                    f"{kind}:next": highest[kind, place + 1],
                    f"{kind}:message": highest[kind, None],
                    f"{kind}:precedent": min(2.0, math.fsum(heard)),
                }
            settings.append(signs)
        for suspect, chances in zip(message, first, strict=True):
            for kind, found in chances.items():
                for term in suspect.statement.novelties:
                    self._precedents[kind, term] = max(self._precedents.get((kind, term), 0.0), found)
        return settings

    def _chances(self, suspect: Suspect, signs: Signs, stage: int) -> Chances:
        return {
            kind: 1.0 if suspect.is_verbatim(kind) else chance(self._weights[kind][stage], signs)
            for kind in suspect.charges
        }
