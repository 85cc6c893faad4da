"""Find a word of a claim that stands where the evidence has another: "frozen goods" for "dry goods"."""

from evidentiality.ledger.passages import Keys, Passage
from evidentiality.reading.kinship import are_kin
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import RIVALS

ARTICLES = frozenset(("a", "an", "the", "our", "its", "their"))


def replaced_term(
    claim: Statement, clause: Clause, passage: Passage, other: Clause, *, elsewhere: Keys, strict: bool
) -> Token | None:
    """The first such word. Without `strict`, it is taken for a synonym unless it is a name, a subject or a
    qualifier, or the evidence uses it `elsewhere`."""
    spare = [token for token in other.tokens if token.key in other.terms and token.key not in claim.keys]
    for ours in clause.tokens if spare else ():
        if ours.key not in clause.terms or ours.key in other.keys or ours.key in passage.context:
            continue
        if not other.keys.isdisjoint(RIVALS.get(ours.key, ())):
            continue  # An opposite, which a negation may turn round.
        if not strict and any(are_kin(ours.key, theirs.key) for theirs in spare):
            continue
        is_nearby = ours.key in passage.topic or ours.key in other.earlier
        for theirs in spare:
            are_capitalised = ours.word[0].isupper() and theirs.word[0].isupper()
            if is_nearby and not are_capitalised:
                continue
            if ours.is_name and theirs.word.endswith(("'s", "’s")) and not are_capitalised:
                continue  # "Kestrel's engine" for "the boat's engine"
            is_telling = strict or ours.key in elsewhere or (are_capitalised and (ours.is_name or theirs.is_name))
            if (
                (ours.is_name and theirs.is_name and not is_nearby)
                or "" != _qualified(clause, ours) == _qualified(other, theirs)
                or _are_subjects_of_one_verb(clause, ours, other, theirs)
                or (is_telling and _share_slot(clause, ours, other, theirs))
            ):
                return ours
    return None


def neighbour(clause: Clause, token: Token, side: int) -> str:
    """The key of the next term or figure to the right (1) or left (-1) of `token`, or ""."""
    position = clause.tokens.index(token) + side
    while 0 <= position < len(clause.tokens):
        key = clause.tokens[position].key
        if key in clause.terms or key[0] == "#":
            return key
        position += side
    return ""


def _are_subjects_of_one_verb(clause: Clause, ours: Token, other: Clause, theirs: Token) -> bool:
    if clause.tokens[0] is not ours or other.tokens[0] is not theirs or min(len(clause.tokens), len(other.tokens)) < 3:
        return False
    verbs = clause.tokens[1], other.tokens[1]
    return ours.glue == theirs.glue == ("the",) and verbs[0].word == verbs[1].word and not verbs[0].figure


def _share_slot(clause: Clause, ours: Token, other: Clause, theirs: Token) -> bool:
    left, right = ((neighbour(clause, ours, side), neighbour(other, theirs, side)) for side in (-1, 1))
    if right[0] and right[0] == right[1]:
        return True
    are_linked_alike = set(ours.glue) - ARTICLES == set(theirs.glue) - ARTICLES
    return bool(left[0]) and left[0] == left[1] and (not all(right) or are_linked_alike)


def _qualified(clause: Clause, token: Token) -> str:
    """The key of what `token` narrows down: "budget" in "travel budget" and in "budget for travel"."""
    position = clause.tokens.index(token)
    following = clause.tokens[position + 1 : position + 2]
    if following and not following[0].glue and following[0].key in clause.terms:
        is_verb = position and token.word.endswith("ed") and token.glue[-1:] != ("the",)
        return "" if is_verb or following[0].word.endswith("ed") else following[0].key
    if position and token.glue[:1] in (("of",), ("for",)):
        head = clause.tokens[position - 1]
        return head.key if head.key in clause.terms or (head.figure and token.glue == ("of",)) else ""
    return ""
