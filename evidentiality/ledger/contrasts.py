"""The ways in which a clause can share a passage's words and still say something else."""

import re
from typing import NamedTuple

from evidentiality.ledger.passages import Keys, Passage
from evidentiality.ledger.slots import ARTICLES
from evidentiality.reading.kinship import with_kin_in
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import OUTCOMES, PERIOD_TERMS, RIVALS, term

_SETBACKS = frozenset(
    map(term, ("fail", "reject", "cancel", "pending", "await", "delay", "dispute", "retract", "rumour"))
)
_INTENTIONS = frozenset(
    map(
        term, ("plan", "schedule", "propose", "recommend", "consider", "expect", "intend", "aim", "hope", "need", "due")
    )
)
_MODALS = frozenset(("will", "shall", "would", "should", "must", "could", "might", "may", "can"))
_LIGHT_HEDGES = frozenset(map(term, ("looks", "idea", "reading", "sum", "working")))
_PAST = frozenset(("was", "were", "been", "had", "did", "already"))
_COPULAS = frozenset(("is", "are", "was", "were", "been"))
_COMPARATIVES = frozenset(("more", "less"))
_UNIVERSALS = frozenset(("all", "every", "no", "none"))
_OPPOSITE_GLUE = {
    word: opposite
    for pair in (("before", "after"), ("more", "less"), ("most", "least"), ("above", "below"))
    for word, opposite in (pair, pair[::-1])
}
_LONGEST_CLAUSE = 40
# A figure that a source gives as its estimate is still what the source gives.
_ESTIMATE = re.compile(r"estimat|forecast|project|predict|expect|anticipat|calculat|prelim|provisional")


def is_opposite(clause: Clause, other: Clause) -> bool:
    """Whether one clause denies the other, by a negation or by a word that excludes the other's."""
    ours, theirs = clause.keys - other.keys, other.keys - clause.keys
    clashes = {key for word in ours & RIVALS.keys() for rival in RIVALS[word] & theirs for key in (word, rival)}
    if clause.figures and other.keys.isdisjoint(token.key for token in clause.figures):
        clashes -= PERIOD_TERMS  # A yearly $12 is a monthly $1.
    at_issue = (clause.keys & other.keys) | clashes
    adds_a_term = bool(clause.terms - other.keys - other.earlier)
    theirs_denied = _denies(other, at_issue, or_any_verb=adds_a_term)
    if not clause.figures and any(token.key == "#count 0" for token in other.figures):
        theirs_denied = True  # "errors: 0" says "no errors".
    differ = _denies(clause, at_issue, or_any_verb=False) != theirs_denied
    if clashes:
        return not (differ and clashes <= OUTCOMES)  # "Did not pass" is "failed".
    return differ or _small_words_clash(clause, other)


def _small_words_clash(clause: Clause, other: Clause) -> bool:
    """Whether the same word follows "before" in one clause and "after" in the other."""
    if clause.glue.isdisjoint(_OPPOSITE_GLUE):
        return False
    theirs = {(token.key, word) for token in other.tokens for word in token.glue if word in _OPPOSITE_GLUE}
    ours = {(token.key, word) for token in clause.tokens for word in token.glue if word in _OPPOSITE_GLUE}
    return any((key, _OPPOSITE_GLUE[word]) in theirs - ours for key, word in ours)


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
    unsaid -= with_kin_in(unsaid, claim.terms)
    return not clause.negations and any(token.key in unsaid and not token.is_negated for token in other.tokens)


def swaps_roles(claim: Statement, clause: Clause, passage: Passage, other: Clause) -> bool:
    """Whether both name the same things in each other's places: who paid whom, from where to where."""
    shared = claim.keys & passage.statement.keys
    for preposition in ("from", "than"):
        ours = _after(preposition, claim) & shared
        theirs = ours and _after(preposition, passage.statement) & shared
        if theirs and not ours & theirs and clause.glue & _COMPARATIVES == other.glue & _COMPARATIVES:
            return True
    if len([token for token in clause.tokens if token.key in shared and not token.figure]) < 3:
        return False
    orders = [[token.key for token in each.tokens if token.key in shared] for each in (clause, other)]
    if orders[0] == orders[1] and _after("by", claim) == _after("by", passage.statement):
        return False
    pivots = {token.key: index for index, token in enumerate(other.tokens[:_LONGEST_CLAUSE]) if _may_relate(token)}
    return any(
        _Roles.around(clause, index, other.terms).reverse(_Roles.around(other, pivots[token.key], clause.terms))
        for index, token in enumerate(clause.tokens[1:-1][:_LONGEST_CLAUSE], 1)
        if token.key in pivots and _may_relate(token)
    )


