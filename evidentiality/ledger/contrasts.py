"""The ways in which a clause can share a passage's words and still say something else."""

import re
from itertools import combinations

from evidentiality.ledger.figures import neighbour
from evidentiality.ledger.passages import Keys, Passage
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import OUTCOMES, RIVALS, term

_SETBACKS = frozenset(map(term, ("fail", "reject", "cancel", "pending", "delay")))
_INTENTIONS = frozenset(map(term, ("plan", "schedule", "propose", "expect", "intend", "aim", "hope", "need", "due")))
_MODALS = frozenset(("will", "shall", "would", "should", "must", "could", "might", "may"))
_PAST = frozenset(("was", "were", "been", "had", "did", "already"))
_ARTICLES = frozenset(("a", "an", "the", "our", "its", "their"))
# A figure that a source gives as its estimate is still what the source gives.
_ESTIMATE = re.compile(r"estimat|forecast|project|predict|expect|anticipat|calculat|prelim|provisional")


def is_opposite(clause: Clause, other: Clause) -> bool:
    """Whether one clause denies the other, by a negation or by a word that excludes the other's."""
    ours, theirs = clause.keys - other.keys, other.keys - clause.keys
    clashes = {key for word in ours & RIVALS.keys() for rival in RIVALS[word] & theirs for key in (word, rival)}
    at_issue = (clause.keys & other.keys) | clashes
    adds_a_term = bool(clause.terms - other.keys - other.earlier)
    theirs_denied = _denies(other, at_issue, or_any_verb=adds_a_term)
    if not clause.figures and any(token.key == "#count 0" for token in other.figures):
        theirs_denied = True  # "errors: 0" says "no errors".
    differ = _denies(clause, at_issue, or_any_verb=False) != theirs_denied
    if clashes:
        return not (differ and clashes <= OUTCOMES)  # "Did not pass" is "failed".
    return differ


def _denies(clause: Clause, at_issue: Keys, *, or_any_verb: bool) -> bool:
    if clause.negations <= 0:
        return False
    negated = [token for token in clause.tokens if token.is_negated]
    if any(token.key in at_issue for token in negated):
        return True
    if not any(token.key in clause.terms for token in negated):
        return clause.negations % 2 == 1  # "Allergies: none", "was not found"
    return or_any_verb and not {"not", "never"}.isdisjoint(negated[0].glue)


def omits_setback(claim: Statement, clause: Clause, other: Clause) -> bool:
    """Whether the passage says that the thing failed or is still to come, and the claim leaves that out."""
    unsaid = (other.keys & _SETBACKS) - claim.keys
    return not clause.negations and any(token.key in unsaid and not token.is_negated for token in other.tokens)


def swaps_roles(claim: Statement, clause: Clause, passage: Passage, other: Clause) -> bool:
    """Whether both name the same things in each other's places: who paid whom, from where to where."""
    shared = claim.keys & passage.statement.keys
    ours, theirs = (_after("from", statement) & shared for statement in (claim, passage.statement))
    if ours and theirs and not ours & theirs:
        return True
    mine, yours = (
        [token for token in each.tokens if token.key in shared and token.key in each.terms] for each in (clause, other)
    )
    mine, yours = mine[:8], yours[:8]
    position = {token.key: index for index, token in enumerate(yours)}
    if len(position) < len(yours) or len({token.key for token in mine}) < len(mine):
        return False
    ordered = [token for token in mine if token.key in position]
    for first, pivot, last in combinations(ordered, 3):
        a, b, c = position[first.key], position[pivot.key], position[last.key]
        if a > b > c and _links(pivot, last) == _links(yours[b], yours[a]) and _is_directed(pivot, last):
            return True
        if a < b < c and _is_passive(pivot, last) != _is_passive(yours[b], yours[c]):
            active = (yours[b], yours[c]) if _is_passive(pivot, last) else (pivot, last)
            if _links(*active) in (((), ()), (("has",), ())) and pivot is ordered[ordered.index(last) - 1]:
                return True
    return False


def _after(preposition: str, statement: Statement) -> set[str]:
    return {token.key for clause in statement.clauses for token in clause.tokens if preposition in token.glue}


def _links(*tokens: Token) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(word for word in token.glue if word not in _ARTICLES) for token in tokens)


