"""Whether a figure in a claim is one that a passage gives, and gives for the same thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise, permutations

from evidentiality.ledger.passages import Keys, Passage
from evidentiality.ledger.slots import neighbour
from evidentiality.reading.quantities import Quantity, is_rounding, same
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import LIGHT, term

_MARGIN = 0.05
_MOST_OPERANDS = 12
_TOTAL = term("total")


@dataclass(slots=True)
class Place:
    """Where a figure stands in the evidence."""

    passage: Passage
    clause: Clause
    token: Token


def gives(found: Token, claimed: Token) -> bool:
    """Whether the figure `found` says what `claimed` does. A rounding counts only if it is worded as one."""
    theirs, ours = found.figure, claimed.figure
    if theirs is None or ours is None:
        return False
    if ours.date and theirs.date:
        return is_rounding(ours, theirs)
    if not ours.bound and found.numbers.isdisjoint(claimed.numbers):
        return False
    if {theirs.bound, ours.bound} == {"over", "under"}:
        return False
    if found.is_label and not claimed.is_label and is_plural(ours.noun) and ours.noun != theirs.noun:
        return False  # "Year 7" is not "7 rooms".
    if (our_rate := as_rate(ours)) and (their_rate := as_rate(theirs)) and our_rate.per != their_rate.per:
        return _agree(our_rate, their_rate)
    if ours.high is None and theirs.high is None:
        if found.key == claimed.key:
            return True
        if _is_bare(theirs) and not found.is_label:  # A field such as "temperature": 18, or "error rate": 0.02
            is_share = ours.dimension == "percent" and 0 < theirs.value < 1
            return theirs.value * (100 if is_share else 1) == ours.amount or _agree(ours, theirs)
        if claimed.kind == "count" and theirs.unit and not (is_plural(ours.noun) or claimed.is_label):
            return ours.amount == theirs.amount and ours.per in ("", theirs.per)  # The unit is understood.
    return _agree(ours, theirs) or (bool(theirs.per) and _agree(ours, theirs.without_rate()) and not ours.per)


def is_plural(noun: str) -> bool:
    return noun.endswith(("s", "men", "children", "people", "staff"))


def _agree(ours: Quantity, theirs: Quantity) -> bool:
    if ours.bound:
        return any(is_rounding(ours, reading) for reading in (theirs, *theirs.alternatives))
    return same(ours, theirs)


def as_rate(figure: Quantity) -> Quantity | None:
    """The reading of a figure as a rate, which "a monthly $900" has as well as "$900 a month"."""
    for reading in (figure, *figure.alternatives):
        if reading.per:
            return reading
    return None


def homes(claimed: Token, passages: Sequence[Passage]) -> Iterator[Place]:
    """The places that give this figure."""
    return (place for place in places(passages) if gives(place.token, claimed) or _gives_for_period(place, claimed))


def _gives_for_period(place: Place, claimed: Token) -> bool:
    """Whether "$900 in March" stands behind a claim of "$900 a month"."""
    if claimed.figure is None or place.token.figure is None or claimed.figure.per != "month":
        return False
    is_for_a_month = any(
        key.startswith("#date") and key.endswith("None") for key in place.clause.keys | place.passage.context
    )
    return is_for_a_month and same(claimed.figure.without_rate(), place.token.figure)


def is_same_kind(first: Token, second: Token) -> bool:
    """Whether one figure could be mistaken for the other."""
    return bool(first.kind) and first.kind == second.kind and first.is_label == second.is_label


def is_whole(clause: Clause, token: Token) -> bool:
    """Whether this is the 50 of "30 of 50 seats"."""
    return "of" in token.glue and any(
        after is token and is_same_kind(before, token) for before, after in pairwise(clause.tokens)
    )


def places(passages: Sequence[Passage]) -> Iterator[Place]:
    for passage in passages:
        for clause in passage.statement.clauses:
            for token in clause.figures:
                yield Place(passage, clause, token)


def better_place(
    claim: Statement, clause: Clause, claimed: Token, home: Place, passages: Sequence[Passage], setting: Keys
) -> Place | None:
    """The place of another figure that fits the claim's subject better than `home`: a right number, wrongly used."""
    own = clause.keys - {claimed.key, "rise", "fall"}
    inherited = (clause.earlier | setting) - clause.keys
    unmet = (own | inherited) - home.clause.keys - home.passage.context
    for rival in places(passages if unmet else [home.passage]):
        is_beside = rival.clause is home.clause
        if not is_beside and unmet.isdisjoint(rival.clause.keys) and unmet.isdisjoint(rival.passage.context):
            continue
        if rival.token is home.token or not is_same_kind(rival.token, home.token) or gives(rival.token, claimed):
            continue
        if is_beside:
            if not is_whole(rival.clause, rival.token) and _takes_neighbour(clause, claimed, home, rival):
                return rival
            continue
        lead = _fit(own, rival) - _fit(clause.keys - {claimed.key}, home)
        is_claimed_too = any(gives(rival.token, token) for each in claim.clauses for token in each.figures)
        if not is_claimed_too:
            lead += (_fit(inherited, rival) - _fit(inherited, home)) / 3
        if lead > _MARGIN and not any(gives(rival.token, token) for token in clause.figures):
            return rival
    return None


