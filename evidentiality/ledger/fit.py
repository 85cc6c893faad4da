"""Whether one clause of a claim and one clause of the evidence are about the same thing."""

from dataclasses import dataclass
from itertools import pairwise

from evidentiality.ledger import contrasts
from evidentiality.ledger.figures import as_rate, gives, is_plural, is_same_kind, is_whole
from evidentiality.ledger.passages import Keys, Passage
from evidentiality.ledger.slots import replaced_term
from evidentiality.reading.kinship import are_kin, stands_for, with_kin_in
from evidentiality.reading.statements import Clause, Statement, Token
from evidentiality.reading.thesaurus import MEASURE_WORDS, OUTCOMES, PERIOD_TERMS, RIVALS, term

_LIMITS = frozenset(map(term, ("maximum", "minimum", "limit", "threshold", "cap", "capacity", "exceed", "hold")))


@dataclass(slots=True)
class Fit:
    """The `clause` of a `claim` beside the `other` clause of a `passage`.

    A term of the claim is *shared* if it is in or near the passage, and *unknown* if not. A term of the other clause
    is *spare* if the claim leaves it out. Unknown terms alone are an addition; with spare ones, they may be a swap.
    """

    claim: Statement
    clause: Clause
    passage: Passage
    other: Clause
    terms: Keys
    """The clause's terms that the evidence has to account for."""
    vocabulary: Keys
    """All that is anywhere in the evidence."""
    is_relay: bool

    def holds_figure(self, claimed: Token, found: Token, setting: Keys) -> bool:
        """Given that the figures agree, whether they measure the same thing. An exact figure buys free wording."""
        passage, other = self.passage, self.other
        implied = _implied(self.clause, claimed) | (_LIMITS if found.figure and found.figure.bound else frozenset())
        if claimed.figure and found.figure and as_rate(claimed.figure) and as_rate(found.figure):
            implied |= PERIOD_TERMS
        shared, unknown = self.clause.terms & passage.reach, self.terms - passage.reach - implied
        spare = other.terms - self.claim.keys - implied
        kin = self._kin() if unknown else frozenset()
        shared, unknown, spare = shared | kin, unknown - kin, spare - with_kin_in(spare, kin)
        elsewhere = frozenset() if self.is_relay else self.vocabulary - passage.statement.keys
        if (
            not self._has_references(self.clause.asserted)
            or self._adds_an_outcome()
            or replaced_term(self.claim, self.clause, passage, other, elsewhere=elsewhere, strict=False)
            or self._misreads(claimed, found, unknown, spare)
        ):
            return False
        if passage.is_field and claimed.kind != found.kind and spare and not (kin or shared & other.terms):
            return False  # A bare number takes a unit only from a claim about its own field: 12 seats are no minutes.
        names = unknown.intersection(token.key for token in self.clause.tokens if token.is_name)
        if names and passage.is_field and passage.context:
            return False  # The record is about someone else.
        unknown -= names
        if not unknown:
            return True
        if contrasts.omits_setback(self.claim, self.clause, other) or self._adds_an_event(unknown, spare):
            return False
        meet = kin or shared & (other.terms | other.earlier | passage.context)
        if spare and not meet and len(self.clause.figures) == 1:
            return self.is_relay and bool(shared)  # Each has a subject, and they meet only in the surroundings.
        anchors = len(shared) + len(self.clause.figures) - 1 + bool((self.clause.earlier | setting) & other.terms)
        return len(unknown) <= anchors * (3 if self.is_relay else 2) + (not other.terms and not passage.context)

    def holds_words(self) -> bool:
        """Whether the other clause has what this one says, where no figure ties the two together."""
        passage, other, terms = self.passage, self.other, self.terms
        opposed = {key for key in terms if not other.keys.isdisjoint(RIVALS.get(key, ()))}
        if (
            not (opposed or (terms or self.clause.keys) & other.keys)
            or not self._has_references(())
            or self._adds_an_outcome()
            or replaced_term(self.claim, self.clause, passage, other, elsewhere=self.vocabulary, strict=True)
            or (not opposed and contrasts.omits_setback(self.claim, self.clause, other))
        ):
            return False
        spare = other.terms.difference(self.claim.keys, *(RIVALS[key] for key in opposed))
        missing = terms - passage.statement.keys - passage.context - passage.topic - opposed
        # A clause with a point of its own cannot borrow from its neighbours.
        if self.is_relay or not (spare or other.asserted):
            missing -= passage.reach if passage.is_field else self.vocabulary
        tokens = [token for token in self.clause.tokens if token.key in terms]
        # A sentence ends on what is new in it. A search for "dam cracks" that finds only the dam shows no cracks.
        news = tokens[-1].key if tokens and not tokens[-1].is_name else ""
        if spare and not passage.is_field and news in passage.context - passage.statement.keys:
            return False
        if not missing:
            return not spare or 2 * len(terms & (other.keys | passage.context | opposed)) >= len(terms)
        if any(token.is_name for token in tokens if token.key in missing):
            return False
        if self.is_relay and len(terms & other.keys) > 2:
            return 2 * len(missing) < len(terms)
        if news in missing or missing & self.vocabulary:
            return False
        return len(missing) <= len(terms) // (3 if self.is_relay or not spare else 4)

    def _kin(self) -> Keys:
        """The claim's words that stand for one of the other clause. A check may say "fuel" for "diesel", and only
        a relay may say "diesel" for "fuel"."""
        theirs = self.other.keys - self.claim.keys
        fits = are_kin if self.is_relay else stands_for
        return frozenset(key for key in self.clause.keys - self.other.keys if any(fits(key, each) for each in theirs))

    def _misreads(self, claimed: Token, found: Token, unknown: Keys, spare: Keys) -> bool:
        """Whether the words next to a figure make it another figure."""
        if _counted(claimed) in unknown and _counted(found) in spare:
            return True  # 40 crates are not 40 pallets.
        if spare and not self.is_relay and _substance(self.clause, claimed) in unknown:
            return True  # "Diesel: 30 litres" does not give 30 litres of petrol.
        if is_whole(self.other, found) and not is_whole(self.clause, claimed):
            # "Sold 30 of 50 seats" says that there are 50 seats, and not that 50 seats were sold.
            return len(self.terms & (self.other.terms | self.other.earlier)) > 1
        if found.glue[-1:] == ("to",) or not {"in", "during"}.isdisjoint(claimed.glue):
            return False  # "Up to 26" states a limit, and "over 16 storms" means "in" them.
        # "Over 200" is not "200", though "over three days" is usually no bound.
        is_bounded = found.figure and found.figure.bound in ("over", "under") and found.kind != "duration"
        return bool(is_bounded and claimed.figure and not claimed.figure.bound and self.clause.keys.isdisjoint(_LIMITS))

    def _adds_an_outcome(self) -> bool:
        """Whether the clause brings an outcome, a denial or a code such as INV-204 that is not in the passage."""
        return any(
            token.is_negated
            or (token.key in OUTCOMES and token.key != "pay")
            or (token.is_name and not token.key.isalpha())
            for token in self.clause.tokens
            if token.key in self.terms
            and token.key not in self.passage.reach
            and self.other.keys.isdisjoint(RIVALS.get(token.key, ()))
        )

    def _adds_an_event(self, unknown: Keys, spare: Keys) -> bool:
        """Whether the claim says "was returned" where the passage tells of no event, or of another."""
        if not any(token.key in unknown and _is_event(token) for token in self.clause.tokens):
            return False
        return not spare or any(token.key in spare and _is_event(token) for token in self.other.tokens)

    def _has_references(self, asserted: tuple[Token, ...]) -> bool:
        """Whether the dates and numbered names that frame the clause also frame the passage."""
        ours, theirs, passage = self.clause.figures, self.other.figures, self.passage
        for token in ours:
            if token in asserted or any(gives(found, token) for found in theirs):
                continue
            if any(is_same_kind(found, token) and not any(gives(found, each) for each in ours) for found in theirs):
                return False
            in_sentence = (found for clause in passage.statement.clauses for found in clause.figures)
            if token.is_article or token.key in passage.context or any(gives(found, token) for found in in_sentence):
                continue
            kind = token.key.partition(" ")[0]
            if token.key not in passage.reach or any(key.startswith(kind) for key in passage.context):
                return False
        return True


def _implied(clause: Clause, token: Token) -> Keys:
    """The terms that a clause's figures make redundant: "cost" beside money, "rose" between two amounts."""
    implied = MEASURE_WORDS.get(token.kind.partition(":")[0], frozenset())
    if token.figure and token.figure.per:
        implied |= PERIOD_TERMS
    return implied | {"rise", "fall"} if any("from" in each.glue for each in clause.figures) else implied


def _counted(token: Token) -> str:
    noun = token.figure.noun if token.figure else ""
    return term(noun) if is_plural(noun) else ""


def _substance(clause: Clause, token: Token) -> str:
    return next(
        (after.key for before, after in pairwise(clause.tokens) if before is token and after.glue == ("of",)), ""
    )


def _is_event(token: Token) -> bool:
    return token.word.endswith("ed") and not {"was", "were", "been"}.isdisjoint(token.glue)