def _may_relate(token: Token) -> bool:
    """Whether a word can give roles to those on its two sides. The "honey" of "38 kg of honey" is only a thing."""
    return not token.figure and token.glue != ("of",) and token.key != term("meet")


class _Roles(NamedTuple):
    """The shared terms on each side of a word that may be a verb, and the small words that tie them to it."""

    before: Keys
    after: Keys
    links: Keys
    is_passive: bool
    is_verb: bool

    @classmethod
    def around(cls, clause: Clause, index: int, shared: Keys) -> "_Roles":
        pivot, rest = clause.tokens[index], clause.tokens[index + 1 :]
        before, after = (shared.intersection(token.key for token in side) for side in (clause.tokens[:index], rest))
        links = frozenset(rest[0].glue if rest and not rest[0].figure else ()) - ARTICLES
        is_passive = (
            "by" in links or pivot.word.lower() in ("due", "because") or (pivot.key == "cause" and "from" in links)
        )
        is_verb = pivot.word.endswith(("ed", "s")) and not links and _COPULAS.isdisjoint(pivot.glue)
        return cls(before, after, links, is_passive, is_verb)

    def reverse(self, other: "_Roles") -> bool:
        crossed = [self.before & other.after, self.after & other.before]
        straight = [self.before & other.before, self.after & other.after]
        if self.is_passive != other.is_passive:
            return all(straight) and not any(crossed) and (self.is_verb or other.is_verb)
        return all(crossed) and not any(straight) and self.links == other.links and "with" not in self.links


def _after(preposition: str, statement: Statement) -> set[str]:
    return {token.key for clause in statement.clauses for token in clause.tokens if preposition in token.glue}


def overgeneralises(clause: Clause, other: Clause) -> bool:
    """Whether the claim says "all" or "none" where the passage says "some" or gives a number."""
    ours, theirs = clause.glue, other.glue
    if clause.figures or ours.isdisjoint(_UNIVERSALS) or not theirs.isdisjoint(_UNIVERSALS | {"not"}):
        return False
    counts = [token for token in other.figures if token.figure and token.figure.dimension in ("count", "percent")]
    is_partial = any(not token.is_label and token.key not in ("#count 0", "#percent 100") for token in counts)
    return (
        is_partial
        or not theirs.isdisjoint(("some", "most"))
        or not other.keys.isdisjoint(("several", "few", term("many")))
    )


def firms_up(claim: Statement, clause: Clause, passage: Passage, other: Clause) -> bool:
    """Whether the passage only supposes, asks or plans what the claim states."""
    drops_a_hedge = _is_tentative(claim, clause, passage.statement, other) and not _is_guarded(claim)
    return drops_a_hedge or _reports_plan_as_done(clause, other)


def _is_tentative(claim: Statement, clause: Clause, statement: Statement, other: Clause) -> bool:
    if statement.text.endswith("?") or statement.text[:3].lower() == "if ":
        return True
    for token in other.tokens:
        if "whether" in token.glue or "if" in token.glue:
            return True
        if token.key in clause.keys and token.key in other.terms:
            break
    if other.terms <= claim.keys and other.keys.isdisjoint(_LIGHT_HEDGES) and other.glue.isdisjoint(_MODALS):
        return False  # The claim leaves out no word that could hedge, which saves a slow search.
    return any(
        kind == "hedge" and other.start <= start < other.end and not _ESTIMATE.match(cue)
        for kind, cue, start in statement.cues
    )


def _is_guarded(claim: Statement) -> bool:
    is_permission = any("can" in clause.glue for clause in claim.clauses)
    return is_permission or term("allow") in claim.keys or claim.has_cue("hedge", "condition", "doubt")


def _reports_plan_as_done(clause: Clause, other: Clause) -> bool:
    if clause.keys & _INTENTIONS or clause.glue & _MODALS:
        return False
    if not (past := {token.key for token in clause.tokens[1:] if _is_past(token)}):
        return False
    tells_how_long = any(token.word in ("took", "waited") for token in other.tokens)  # "took a day to be fixed"
    planned = {
        token.key
        for before, token in zip([None, *other.tokens], other.tokens, strict=False)
        if not _MODALS.isdisjoint(token.glue)
        or (token.glue[-2:] == ("to", "be") and not tells_how_long)
        or (before and before.key in _INTENTIONS and ("to" in token.glue or token.word.endswith("ing")))
    }
    if other.keys & _INTENTIONS - {term("due")} and any("for" in token.glue for token in other.figures):
        planned |= other.terms  # "The move is planned for Friday."
    return bool(planned & past)


def _is_past(token: Token) -> bool:
    if not _PAST.isdisjoint(token.glue):
        return True
    return token.word.endswith("ed") and token.glue in ((), ("has",), ("have",))
