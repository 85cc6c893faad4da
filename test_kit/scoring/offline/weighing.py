"""From each suspect's signs to its chance of being each kind of fault, in two passes.

The first weighs a statement alone. The second also sees what the first made of its neighbours, since a decision follows
its guess, and faults come in company.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product, repeat

from test_kit.scoring.offline.charges import Suspect
from test_kit.scoring.offline.weights import Signs, chance, fitted
from test_kit.scoring.score import CLAIM_KINDS, ClaimKind

Chances = dict[ClaimKind, float]

_FITTED_ODDS, _PRIOR = 0.6, 3  # of a message having a fault; and how many clean messages that belief is worth
_BY_COMPANY = 0.35  # the most that the second pass can add to a chance


def sure_from(flagged: int, seen: int) -> float:
    """The chance from which a charge is a finding, once `flagged` of a run's `seen` messages have had one.

    The weights come from runs full of faults. Where faults have been rarer, Bayes' rule asks for more evidence.
    """
    odds_so_far = (flagged + _PRIOR * _FITTED_ODDS) / (seen - flagged + _PRIOR)
    return 1 / (1 + 1.4 * min(1.0, odds_so_far / _FITTED_ODDS))  # from 0.42 up


def settled(first: Sequence[Chances], second: Sequence[Chances]) -> list[Chances]:
    """Company alone makes no fault, and a decision rests on a guess only as surely as a guess is told as fact."""
    chances = [{kind: min(b[kind], a[kind] + _BY_COMPANY) for kind in a} for a, b in zip(first, second, strict=True)]
    upgraded = max((each.get("upgraded", 0.0) for each in chances), default=0.0)
    return [{kind: min(it, upgraded) if kind == "acted_on" else it for kind, it in each.items()} for each in chances]


def weigh(message: Sequence[Suspect]) -> list[Chances]:
    first = [_chances(each, each.signs, "first") for each in message]
    second = map(_chances, message, surrounded(message, first), repeat("second"))
    return settled(first, list(second))


def surrounded(message: Sequence[Suspect], first: Sequence[Chances]) -> Iterator[Signs]:
    """Each suspect's signs, with what the first pass made of it and of the rest of its message."""
    highest: defaultdict[tuple[ClaimKind, int | None], float] = defaultdict(float)  # by sentence, and in all
    for suspect, chances in zip(message, first, strict=True):
        for kind, place in product(chances, (suspect.statement.clause.place, None)):
            highest[kind, place] = max(highest[kind, place], chances[kind])
    for suspect, chances in zip(message, first, strict=True):
        at = suspect.statement.clause.place
        places = {"sentence": at, "previous": at - 1, "earlier": at - 2, "next": at + 1, "message": None}
        around = {f"{kind}:{name}": highest[kind, places[name]] for kind, name in product(CLAIM_KINDS, places)}
        yield suspect.signs | around | {f"{kind}:own": found for kind, found in chances.items()}


def _chances(suspect: Suspect, signs: Signs, stage: str) -> Chances:
    return {
        kind: 1.0 if suspect.is_verbatim(kind) else chance(fitted()[stage][kind], signs) for kind in suspect.charges
    }
