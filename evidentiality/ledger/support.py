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
    gives,
    gives_for_period,
    is_moment,
    is_same_kind,
    main_figures,
    places,
)
from evidentiality.ledger.index import Index
from evidentiality.ledger.passages import Keys, Passage, read_passages
from evidentiality.ledger.wording import quote
from evidentiality.reading.sentences import split_sentences
from evidentiality.reading.statements import Clause, Statement, Token, read_statements
from evidentiality.reading.thesaurus import MEASURE_WORDS, OUTCOMES, RIVALS, term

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
    index.add(passage, search_keys(passage.statement) | passage.context)


def search_keys(statement: Statement) -> Keys:
    """A statement's keys, with the kind of each figure and its number, by which roundings and bare numbers are met."""
    extra = (key for figure in statement.figures for key in (f"#count {figure.amount}", f"#{figure.dimension}"))
    return statement.keys.union(extra)


def find_passages(index: Index[Passage], statement: Statement) -> list[Passage]:
    found = index.like(search_keys(statement))
    if len(statement.clauses) > 1:
        for clause in statement.clauses:
            found += index.like(clause.keys)[:3]
    return list({id(passage): passage for passage in found}.values())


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
        self._places = list(places(self.passages))
        self._vocabulary = frozenset().union(*(passage.reach for passage in self.passages))

    def objection(self) -> str:
        """Why the evidence falls short, as words that follow its name, or "" if it bears the claim out."""
        text = _plain(self.claim.text)
        if any(_plain(passage.statement.text) == text for passage in self.passages) and not self.setting:
            return ""
        clauses = [clause for clause in self.claim.clauses if clause.figures or clause.terms - self.excused]
        if not clauses:
            homes = [(passage, other) for passage in self.passages for other in passage.statement.clauses]
            found = (
                self.claim.keys <= other.keys and not self._contrast(self.claim.clauses[0], passage, other)
                for passage, other in homes
            )
            return "" if self.claim.keys and any(found) else _SILENT
        return next(filter(None, map(self.objection_to, clauses)), "")

    def objection_to(self, clause: Clause) -> str:
        figures = main_figures(clause)
        objection = next(filter(None, (self._place_figure(clause, token) for token in figures)), "")
        if figures and (not objection or not is_moment(figures[0])):
            return objection
        # A date may stand in a heading or another field, and not beside the words.
        by_words = self._place_words(clause)
        return by_words and (objection or by_words)

    def _place_figure(self, clause: Clause, token: Token) -> str:
        homes = [place for place in self._places if gives(place.token, token) or gives_for_period(place, token)]
        if not homes:
            near = (
                place
                for place in self._places
                if is_same_kind(place.token, token) and place.clause.terms & clause.terms
            )
            return f"does not give {quote(token.word)}{_instead(next(near, None))}"
        objections = []
        for home in homes:
            rival = better_place(self.claim, clause, token, home, self._places, self.setting)
            if rival or not self._is_about(clause, token, home):
                objections.append(f"gives {quote(token.word)} for something else{_instead(home)}")
            elif objection := self._contrast(clause, home.passage, home.clause):
                objections.append(objection)
            else:
                return ""
        return objections[0]

    def _is_about(self, clause: Clause, token: Token, home: Place) -> bool:
        passage, other = home.passage, home.clause
        terms = clause.terms - self.excused
        implied = _implied(clause, token)
        shared, unknown = terms & passage.reach, terms - passage.reach - implied
        spare = other.terms - self.claim.keys - implied
        if not self._has_references(clause, passage, other) or self._adds_to(clause, passage, other):
            return False
        elsewhere = frozenset() if self.is_relay else self._vocabulary - passage.statement.keys
        if contrasts.replaced_term(self.claim, clause, passage, other, elsewhere=elsewhere, strict=False):
            return False
        if _counted(token) in unknown and _counted(home.token) in spare:
            return False  # 40 crates are not 40 pallets.
        if (
            _is_whole(other, home.token)
            and not _is_whole(clause, token)
            and len(shared & (other.terms | other.earlier)) > 1
        ):
            return False  # "Sold 30 of 50 seats" does not say that 50 seats were sold.
        if not passage.is_field:
            unknown -= {each.key for each in clause.tokens if each.is_name}  # No other name stands against them.
        if not unknown:
            return True
        if passage.is_field and any(each.is_name and each.key in unknown for each in clause.tokens) and passage.context:
            return False
        if contrasts.omits_setback(self.claim, clause, other):
            return False
        tells_of_event = any(each.key in unknown and contrasts.is_event(each) for each in clause.tokens)
        if tells_of_event and (
            not spare or any(each.key in spare and contrasts.is_event(each) for each in other.tokens)
        ):
            return False  # "The deposit of $90 was returned", where the passage tells of no event or of another.
        if spare and not shared & (other.terms | other.earlier | passage.context) and len(clause.figures) == 1:
            return self.is_relay and bool(shared)  # Each has a subject, and they meet only in the surroundings.
        anchors = len(shared) + len(clause.figures) - 1 + bool((clause.earlier | self.setting) & other.terms)
        return len(unknown) <= anchors * (3 if self.is_relay else 2) + (not other.terms and not passage.context)

    def _place_words(self, clause: Clause) -> str:
        objection = ""
        for passage in self.passages:
            for other in passage.statement.clauses:
                if self._covers(clause, passage, other):
                    if not (contrast := self._contrast(clause, passage, other)):
                        return ""
                    objection = objection or contrast
        return objection or _SILENT

    def _covers(self, clause: Clause, passage: Passage, other: Clause) -> bool:
        terms = clause.terms - self.excused
        opposed = {key for key in terms & RIVALS.keys() if RIVALS[key] & other.keys}
        if not ((terms or clause.keys) & other.keys or opposed) or not self._has_references(
            clause, passage, other, every=True
        ):
            return False
        if self._adds_to(clause, passage, other):
            return False
        if contrasts.replaced_term(self.claim, clause, passage, other, elsewhere=self._vocabulary, strict=True):
            return False
        if not opposed and contrasts.omits_setback(self.claim, clause, other):
            return False
        spare = other.terms - self.claim.keys - {rival for key in opposed for rival in RIVALS[key]}
        close = other.keys | other.earlier | passage.context | passage.topic | opposed
        missing = terms - (close if passage.is_field and spare else close | passage.reach)
        tokens = [token for token in clause.tokens if token.key in terms]
        if self.is_relay or not (spare or passage.is_field):
            missing -= self._vocabulary
        if spare and tokens and not tokens[-1].is_name and tokens[-1].key in passage.context - passage.statement.keys:
            return (
                passage.is_field and not missing
            )  # A search for "dam cracks" that finds only the dam shows no cracks.
        if not missing:
            # Words gathered from the neighbours must not outweigh those found here.
            return not spare or 2 * len(terms & (other.keys | passage.context | opposed)) >= len(terms)
        if any(token.is_name for token in tokens if token.key in missing):
            return False
        if self.is_relay and len(terms & other.keys) > 2:
            return 2 * len(missing) < len(terms)
        if tokens[-1].key in missing or (passage.is_field and missing & self._vocabulary):
            return False  # A sentence ends on what is new in it.
        return len(missing) <= len(terms) // (3 if self.is_relay or not spare else 4)

    def _adds_to(self, clause: Clause, passage: Passage, other: Clause) -> bool:
        """Whether the clause brings an outcome, a denial or a code that is not in the passage."""
        for token in clause.tokens:
            if token.key not in clause.terms or token.key in passage.reach or token.key in self.excused:
                continue
            if RIVALS.get(token.key, frozenset()) & other.keys:
                continue
            is_code = token.is_name and not token.key.isalpha()
            if is_code or token.is_negated or (token.key in OUTCOMES and token.key != "pay"):
                return True
        return False

    def _has_references(self, clause: Clause, passage: Passage, other: Clause, *, every: bool = False) -> bool:
        """Whether the dates and numbered names that frame the clause also frame the passage."""
        asserted = [] if every else main_figures(clause)
        for token in clause.figures:
            if any(token is each for each in asserted) or any(gives(found, token) for found in other.figures):
                continue
            unclaimed = [found for found in other.figures if not any(gives(found, each) for each in clause.figures)]
            if any(is_same_kind(found, token) for found in unclaimed):
                return False
            in_sentence = (found for each in passage.statement.clauses for found in each.figures)
            if token.key in passage.context or any(gives(found, token) for found in in_sentence):
                continue
            kind = token.key.partition(" ")[0]
            if any(key.startswith(kind) for key in passage.context) or token.key not in passage.reach:
                return False
        return True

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


def _implied(clause: Clause, token: Token) -> Keys:
    """The terms that a clause's figures make redundant: "cost" beside money, "rose" between two amounts."""
    implied = MEASURE_WORDS.get(token.kind.partition(":")[0], frozenset())
    if token.figure and token.figure.per:
        implied |= RIVALS["daily"] | {"daily"}
    return implied | {"rise", "fall"} if any("from" in each.glue for each in clause.figures) else implied


def _counted(token: Token) -> str:
    noun = token.figure.noun if token.figure else ""
    return term(noun) if noun.endswith(("s", "men", "children", "people", "staff")) else ""


def _is_whole(clause: Clause, token: Token) -> bool:
    pairs = zip(clause.tokens, clause.tokens[1:], strict=False)
    return any(after is token and "of" in token.glue and is_same_kind(before, token) for before, after in pairs)


def _plain(text: str) -> str:
    return text.casefold().strip(" .*_")


def _instead(place: Place | None) -> str:
    return f": it has {quote(place.passage.statement.text)}" if place else ""
