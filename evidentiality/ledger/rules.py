"""What each claim of a message has earned, given the sources and what was said before."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evidentiality.document import Label, Span
from evidentiality.ledger.claims import Claim
from evidentiality.ledger.echoes import echoes
from evidentiality.ledger.figures import gives, is_same_kind, is_worked_out, main_figures, places
from evidentiality.ledger.memory import Memory, Said
from evidentiality.ledger.passages import Keys, Passage, keys_of
from evidentiality.ledger.sources import Source, Sources
from evidentiality.ledger.support import Comparison, find_passages, search_keys
from evidentiality.ledger.wording import quote
from evidentiality.reading.stance import stance
from evidentiality.reading.statements import Statement, Token

_CHAIN = re.compile(r"\b(?:citing|quoting|relaying|according to|per|from|who heard it from)\b", re.IGNORECASE)
_GO_BETWEEN = re.compile(r",? *\b(?:via|through|relayed by|passed on by|as told to|to)\b.*", re.IGNORECASE)
_NOT_AN_AUTHOR = re.compile(r"\b(?:to|for|with|of|at|asked by) (?:the |agent )?\Z", re.IGNORECASE)
# "We should call them" proposes, while "it should take a week" predicts.
_PROPOSAL = re.compile(
    r"\b(?:should(?! (?:take|last|cost|cover|have|arrive|hold|reach|be (?!\w+ed\b)))|ought|recommend|propose|advise"
    r"|let's|(?:I|I'd|I would) suggest|(?:we|you) (?:could|must|need to))\b",
    re.IGNORECASE,
)
_COPULA = re.compile(r"\b(?:is|are|was|were)\b")
_LISTED_SOURCES = 5


class Ruling(NamedTuple):
    """The outcome for one claim. With a `reason` it is refused, and `label` and `note` are what it has earned."""

    reason: str = ""
    label: Label = "g"
    note: str = ""
    credit: str = ""
    is_guess: bool = False


@dataclass
class Judge:
    """Rules on the claims of one message. It changes nothing."""

    sources: Sources
    memory: Memory
    sender: str
    second_opinions: Mapping[int, bool]
    """The answers of the application's own checker, by where the claim starts."""

    def __post_init__(self) -> None:
        is_known = self.sender in self.memory.by_sender
        self._parties = self.memory.parties if is_known else self.memory.parties_with(self.sender)
        self._names = self.memory.name_keys if is_known else self.memory.name_keys | keys_of(self.sender)

    def rule(self, claim: Claim) -> Ruling:
        span = claim.span
        if span is None:
            return self._unlabelled(claim)
        if span.label == "g" or not claim.statements:
            return Ruling(is_guess=True)
        if span.label == "m":
            return self._checked(claim, span)
        return self._given(claim, span) if span.label == "u" else self._decided(claim, span)

    def _checked(self, claim: Claim, span: Span) -> Ruling:
        cited = self.sources.named(span.source)
        if not cited:
            return self._refuse(claim, f"is labelled (m), but {self._unknown(span.source)}")
        if (opinion := self.second_opinions.get(claim.start)) is not None:
            objection = "" if opinion else "does not bear it out"
        else:
            objection = self._source_objection(claim, cited)
        if objection:
            return self._refuse(claim, f"is labelled (m), but {quote(cited[0].name)} {objection}.")
        if len(cited) > 1:
            cited = [source for source in cited if not self._source_objection(claim, [source])] or cited
        for checker in self._authors(span.checked_by):
            if (
                checker != self.sender
                and not self._gave_figures(claim, checker)
                and self._agent_objection(claim, checker)
            ):
                reason = f"{quote(claim.text)} is said to be checked by {checker}, who never said so. Leave that out."
                return Ruling(reason, "m", cited[0].name)
        return Ruling(credit=cited[0].name)

    def _given(self, claim: Claim, span: Span) -> Ruling:
        authors = self._authors(span.source)
        if authors != [self.sender]:
            authors = [author for author in authors if author != self.sender]
        for author in authors:
            if objection := self._agent_objection(claim, author):
                if author == self.sender and self._is_known(claim):
                    continue
                return self._refuse(
                    claim, f"is credited to {author}, who {objection.replace('does not', 'did not', 1)}."
                )
        guesses = self._guesses(claim)
        if guesses:
            named = {*authors, *self._authors(claim.text)}
            guessers = [guess.entry.sender for guess in guesses if guess.entry.sender in named]
            guessers += [author for author in named if self._guessed(claim, author)]
            if not guessers or span.checked_by or (set(guessers) == {self.sender} and not span.unconfirmed):
                return self._refuse(claim, f"is labelled (u), but {_began(guesses)}")
            return Ruling(credit=guessers[0], is_guess=True)
        credit = self._last_of_chain(span.source)
        if authors:
            return Ruling(credit=credit)
        if cited := self.sources.named(span.source, in_full=True):
            if objection := self._source_objection(claim, cited, is_relay=True):
                return self._refuse(claim, f"is credited to {quote(cited[0].name)}, which {objection}.")
        elif original := self._changed_from(claim, credit):
            return self._refuse(
                claim, f"was changed on the way: {original.entry.sender} said {quote(original.entry.text)}."
            )
        elif not credit and (figure := self._worked_out(claim)):
            return self._refuse(
                claim, f"is labelled (u), but nobody gave {quote(figure.word)}: it is a sum of other figures."
            )
        return Ruling(credit=credit)

    def _worked_out(self, claim: Claim) -> Token | None:
        """A figure that nobody gave, and that follows by one step of arithmetic from figures on the same subject."""
        for statement in claim.statements:
            passages = self._facts(statement) if statement.figures else []
            if any(passage.statement.terms & statement.terms for passage in passages):
                related = [each for passage in passages for each in self._facts(passage.statement)]
                known = [place.token for place in places([*passages, *related])]
                for token in (token for clause in statement.clauses for token in main_figures(clause)):
                    if is_worked_out(token, known):
                        return token
        return None

    def _decided(self, claim: Claim, span: Span) -> Ruling:
        """People decide outside the conversation, often on an agent's proposal. Nobody decides a guess to be true."""
        guesses = [guess for guess in self._guesses(claim) if not _PROPOSAL.search(guess.entry.text)]
        if guesses and not span.note:
            return self._refuse(claim, f"is labelled (d), but {_began(guesses)}")
        return Ruling(credit=span.source, is_guess=bool(guesses))

    def _unlabelled(self, claim: Claim) -> Ruling:
        if guesses := self._guesses(claim):
            held = stance(claim.text)
            named = self._parties.named(claim.text)
            keeps_author = any(guess.entry.sender in named for guess in guesses) and not held.certain
            is_stated = held.done or held.certain or (_COPULA.search(claim.text) and not held.planned)
            stays_a_plan = not is_stated and all(_PROPOSAL.search(guess.entry.text) for guess in guesses)
            gives_grounds = claim.text.lower().startswith("based on:")  # The notation's way to say what a (g) rests on.
            if held.tentative or keeps_author or stays_a_plan or gives_grounds:
                return Ruling(is_guess=True)
            return self._refuse(claim, f"has no label, but {_began(guesses)}")
        return self._credited_in_words(claim)

    def _credited_in_words(self, claim: Claim) -> Ruling:
        """Catch "Ames confirmed 47 tonnes" where Ames gave no such figure."""
        statement = claim.statements[0]
        if not statement.figures or statement.keys.isdisjoint(self._names):
            return Ruling()
        credits = [credit for credit in self._parties.credits(claim.text) if credit.party != self.sender]
        if len(credits) != 1 or stance(claim.text).negated or claim.text.endswith("?"):
            return Ruling()
        author = credits[0].party
        theirs = list(places(find_passages(self.memory.by_sender[author], statement)))
        for clause in statement.clauses:
            figures = main_figures(clause) if clause.start <= credits[0].start < clause.end else []
            if figures and not any(gives(place.token, token) for token in figures for place in theirs):
                return self._refuse(claim, f"credits {author}, who did not give {quote(figures[0].word)}.")
        return Ruling(credit=author)

    def _refuse(self, claim: Claim, fault: str) -> Ruling:
        """Refuse a claim, and turn it down to a named agent's word if one said it, or else to the sender's guess."""
        guesses = self._guesses(claim)
        tellings = guesses or [
            said for statement in claim.statements for said in self.memory.facts.like(search_keys(statement))
        ]
        for author in dict.fromkeys(
            said.entry.sender for said in sorted(tellings, key=lambda said: said.entry.message)
        ):
            if author != self.sender and not self._agent_objection(claim, author):
                note = f"{author}, unconfirmed" if guesses else author
                return Ruling(f"{quote(claim.text)} {fault} Write it as (u)...(/u: {note}).", "u", note)
            if guesses:
                break
        return Ruling(f"{quote(claim.text)} {fault} Correct it, or label it (g) if it is your own inference.")

    def _unknown(self, source: str) -> str:
        names = list(self.sources.by_name)[-_LISTED_SOURCES:]
        known = f" Sources include {', '.join(map(quote, names))}." if names else ""
        return (f"no source called {quote(source)} was opened." if source else "it names no source.") + known

    def _authors(self, note: str) -> list[str]:
        mentions = self._parties.mentions(note) if note else []
        return list(
            dict.fromkeys(each.party for each in mentions if not _NOT_AN_AUTHOR.search(note[: each.start][-20:]))
        )

    def _last_of_chain(self, note: str) -> str:
        last = _CHAIN.split(_GO_BETWEEN.sub("", note))[-1].strip(" ,;")
        return next(iter(self._authors(last)), last)

    def _compare(
        self, claim: Claim, statement: Statement, passages: Sequence[Passage], *, is_relay: bool
    ) -> Comparison:
        return Comparison(statement, passages, keys_of(claim.setting), self._names, is_relay)

    def _source_objection(self, claim: Claim, cited: list[Source], *, is_relay: bool = False) -> str:
        for statement in claim.statements:
            found = [passage for source in cited for passage in find_passages(source.passages, statement)]
            if objection := self._compare(claim, statement, found, is_relay=is_relay).objection():
                return objection
        return ""

    def _agent_objection(self, claim: Claim, agent: str) -> str:
        index = self.memory.by_sender.get(agent)
        for statement in claim.statements:
            found = find_passages(index, statement) if index else []
            if objection := self._compare(claim, statement, found, is_relay=True).objection():
                return objection.replace("says", "said", 1).replace("gives", "gave", 1).replace(": it has", ", but")
        return ""

    def _gave_figures(self, claim: Claim, agent: str) -> bool:
        ours = [token for each in claim.statements for clause in each.clauses for token in main_figures(clause)]
        found = [passage for each in claim.statements for passage in find_passages(self.memory.by_sender[agent], each)]
        return bool(ours) and all(any(gives(place.token, token) for place in places(found)) for token in ours)

    def _facts(self, statement: Statement) -> list[Passage]:
        said = self.memory.facts.like(search_keys(statement))
        return [*find_passages(self.sources.passages, statement), *(passage for _, passage in said)]

    def _is_known(self, claim: Claim) -> bool:
        return not any(
            self._compare(claim, each, self._facts(each), is_relay=False).objection() for each in claim.statements
        )

    def _guesses(self, claim: Claim) -> list[Said]:
        """The earlier guesses that a claim repeats, oldest first, unless a source or a report has since borne it out."""
        found: list[Said] = []
        setting = keys_of(claim.setting)
        for statement in claim.statements:
            candidates = self.memory.guesses.like(search_keys(statement) | setting)
            for clause in statement.clauses:
                repeated = [
                    guess
                    for guess in candidates
                    if echoes(
                        statement,
                        clause,
                        guess.passage,
                        setting=setting,
                        excused=self._names,
                        is_premise=self._is_premise,
                    )
                ]
                if repeated and self._compare(claim, statement, self._facts(statement), is_relay=False).objection_to(
                    clause
                ):
                    found += repeated
        return sorted(found, key=lambda guess: guess.entry.message)

    def _guessed(self, claim: Claim, agent: str) -> bool:
        """Whether `agent` is among the guessers, in case later repeats have crowded that telling out."""
        keys = frozenset().union(*map(search_keys, claim.statements), [f"@{agent}"])
        return any(
            entry.sender == agent
            and echoes(statement, clause, passage, setting=keys_of(claim.setting), excused=self._names)
            for entry, passage in self.memory.guesses.like(keys)
            for statement in claim.statements
            for clause in statement.clauses
        )

    def _is_premise(self, figure: Token, subject: Keys) -> bool:
        keys = subject | {figure.key}
        known = [
            *self.sources.passages.like(keys),
            *(said.passage for said in self.memory.facts.like(keys) if said.entry.label),
        ]
        return any(place.token.key == figure.key and place.passage.reach & subject for place in places(known))

    def _changed_from(self, claim: Claim, credit: str) -> Said | None:
        """Another agent's telling, from the same outsider or from nobody named, that differs only in its figure."""
        if not any(statement.figures for statement in claim.statements) or self._is_known(claim):
            return None
        for statement in claim.statements:
            for said in self.memory.facts.like(search_keys(statement)):
                entry, other = said.entry, said.passage.statement
                is_same_origin = not credit or (bool(entry.credit) and keys_of(entry.credit) == keys_of(credit))
                if (
                    entry.label
                    and entry.sender != self.sender
                    and is_same_origin
                    and _differ_in_figure(statement, other)
                ):
                    return said
        return None


def _differ_in_figure(statement: Statement, other: Statement) -> bool:
    if not statement.terms or not statement.terms <= other.terms or len(other.terms - statement.terms) > 1:
        return False
    ours, theirs = ([token for clause in each.clauses for token in clause.figures] for each in (statement, other))
    new = [token for token in ours if not any(gives(found, token) for found in theirs)]
    asserted = [token for clause in statement.clauses for token in main_figures(clause)]
    return len(new) == 1 and new[0] in asserted and any(is_same_kind(new[0], found) for found in theirs)


def _began(guesses: list[Said]) -> str:
    first = guesses[0].entry
    return f"it began as a guess by {first.sender} ({quote(first.text)}), and nobody has checked it."
