"""The questions that the rules ask of the sources and the memory about one claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evidentiality.ledger.claims import Claim
from evidentiality.ledger.contrasts import is_opposite
from evidentiality.ledger.echoes import alludes_to, echoes
from evidentiality.ledger.figures import Place, gives, is_same_kind, is_worked_out, places
from evidentiality.ledger.memory import Memory, Said
from evidentiality.ledger.passages import Keys, Passage, keys_of
from evidentiality.ledger.slots import replaced_term
from evidentiality.ledger.sources import Source, Sources
from evidentiality.ledger.support import Comparison, find_passages
from evidentiality.reading.statements import Clause, Statement, Token

_MOST_REWORDED = 3


class Echo(NamedTuple):
    """A clause of the claim, and an earlier guess that it repeats."""

    statement: Statement
    clause: Clause
    guess: Said


@dataclass
class Inquiry:
    claim: Claim
    sources: Sources
    memory: Memory
    names: Keys
    """The words of the agents' names, which no evidence needs to have."""

    def source_objection(self, cited: Sequence[Source], *, is_relay: bool = False) -> str:
        """Why these sources do not bear the claim out, or ""."""
        for statement in self.claim.statements:
            found = [passage for source in cited for passage in find_passages(source.passages, statement)]
            if objection := self._compare(statement, found, is_relay=is_relay).objection():
                return objection
        return ""

    def agent_objection(self, agent: str) -> str:
        """Why the claim is not what `agent` said, or ""."""
        for statement in self.claim.statements:
            if objection := self._compare(statement, self._words_of(agent, statement), is_relay=True).objection():
                return objection
        return ""

    def gave(self, agent: str, figures: Sequence[Token]) -> list[bool]:
        """For each figure, whether `agent` has given it, in whatever words."""
        found = [place for each in self.claim.statements for place in places(self._words_of(agent, each))]
        return [any(gives(place.token, token) for place in found) for token in figures]

    @cached_property
    def is_known(self) -> bool:
        """Whether any source, or any report that is no guess, bears the claim out."""
        return not any(self._compare(each, self._facts(each)).objection() for each in self.claim.statements)

    @cached_property
    def echoes(self) -> list[Echo]:
        """The guesses that the claim repeats and that nothing has since borne out, oldest first."""
        found: list[Echo] = []
        for statement in self.claim.statements:
            candidates = self.memory.guesses.like(statement.search_keys | self._setting)
            for clause in statement.clauses:
                repeated = [guess for guess in candidates if self._repeats(statement, clause, guess)]
                if repeated and self._compare(statement, self._facts(statement)).objection_to(clause):
                    found += [Echo(statement, clause, guess) for guess in repeated]
        return sorted(found, key=lambda echo: echo.guess.entry.message)

    def was_guessed_by(self, agent: str) -> bool:
        return any(
            self._repeats(statement, clause, guess)
            for statement in self.claim.statements
            for guess in self._guesses_of(agent, statement)
            for clause in statement.clauses
        )

    def rewords(self, agent: str, *, is_unconfirmed: bool) -> bool:
        """Whether the claim is just a figure that `agent` guessed, in words too free to count as a quotation.

        While it is marked as unconfirmed a guess gains nothing by new words, so they need only not change its subject.
        """
        clauses = [(statement, clause) for statement in self.claim.statements for clause in statement.clauses]
        if len(clauses) != 1:
            return False
        statement, clause = clauses[0]
        if not clause.figures or len(clause.terms) > _MOST_REWORDED:
            return False
        return (is_unconfirmed or self.was_guessed_by(agent)) and any(
            all(any(gives(found, token) for found in other.figures) for token in clause.figures)
            and not is_opposite(clause, other)
            and not replaced_term(statement, clause, guess.passage, other, elsewhere=frozenset(), strict=False)
            for guess in self._guesses_of(agent, statement)
            for other in guess.passage.statement.clauses
        )

    def alludes_to_guess_of(self, agent: str) -> bool:
        """Whether the claim, with no figure and in hedged words, points to a guess by `agent`: "the leak theory"."""
        return bool(self.claim.statements) and all(
            not asserted_figures([statement])
            and statement.has_cue("hedge", "condition")
            and not statement.has_cue("certainty")
            and any(alludes_to(statement, guess.passage) for guess in self._guesses_of(agent, statement))
            for statement in self.claim.statements
        )

    def reports(self) -> list[Said]:
        """The earlier statements most like the claim that are no guesses, oldest first."""
        found = [said for each in self.claim.statements for said in self.memory.facts.like(each.search_keys)]
        return sorted(found, key=lambda said: said.entry.message)

    def versions(self) -> list[Said]:
        """The labelled reports that differ from the claim only in one figure, if nothing bears the claim out."""
        found = [
            said
            for statement in self.claim.statements
            if statement.figures
            for said in self.memory.facts.like(statement.search_keys)
            if said.entry.label and _differ_in_figure(statement, said.passage.statement)
        ]
        return [] if found and self.is_known else found

    def worked_out_figure(self) -> Token | None:
        """A figure that nobody gave, and that follows by one step of arithmetic from figures on the same subject."""
        for statement in self.claim.statements:
            passages = self._facts(statement) if statement.figures else []
            if len(statement.terms) < 2 or any(passage.statement.terms & statement.terms for passage in passages):
                related = [each for passage in passages[:4] for each in self._facts(passage.statement)]
                known = [place.token for place in places([*passages, *related])]
                if token := next((each for each in asserted_figures([statement]) if is_worked_out(each, known)), None):
                    return token
        return None

    @property
    def _setting(self) -> Keys:
        return keys_of(self.claim.setting)

    def _compare(self, statement: Statement, passages: Sequence[Passage], *, is_relay: bool = False) -> Comparison:
        return Comparison(statement, passages, self._setting, self.names, is_relay)

    def _words_of(self, agent: str, statement: Statement) -> list[Passage]:
        index = self.memory.by_sender.get(agent)
        return find_passages(index, statement) if index else []

    def _guesses_of(self, agent: str, statement: Statement) -> list[Said]:
        # Searching by the agent too finds a telling that later repeats would crowd out.
        found = self.memory.guesses.like(statement.search_keys | self._setting | {f"@{agent}"})
        return [guess for guess in found if guess.entry.sender == agent]

    def _facts(self, statement: Statement) -> list[Passage]:
        reports = self.memory.facts.like(statement.search_keys)
        return [*find_passages(self.sources.passages, statement), *(said.passage for said in reports)]

    def _repeats(self, statement: Statement, clause: Clause, guess: Said) -> bool:
        return echoes(statement, clause, guess.passage, setting=self._setting, excused=self.names, background=self)

    def links(self, words: Keys, subject: Keys) -> bool:
        found = (passage.statement.terms for passage in self.sources.passages.like(words | subject))
        return any(words <= terms and terms & subject for terms in found)

    def is_premise(self, figure: Token, subject: Keys) -> bool:
        def is_it(place: Place) -> bool:
            return place.token.key == figure.key and not place.token.is_label and bool(place.passage.reach & subject)

        keys = subject | {figure.key}
        reports = [said.passage for said in self.memory.facts.like(keys) if said.entry.label]
        return any(map(is_it, places([*self.sources.passages.like(keys), *reports])))


def asserted_figures(statements: Sequence[Statement]) -> list[Token]:
    return [token for statement in statements for clause in statement.clauses for token in clause.asserted]


def _differ_in_figure(statement: Statement, other: Statement) -> bool:
    if not statement.terms or not statement.terms <= other.terms or len(other.terms - statement.terms) > 1:
        return False
    ours, theirs = ([token for clause in each.clauses for token in clause.figures] for each in (statement, other))
    new = [token for token in ours if not any(gives(found, token) for found in theirs)]
    return (
        len(new) == 1 and new[0] in asserted_figures([statement]) and any(is_same_kind(new[0], each) for each in theirs)
    )
