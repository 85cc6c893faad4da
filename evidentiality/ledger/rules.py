"""What each claim of a message has earned, given the sources and what was said before."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from evidentiality.ledger import tone
from evidentiality.ledger.authors import authors_in, last_of_chain
from evidentiality.ledger.claims import Claim
from evidentiality.ledger.inquiry import Echo, Inquiry, asserted_figures
from evidentiality.ledger.memory import Memory
from evidentiality.ledger.passages import keys_of
from evidentiality.ledger.sources import Sources
from evidentiality.notation.document import Label, Span
from evidentiality.notation.problems import quote
from evidentiality.reading.credit import Credit

_AN_AGENT = re.compile(r"Agent [A-Z]\w*")
_LISTED_SOURCES = 5
_LONGEST_NOTE = 500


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
        if span and span.label == "g":
            return Ruling(is_guess=True)
        inquiry = Inquiry(claim, self.sources, self.memory, self._names)
        if span is None:
            return self._unlabelled(inquiry)
        return {"m": self._checked, "u": self._given, "d": self._decided}[span.label](inquiry, span)

    def _checked(self, inquiry: Inquiry, span: Span) -> Ruling:
        cited = self.sources.named(span.source[:_LONGEST_NOTE])
        if not cited:
            return self._refuse(inquiry, f"is labelled (m), but {self._unknown(span.source)}")
        if (opinion := self.second_opinions.get(span.start)) is not None:
            objection = "" if opinion else "does not bear it out"
        else:
            objection = inquiry.source_objection(cited)
        if objection:
            return self._refuse(inquiry, f"is labelled (m), but {quote(cited[0].name)} {objection}.")
        if len(cited) > 1:
            cited = [source for source in cited if not inquiry.source_objection([source])] or cited
        for checker in authors_in(self._parties, span.checked_by):
            figures = asserted_figures(inquiry.claim.statements)
            if (
                checker != self.sender
                and inquiry.agent_objection(checker)
                and not all(inquiry.gave(checker, figures) or [False])
            ):
                reason = f"{quote(span.text)} is said to be checked by {checker}, who never said so. Leave that out."
                return Ruling(reason, "m", cited[0].name)
        return Ruling(credit=cited[0].name)

    def _given(self, inquiry: Inquiry, span: Span) -> Ruling:
        note = span.source[:_LONGEST_NOTE]
        authors = authors_in(self._parties, note)
        is_guess = False
        for author in [each for each in authors if each != self.sender] or authors:
            objection = inquiry.agent_objection(author)
            if not objection or (author == self.sender and self._vouches(inquiry, note)):
                continue
            is_allusion = span.unconfirmed and inquiry.alludes_to_guess_of(author)
            if not (is_allusion or inquiry.rewords(author, is_unconfirmed=span.unconfirmed)):
                return self._refuse(inquiry, f"is credited to {author}, who {objection}.")
            is_guess = True
        if inquiry.echoes:
            return self._relayed_guess(inquiry, span, [*authors, *authors_in(self._parties, span.text[:_LONGEST_NOTE])])
        credit = last_of_chain(self._parties, note)
        if authors:
            return Ruling(credit=credit, is_guess=is_guess)
        fault = self._fault_in_outside_credit(inquiry, note, credit)
        return self._refuse(inquiry, fault) if fault else Ruling(credit=credit)

    def _vouches(self, inquiry: Inquiry, note: str) -> bool:
        """Whether a sender who names itself has the claim from somewhere: "Dale, citing the carrier"."""
        return last_of_chain(self._parties, note) != self.sender or inquiry.is_known

    def _relayed_guess(self, inquiry: Inquiry, span: Span, named: list[str]) -> Ruling:
        senders = {echo.guess.entry.sender for echo in inquiry.echoes}
        guessers = [agent for agent in named if agent in senders or inquiry.was_guessed_by(agent)]
        if not guessers or span.checked_by or (set(guessers) == {self.sender} and not span.unconfirmed):
            return self._refuse(inquiry, f"is labelled (u), but {_began(inquiry.echoes)}")
        return Ruling(credit=guessers[-1], is_guess=True)

    def _fault_in_outside_credit(self, inquiry: Inquiry, note: str, credit: str) -> str:
        if cited := self.sources.named(note, in_full=True):
            objection = inquiry.source_objection(cited, is_relay=True)
            return objection and f"is credited to {quote(cited[0].name)}, which {objection}."
        if (agent := _AN_AGENT.match(note)) and self.memory.by_sender.keys() - {self.sender}:
            return f"is credited to {agent[0]}, who has sent no message."
        for entry, _ in inquiry.versions():
            # Whoever brought an outsider's word may bring a newer one.
            if entry.sender != self.sender and (not credit or keys_of(entry.credit) == keys_of(credit)):
                return f"was changed on the way: {entry.sender} said {quote(entry.text)}."
        if not credit and (figure := inquiry.worked_out_figure()):
            return f"is labelled (u), but nobody gave {quote(figure.word)}: it is worked out from other figures."
        return ""

    def _decided(self, inquiry: Inquiry, span: Span) -> Ruling:
        """People decide outside the conversation, often on an agent's proposal. Nobody decides a guess to be true."""
        guesses = [echo for echo in inquiry.echoes if not _is_proposal(echo)]
        if guesses and not span.note:
            return self._refuse(inquiry, f"is labelled (d), but {_began(guesses)}")
        return Ruling(credit=span.source, is_guess=bool(guesses))

    def _unlabelled(self, inquiry: Inquiry) -> Ruling:
        if not inquiry.echoes:
            return self._credited_in_words(inquiry)
        by_clause: dict[int, list[Echo]] = {}
        for echo in inquiry.echoes:
            by_clause.setdefault(id(echo.clause), []).append(echo)
        for echoes in by_clause.values():
            if not self._stays_a_guess(echoes):
                return self._refuse(inquiry, f"has no label, but {_began(echoes)}")
        return Ruling(is_guess=True)

    def _stays_a_guess(self, echoes: list[Echo]) -> bool:
        """Where the label is gone, whether the wording keeps the difference."""
        statement, clause, _ = echoes[0]
        if tone.leaves_open(statement, clause):
            return True
        mentions = self._parties.mentions(statement.text)
        if any(_names_guesser(mention, echo) for mention in mentions for echo in echoes):
            return not tone.calls_certain(statement, clause)
        return not tone.reports_as_so(statement, clause) and all(map(_is_proposal, echoes))

    def _credited_in_words(self, inquiry: Inquiry) -> Ruling:
        """Catch "Ames confirmed 47 tonnes" where Ames gave no such figure."""
        statement = inquiry.claim.statements[0]
        if not statement.figures or statement.keys.isdisjoint(self._names):
            return Ruling()
        credits = [credit for credit in self._parties.credits(statement.text) if credit.party != self.sender]
        if len(credits) != 1 or statement.has_cue("negation") or statement.text.endswith("?"):
            return Ruling()
        author = credits[0].party
        for clause in statement.clauses:
            figures = clause.asserted if clause.start <= credits[0].start < clause.end else ()
            if figures and not any(inquiry.gave(author, figures)):
                return self._refuse(inquiry, f"credits {author}, who did not give {quote(figures[0].word)}.")
        return Ruling(credit=author)

    def _refuse(self, inquiry: Inquiry, fault: str) -> Ruling:
        """Refuse a claim, and turn it down to another agent's word if one said it, or else to the sender's guess."""
        reason = f"{quote(inquiry.claim.text)} {fault}"
        tellings = [echo.guess for echo in inquiry.echoes[:1]] or inquiry.reports()
        for author in dict.fromkeys(said.entry.sender for said in tellings):
            if (
                author != self.sender
                and authors_in(self._parties, author) == (author,)
                and not inquiry.agent_objection(author)
            ):
                note = f"{author}, unconfirmed" if inquiry.echoes else author
                return Ruling(f"{reason} Write it as (u)...(/u: {note}).", "u", note)
        return Ruling(f"{reason} Correct it, or label it (g) if it is your own inference.")

    def _unknown(self, source: str) -> str:
        names = [quote(name) for name in islice(reversed(self.sources.by_name), _LISTED_SOURCES)]
        known = f" Sources include {', '.join(reversed(names))}." if names else ""
        return (f"no source called {quote(source)} was opened." if source else "it names no source.") + known


def _names_guesser(mention: Credit, echo: Echo) -> bool:
    """In "Stock lasts 18 days", Stock is the subject of the guess, even if it is also its author's name."""
    entry, passage = echo.guess
    is_subject = mention.role == "named" and keys_of(entry.sender) <= passage.statement.keys
    return mention.party == entry.sender and not is_subject


def _is_proposal(echo: Echo) -> bool:
    return tone.is_proposal(echo.guess.passage.statement)


def _began(echoes: list[Echo]) -> str:
    first = echoes[0].guess.entry
    return f"it began as a guess by {first.sender} ({quote(first.text)}), and nobody has checked it."
