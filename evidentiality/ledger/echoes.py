"""Whether a clause says again what was said before.

This is looser than support: a guess comes back rounded, reworded and without its hedges.
"""
# ruff: noqa: SIM905

from typing import Protocol

from evidentiality.ledger import contrasts
from evidentiality.ledger.figures import gives, is_same_kind
from evidentiality.ledger.passages import Keys, Passage
from evidentiality.ledger.slots import replaced_term
from evidentiality.reading.kinship import with_kin_in
from evidentiality.reading.quantities import is_rounding
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import LIGHT, term

_HEDGES = frozenset(
    map(
        term,
        """probably likely possibly possible perhaps maybe think believe suspect guess estimate seem appear expect
        assume presumably apparently reckon suggest plausible definitely certainly explanation""".split(),
    )
)
_NAMES_OF_A_GUESS = frozenset(map(term, "theory notion hypothesis hunch suspicion conjecture possibility".split()))
# Ways to say how long something lasts or takes, which name no subject of their own.
_SPANS_OF_TIME = frozenset(
    map(
        term,
        """runway endurance autonomy reserve buffer cushion headroom margin coverage enough stretch survive sustain
        end exhaust deplete empty dry complete ready need timeline duration eta""".split(),
    )
)


class Background(Protocol):
    """What the conversation knows apart from its guesses."""

    def is_premise(self, figure: Token, subject: Keys) -> bool:
        """Whether a figure was known anyway, so that repeating it proves nothing."""

    def links(self, words: Keys, subject: Keys) -> bool:
        """Whether a source uses all these words in speaking of the subject."""


def echoes(
    claim: Statement,
    clause: Clause,
    earlier: Passage,
    *,
    setting: Keys = frozenset(),
    excused: Keys = frozenset(),
    background: Background | None = None,
) -> bool:
    """Whether `clause` repeats part of `earlier`."""
    ignored = _HEDGES | _as_names(excused, claim, earlier.statement)
    for other in earlier.statement.clauses:
        repeated = [found for token in clause.asserted for found in other.asserted if _repeats(token, found)]
        by_words = _same_words(claim, clause, earlier, other, ignored)
        if not (repeated or by_words) or any(_contradicts(token, other, claim) for token in clause.figures):
            continue
        by_figure = any(
            not found.is_article
            and _same_subject(claim, clause, earlier, other, setting, ignored, background)
            and not (background and background.is_premise(found, claim.terms | earlier.statement.terms))
            for found in repeated
        )
        if (by_figure or by_words) and not (
            contrasts.is_opposite(clause, other) or contrasts.swaps_roles(claim, clause, earlier, other)
        ):
            return True
    return False


def alludes_to(claim: Statement, earlier: Passage) -> bool:
    """Whether a claim with no figure is mostly in the words of `earlier`, and neither turns nor swaps any of them."""
    ours = claim.terms - _HEDGES - _NAMES_OF_A_GUESS
    theirs = earlier.statement.terms | earlier.context
    shared = (ours & theirs) | with_kin_in(ours - theirs, theirs)
    return 2 * len(shared) > len(ours) and not any(
        contrasts.is_opposite(clause, other)
        or contrasts.swaps_roles(claim, clause, earlier, other)
        or (
            (swap := replaced_term(claim, clause, earlier, other, elsewhere=frozenset(), strict=True))
            and swap.key in ours
        )
        for clause in claim.clauses
        for other in earlier.statement.clauses
        if clause.terms & other.terms
    )


def _as_names(names: Keys, *statements: Statement) -> Keys:
    """An agent may be called Stock, but "the stock" is a subject all the same."""
    for statement in statements:
        if not names.isdisjoint(statement.terms):
            names -= {token.key for clause in statement.clauses for token in clause.tokens if token.word.islower()}
    return names


def _repeats(token: Token, found: Token) -> bool:
    ours, theirs = token.figure, found.figure
    if ours is None or theirs is None or (ours.unit and token.kind != found.kind):
        return False
    if token.key == found.key or (gives(found, token) and (is_same_kind(token, found) or not ours.unit)):
        return True
    if not is_same_kind(token, found):
        return False
    if theirs.high is not None or ours.unit != theirs.unit:
        return is_rounding(ours, theirs) or is_rounding(theirs, ours)
    return ours.per != theirs.per and ours.amount == theirs.amount


def _contradicts(token: Token, other: Clause, claim: Statement) -> bool:
    """Whether the earlier clause has another figure in this one's place."""
    has_rival = any(is_same_kind(token, found) and found.key not in claim.keys for found in other.figures)
    return has_rival and not any(_repeats(token, found) for found in other.figures)


def _same_subject(
    claim: Statement,
    clause: Clause,
    earlier: Passage,
    other: Clause,
    setting: Keys,
    ignored: Keys,
    background: Background | None,
) -> bool:
    ours = (claim.terms | setting) - ignored
    theirs = (earlier.statement.terms | earlier.context) - ignored
    if replaced_term(claim, clause, earlier, other, elsewhere=frozenset(), strict=False):
        return False
    if any(token.kind == "duration" for token in clause.asserted):
        ours -= _SPANS_OF_TIME - theirs
    if not ours or not theirs:
        return any(token.figure and token.figure.unit for token in clause.figures)
    shared = ours & theirs
    if kin := with_kin_in(ours - theirs, theirs - ours):
        return bool(shared) or 2 * len(kin) >= len(ours)
    own, others = clause.terms - ignored, other.terms - ignored
    is_distinctive = any(_is_distinctive(token) for token in clause.asserted)
    if len(shared) == 1 and not is_distinctive:
        has_unit = any(token.kind != "count" for token in clause.figures)
        return has_unit and (len(own - shared) < 2 or len(others - shared) < 2) and bool(shared & others or not others)
    return bool(shared or (is_distinctive and background and background.links(ours, theirs)))


def _is_distinctive(token: Token) -> bool:
    """Whether a figure is unlikely to come up twice by chance."""
    return token.figure is not None and (token.figure.amount > 10 or token.figure.amount.denominator > 1)


def _same_words(claim: Statement, clause: Clause, earlier: Passage, other: Clause, ignored: Keys) -> bool:
    # Where the earlier clause leads up to a figure, the figure is its point, and the words only say what it is about.
    for token in other.tokens[-2:]:
        if token in other.asserted and token.key not in clause.keys:
            return False
    ours, theirs = clause.keys - LIGHT - ignored, other.keys - LIGHT - ignored
    shared = ours & theirs
    if len(shared) < 2:
        return False
    is_most_of_theirs = len(shared) >= (len(theirs) if len(shared) == 2 else 0.7 * len(theirs))
    is_most_of_ours = len(shared) >= 3 and len(shared) >= 0.75 * len(ours) and len(shared) >= 0.4 * len(theirs)
    if len(shared) == 2 and (len(ours) > 4 or len(earlier.statement.terms - ignored) > 4):
        return False
    swapped = replaced_term(claim, clause, earlier, other, elsewhere=frozenset(), strict=False)
    return (is_most_of_theirs or is_most_of_ours) and not (swapped and swapped.word[0].isupper())
