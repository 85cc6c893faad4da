"""Follow one claim through the messages."""

from collections.abc import Iterable
from dataclasses import dataclass

from evidentiality.ledger.echoes import echoes
from evidentiality.ledger.memory import Said
from evidentiality.reading.likeness import content_words
from evidentiality.reading.statements import Statement


@dataclass(frozen=True, slots=True, kw_only=True)
class Hop:
    """One telling of a claim."""

    sender: str
    label: str
    """"u", "m", "g" or "d", or "" for none."""
    text: str
    origin: str
    """Where this telling has it from, at the end of the chain: a source, an outsider or an agent."""


@dataclass(frozen=True, slots=True)
class Trace:
    """The tellings of a claim, oldest first."""

    hops: tuple[Hop, ...]

    @property
    def origin(self) -> str:
        """The agent who first said it."""
        return self.hops[0].sender

    @property
    def label(self) -> str:
        """The label under which it was first said."""
        return self.hops[0].label

    @property
    def path(self) -> tuple[str, ...]:
        """The senders through whom it passed, in order."""
        return tuple(hop.sender for hop in self.hops)

    @property
    def origins(self) -> tuple[str, ...]:
        """The independent sources, witnesses and guessers behind it. Repeats add none."""
        return tuple(dict.fromkeys(hop.origin for hop in self.hops))


def follow(claim: Statement, history: Iterable[Said], agents: frozenset[str]) -> Trace | None:
    hops: list[Hop] = []
    last_message = 0
    for entry, passage in history:
        if claim.keys.isdisjoint(passage.reach) and not (claim.figures and passage.statement.figures):
            continue
        is_verbatim = bool(claim.keys) and claim.text == entry.text
        if is_verbatim or any(echoes(claim, clause, passage) for clause in claim.clauses):
            hop = Hop(
                sender=entry.sender,
                label=entry.label,
                text=entry.text,
                origin=_origin(entry.sender, entry.label, entry.credit, hops, agents),
            )
            if entry.message != last_message or hop.origin != hops[-1].origin:
                hops.append(hop)
            last_message = entry.message
    return Trace(tuple(hops)) if hops else None


def _origin(sender: str, label: str, credit: str, earlier: list[Hop], agents: frozenset[str]) -> str:
    if label == "m":
        return credit
    if credit in agents:
        return next((hop.origin for hop in earlier if hop.sender == credit), credit)
    if not credit:
        return earlier[0].origin if earlier else sender
    named = content_words(credit)
    for origin in dict.fromkeys(hop.origin for hop in earlier):
        known = content_words(origin)
        if named and known and (named <= known or known <= named) and _digits(origin) == _digits(credit):
            return origin  # "Mr Lee" and "Lee, the night porter" are one witness.
    return credit


def _digits(name: str) -> list[str]:
    return [word for word in name.split() if word.isdigit() or len(word) == 1]
