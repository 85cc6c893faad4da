"""Follow one claim through the messages."""

import re
from dataclasses import dataclass

from evidentiality.ledger.citing import cited_sources, named_senders
from evidentiality.ledger.record import Record, Telling
from evidentiality.ledger.statements import Statement
from evidentiality.text import work
from evidentiality.text.figures import Figure, is_rounding
from evidentiality.text.words import content_words, coverage

_CHAIN = re.compile(r"\b(?:citing|quoting|relaying|according to|per|from)\b", re.IGNORECASE)
_GO_BETWEEN = re.compile(r"\b(?:via|through|relayed by|passed on by|to)\b.*", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Hop:
    """One telling of a claim."""

    sender: str
    label: str
    """"u", "m", "g" or "d", or "" for none."""
    text: str
    origin: str
    """Where this telling has it from, at the end of the chain: a source, an outsider or an agent."""
    record: str
    """The id of its message."""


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


def tellings_of(statement: Statement, record: Record, limit: int = 5) -> list[Telling]:
    """The earlier statements that say the same, in words close enough for code to be sure of. Oldest first."""
    return [told for told in record.tellings(statement.handles, limit) if _restates(statement, told.statement)]


def shared_figures(statement: Statement, earlier: Statement) -> list[Figure]:
    """The figures that both give, leaving out those so common that they say nothing."""
    return [
        figure
        for figure in statement.figures
        if (figure.dimension != "count" or figure.value > 10) and figure.dimension != "weekday"
        if any(is_rounding(figure, other) or is_rounding(other, figure) for other in earlier.figures)
    ]


def follow(tellings: list[Telling], record: Record) -> Trace | None:
    hops: list[Hop] = []
    for index, told in enumerate(tellings):
        hop = Hop(
            sender=told.message.name,
            label=told.statement.label,
            text=told.statement.text,
            origin=_origin(told, hops, record),
            record=told.message.entry["id"],
        )
        if not index or told.message is not tellings[index - 1].message or hop.origin != hops[-1].origin:
            hops.append(hop)
    return Trace(tuple(hops)) if hops else None


def _restates(statement: Statement, earlier: Statement) -> bool:
    shared = statement.keys & earlier.keys
    if not shared and len(statement.keys) > 3:
        return False
    ours, theirs = coverage(shared, statement.keys), coverage(shared, earlier.keys)
    figures = shared_figures(statement, earlier)
    same_figures = (is_rounding(figure, other) for figure in statement.figures for other in earlier.figures)
    if figures:  # A short statement of an unusual measure is the same claim in any words.
        is_unusual = figures[0].dimension.startswith("money") or len(str(figures[0].amount).strip("0")) > 2
        is_bare = (
            len(statement.keys) <= (3 if is_unusual else 0) and len(statement.figures) == 1 and bool(figures[0].unit)
        )
        is_alike = is_bare or (bool(shared) and max(ours, theirs) > 0.3)
    else:
        is_alike = min(ours, theirs) >= 0.6 or (len(shared) > 2 and ours >= 0.3 and (theirs >= 0.6 or ours >= 0.75))
        is_alike = is_alike and (not (statement.figures and earlier.figures) or any(same_figures))
    denied = shared | {figure.text.split()[0].partition(".")[0] for figure in figures}
    return is_alike and work.denies(statement.text, denied) == work.denies(earlier.text, denied)


def _origin(told: Telling, earlier: list[Hop], record: Record) -> str:
    note = told.statement.source
    if told.statement.label == "m":
        return next((source.name for source in cited_sources(note, record, has_quotes=False)), note)
    credit = _GO_BETWEEN.sub("", _CHAIN.split(note)[-1]).strip(" ,;")
    if senders := named_senders(credit, record.by_sender, in_note=True):
        return next((hop.origin for hop in earlier if hop.sender == senders[0]), senders[0])
    if not credit:
        return earlier[0].origin if earlier else told.message.name
    named = content_words(credit)
    for origin in dict.fromkeys(hop.origin for hop in earlier):
        known = content_words(origin)
        if named and known and (named <= known or known <= named) and _digits(origin) == _digits(credit):
            return origin  # "Mr Lee" and "Lee, the night porter" are one witness.
    return credit


def _digits(name: str) -> list[str]:
    return [word for word in name.split() if word.isdigit() or len(word) == 1]
