"""Whether a clause says again what was said before.

This is looser than support: a guess comes back rounded, reworded and without its hedges.
"""
# ruff: noqa: SIM905

from collections.abc import Callable

from evidentiality.ledger import contrasts
from evidentiality.ledger.figures import gives, is_same_kind, main_figures
from evidentiality.ledger.passages import Keys, Passage
from evidentiality.ledger.slots import replaced_term
from evidentiality.reading.quantities import is_rounding
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import term

_HEDGES = frozenset(
    map(
        term,
        """probably likely possibly possible perhaps maybe think believe suspect guess estimate seem appear expect
        assume presumably apparently reckon suggest plausible definitely certainly explanation""".split(),
    )
)


def echoes(
    claim: Statement,
    clause: Clause,
    earlier: Passage,
    *,
    setting: Keys = frozenset(),
    excused: Keys = frozenset(),
    is_premise: Callable[[Token, Keys], bool] = lambda figure, subject: False,
) -> bool:
    """Whether `clause` repeats part of `earlier`. A figure that `is_premise` was known anyway, and proves nothing."""
    for other in earlier.statement.clauses:
        if any(_contradicts(token, other, claim) for token in clause.figures):
            continue
        ignored = _HEDGES | excused
        by_figure = any(
            _repeats(token, found)
            and _same_subject(claim, clause, earlier, other, setting, ignored)
            and not is_premise(found, claim.terms | earlier.statement.terms)
            for token in main_figures(clause)
            for found in main_figures(other)
        )
        if (by_figure or _same_words(claim, clause, earlier, other, ignored)) and not (
            contrasts.is_opposite(clause, other) or contrasts.swaps_roles(claim, clause, earlier, other)
        ):
            return True
    return False


def _repeats(token: Token, found: Token) -> bool:
    ours, theirs = token.figure, found.figure
    if ours is None or theirs is None:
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
    claim: Statement, clause: Clause, earlier: Passage, other: Clause, setting: Keys, ignored: Keys
) -> bool:
    ours = (claim.terms | setting) - ignored
    theirs = (earlier.statement.terms | earlier.context) - ignored
    if replaced_term(claim, clause, earlier, other, elsewhere=frozenset(), strict=False):
        return False
    if not ours or not theirs:
        return any(token.figure and token.figure.unit for token in clause.figures)
    shared = ours & theirs
    own, others = clause.terms - ignored, other.terms - ignored
    is_distinctive = any(_is_distinctive(token) for token in main_figures(clause))
    if len(shared) == 1 and not is_distinctive:
        has_unit = any(token.kind != "count" for token in clause.figures)
        return has_unit and (len(own - shared) < 2 or len(others - shared) < 2) and bool(shared & others or not others)
    return bool(shared)


def _is_distinctive(token: Token) -> bool:
    """Whether a figure is unlikely to come up twice by chance."""
    return token.figure is not None and (token.figure.amount > 10 or token.figure.amount.denominator > 1)


def _same_words(claim: Statement, clause: Clause, earlier: Passage, other: Clause, ignored: Keys) -> bool:
    ours, theirs = ((each.terms - ignored).union(token.key for token in each.figures) for each in (clause, other))
    shared = ours & theirs
    if len(shared) < 2:
        return False
    # Where the earlier clause leads up to a figure, the figure is its point, and the words only say what it is about.
    if any(token.key not in ours and token in other.tokens[-2:] for token in main_figures(other)):
        return False
    is_most_of_theirs = len(shared) >= (len(theirs) if len(shared) == 2 else 0.7 * len(theirs))
    is_most_of_ours = len(shared) >= 3 and len(shared) >= 0.75 * len(ours) and len(shared) >= 0.4 * len(theirs)
    if len(shared) == 2 and (len(ours) > 4 or len(earlier.statement.terms - ignored) > 4):
        return False
    swapped = replaced_term(claim, clause, earlier, other, elsewhere=frozenset(), strict=False)
    return (is_most_of_theirs or is_most_of_ours) and not (swapped and swapped.word[0].isupper())