def _is_directed(pivot: Token, last: Token) -> bool:
    return "with" not in last.glue and pivot.key != term("meet")


def _is_passive(verb: Token, agent: Token) -> bool:
    return "by" in agent.glue and not {"was", "were", "is", "are", "been"}.isdisjoint(verb.glue)


def firms_up(claim: Statement, clause: Clause, passage: Passage, other: Clause) -> bool:
    """Whether the passage only supposes, asks or plans what the claim states."""
    return (
        _is_tentative(clause, passage.statement, other)
        and not _is_guarded(claim)
        or _reports_plan_as_done(clause, other)
    )


def _is_tentative(clause: Clause, statement: Statement, other: Clause) -> bool:
    if statement.text.endswith("?"):
        return True
    for token in other.tokens:
        if "whether" in token.glue or "if" in token.glue:
            return True
        if token.key in clause.keys and token.key in other.terms:
            break
    return any(
        (kind == "hedge" and other.start <= start < other.end and not _ESTIMATE.match(cue))
        or (cue == "if" and not start)
        for kind, cue, start in statement.cues
    )


def _is_guarded(claim: Statement) -> bool:
    is_permission = any("can" in token.glue for clause in claim.clauses for token in clause.tokens)
    return is_permission or term("allow") in claim.keys or claim.has_cue("hedge", "condition", "doubt")


def _reports_plan_as_done(clause: Clause, other: Clause) -> bool:
    planned = {
        token.key
        for before, token in zip([None, *other.tokens], other.tokens, strict=False)
        if not _MODALS.isdisjoint(token.glue)
        or ("to" in token.glue and ("be" in token.glue or (before and before.key in _INTENTIONS)))
    }
    if other.keys & _INTENTIONS - {term("due")} and any("for" in token.glue for token in other.figures):
        planned |= other.terms  # "The move is planned for Friday."
    if clause.keys & _INTENTIONS or any(not _MODALS.isdisjoint(token.glue) for token in clause.tokens):
        return False
    return any(token.key in planned and _is_past(token) for token in clause.tokens[1:])


def _is_past(token: Token) -> bool:
    if not _PAST.isdisjoint(token.glue):
        return True
    return token.word.endswith("ed") and token.glue in ((), ("has",), ("have",))


def replaced_term(
    claim: Statement, clause: Clause, passage: Passage, other: Clause, *, elsewhere: Keys, strict: bool
) -> Token | None:
    """A word of the claim that stands where the passage has another: "frozen goods" for "dry goods".

    Without `strict`, an unknown word is taken for a synonym unless it is a name or qualifies the next word.
    """
    spare = [token for token in other.tokens if token.key in other.terms and token.key not in claim.keys]
    for ours in clause.tokens:
        if ours.key not in clause.terms or ours.key in other.keys or ours.key in passage.context:
            continue
        if not RIVALS.get(ours.key, frozenset()).isdisjoint(other.keys):
            continue  # That is for `is_opposite` to judge.
        for theirs in spare:
            are_capitalised = ours.word[0].isupper() and theirs.word[0].isupper()
            are_names = ours.is_name and theirs.is_name
            if ours.key in passage.topic and not are_capitalised:
                continue
            if are_names and ours.key not in other.earlier and ours.key not in passage.topic:
                return ours
            if not _share_slot(clause, ours, other, theirs):
                continue
            if strict or ours.key in elsewhere or (are_capitalised and (ours.is_name or theirs.is_name)):
                return ours
            if (qualified := _qualified(clause, ours)) and qualified == _qualified(other, theirs):
                return ours
    return None


def _share_slot(clause: Clause, ours: Token, other: Clause, theirs: Token) -> bool:
    left, right = ((neighbour(clause, ours, side), neighbour(other, theirs, side)) for side in (-1, 1))
    if right[0] and right[0] == right[1]:
        return True
    return bool(left[0]) and left[0] == left[1] and (not right[0] or not right[1] or _links(ours) == _links(theirs))


def _qualified(clause: Clause, token: Token) -> str:
    """The key of the word that directly follows `token`."""
    for before, after in zip(clause.tokens, clause.tokens[1:], strict=False):
        if before is token and not after.glue and after.key in clause.terms:
            return after.key
    return ""
