"""Whether evidence bears a claim out.

Each clause of the claim needs a home: a clause of the evidence with the same figures, about the same thing, that
neither denies it nor merely supposes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from evidentiality.ledger import contrasts
from evidentiality.ledger.figures import (
    Place,
    better_place,
    homes,
    is_same_kind,
    places,
)
from evidentiality.ledger.fit import Fit
from evidentiality.ledger.index import Index
from evidentiality.ledger.passages import Keys, Passage, read_passages
from evidentiality.notation.problems import quote
from evidentiality.reading.sentences import split_sentences
from evidentiality.reading.statements import Clause, Statement, Token, read_statements

_SILENT = "does not say this"


def bears_out(claim: str, source: str, *, name: str = "") -> bool:
    """Whether the text `source`, which may have a `name`, says what `claim` says. The claim is given without tags."""
    evidence = _evidence(source, name)
    statements = [statement for sentence in split_sentences(claim) for statement in read_statements(sentence.text)]
    return bool(statements) and not any(
        Comparison(statement, find_passages(evidence, statement)).objection() for statement in statements
    )


@lru_cache(maxsize=16)
def _evidence(source: str, name: str) -> Index[Passage]:
    index: Index[Passage] = Index()
    for passage in read_passages(source, name=name):
        add_passage(index, passage)
    return index


def add_passage(index: Index[Passage], passage: Passage) -> None:
    index.add(passage, passage.statement.search_keys | passage.context)


def find_passages(index: Index[Passage], statement: Statement) -> list[Passage]:
    found = index.like(statement.search_keys)
    if len(statement.clauses) > 1:
        for clause in statement.clauses:
            found += [passage for passage in index.like(clause.keys)[:3] if passage not in found]
    return found


@dataclass
class Comparison:
    """One statement held against the passages most like it."""

    claim: Statement
    passages: Sequence[Passage]
    setting: Keys = frozenset()
    """Words around the claim that say what it is about."""
    excused: Keys = frozenset()
    """Words that the evidence need not have, such as the agents' names."""
    is_relay: bool = False
    """The claim is only reported, so it may be worded more freely."""

    def __post_init__(self) -> None:
        self._vocabulary = frozenset().union(*[passage.reach for passage in self.passages])

    def objection(self) -> str:
        """Why the evidence falls short, as words that follow its name, or "" if it bears the claim out."""
        alike = [passage.statement for passage in self.passages if passage.statement.keys == self.claim.keys]
        if not self.setting and any(_plain(each.text) == _plain(self.claim.text) for each in alike):
            return ""
        clauses = [clause for clause in self.claim.clauses if clause.figures or clause.terms - self.excused]
        # "78%, not 87%" asserts only the first.
        clauses[1:] = [clause for clause in clauses[1:] if clause.terms or not clause.tokens[0].is_negated]
        clauses[1:] = [clause for clause in clauses[1:] if not self._only_dates_the_source(clause)]
        if not clauses:
            found = (
                self.claim.keys <= other.keys and not self._contrast(self.claim.clauses[0], passage, other)
                for passage in self.passages
                for other in passage.statement.clauses
            )
            return "" if self.claim.keys and any(found) else _SILENT
        return next(filter(None, map(self.objection_to, clauses)), "")

    def objection_to(self, clause: Clause) -> str:
        figures = clause.asserted
        objection = next(filter(None, (self._place_figure(clause, token) for token in figures)), "")
        if figures and (not objection or not figures[0].is_moment):
            return objection
        # A date may stand in a heading or another field, and not beside the words.
        by_words = self._place_words(clause)
        return by_words and (objection or by_words)

    def _only_dates_the_source(self, clause: Clause) -> bool:
        """Whether this is the "as of May 3" of a claim that cites the "May 3 count"."""
        is_date = not clause.terms and not clause.negations and all(token.is_moment for token in clause.tokens)
        return is_date and any(clause.keys <= passage.topic for passage in self.passages)

    def _place_figure(self, clause: Clause, token: Token) -> str:
        objection = ""
        for home in homes(token, self.passages):
            fit = self._fit(clause, home.passage, home.clause)
            rival = better_place(self.claim, clause, token, home, self.passages, self.setting)
            if rival or not fit.holds_figure(token, home.token, self.setting):
                # With no rival, a true claim may only be worded too freely, and a retry can mend that.
                how = "for something else" if rival else "for something else, or in quite other words"
                objection = objection or f"gives {quote(token.word)} {how}{_instead(home)}"
            elif contrast := self._contrast(clause, home.passage, home.clause):
                objection = objection or contrast
            else:
                return ""
        alike = (each for each in places(self.passages) if is_same_kind(each.token, token))
        near = (each for each in alike if each.clause.terms & clause.terms)
        return objection or f"does not give {quote(token.word)}{_instead(next(near, None))}"

    def _fit(self, clause: Clause, passage: Passage, other: Clause) -> Fit:
        return Fit(self.claim, clause, passage, other, clause.terms - self.excused, self._vocabulary, self.is_relay)

    def _place_words(self, clause: Clause) -> str:
        objection = ""
        for passage in self.passages:
            for other in passage.statement.clauses:
                if self._fit(clause, passage, other).holds_words():
                    if not (contrast := self._contrast(clause, passage, other)):
                        return ""
                    objection = objection or contrast
        return objection or _SILENT

    def _contrast(self, clause: Clause, passage: Passage, other: Clause) -> str:
        if (
            contrasts.is_opposite(clause, other)
            or contrasts.swaps_roles(self.claim, clause, passage, other)
            or contrasts.overgeneralises(clause, other)
        ):
            return f"says otherwise: {quote(passage.statement.text)}"
        if not self.is_relay and contrasts.firms_up(self.claim, clause, passage, other):
            return f"does not state it as a fact: {quote(passage.statement.text)}"
        return ""


def _plain(text: str) -> str:
    return text.casefold().strip(" .*_")


def _instead(place: Place | None) -> str:
    return f": it has {quote(place.passage.statement.text)}" if place else ""