def is_worked_out(claimed: Token, known: Sequence[Token]) -> bool:
    """Whether a measure is none of those `known`, but follows from two of them by one step of arithmetic."""
    target = claimed.figure
    if target is None or not target.unit or any(gives(token, claimed) for token in known):
        return False
    figures = list({token.key: token.figure for token in known if token.figure and token.figure.value}.values())
    for first, second in permutations(figures[:_MOST_OPERANDS], 2):
        if first.dimension == second.dimension == target.dimension:
            if target.value in (first.value + second.value, first.value - second.value):
                return True
        elif (value := _ratio_or_product(first, second, target.dimension)) and is_rounding(
            target, replace(target, value=value, step=Fraction(0))
        ):
            return True
    return False


def _ratio_or_product(first: Quantity, second: Quantity, dimension: str) -> Fraction | None:
    if second.dimension == f"{first.dimension}/{dimension}":
        return first.value / second.value
    if first.dimension == f"{dimension}/{second.dimension}":
        return first.value * second.value
    if dimension == "percent" and first.dimension == second.dimension and first.value < second.value:
        return None if first.date else 100 * first.value / second.value
    return None


def _is_bare(figure: Quantity) -> bool:
    return figure.dimension == "count" and not figure.noun


def _fit(keys: Keys, place: Place) -> float:
    """How close `keys` stand to a figure. The source's topic is true of all its figures, so it counts for half."""
    passage, clause = place.passage, place.clause
    total = 0.0
    for key in keys & passage.reach:
        if key in clause.keys:
            closeness = 1.0
        elif key in passage.context:
            closeness = 0.9
        elif key[0] == "#" and key in passage.statement.keys:
            closeness = 0.0 if len(clause.figures) > 1 else 0.5
        elif key in clause.earlier:
            closeness = 0.85
        else:
            closeness = 0.3
        weight = 1.0 if key[0] == "#" or key not in LIGHT or key == _TOTAL else 0.2
        total += closeness * weight * (0.5 if key in passage.topic and key[0] != "#" else 1.0)
    return total


def _takes_neighbour(clause: Clause, claimed: Token, home: Place, rival: Place) -> bool:
    """Within one clause, whether the word next to the claimed figure stands next to the rival and not next to it."""
    for side in (1, -1):
        word = neighbour(clause, claimed, side)
        if (
            word
            and word == neighbour(rival.clause, rival.token, side)
            and word != neighbour(home.clause, home.token, -side)
        ):
            return word != neighbour(home.clause, home.token, side)
    return False
