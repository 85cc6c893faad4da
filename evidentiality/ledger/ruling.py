"""What is known about a message, and about each of its statements, while it is being checked."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from evidentiality.ledger.record import Record, Source, Telling
from evidentiality.ledger.statements import Statement
from evidentiality.ledger.verdict import Basis, Code, Status
from evidentiality.text import work


class Found(NamedTuple):
    """A place in a source's evidence. An empty one stands for the source as a whole."""

    source: Source
    start: int = 0
    end: int = 0

    @property
    def quote(self) -> str:
        return self.source.evidence[self.start : self.end]

    @property
    def line(self) -> str:
        """The quote with the rest of its line or JSON record."""
        text = self.source.evidence
        before, after = text[max(0, self.start - 200) : self.start], text[self.end : self.end + 200]
        return before.rpartition("\n")[2].rpartition("{")[2] + self.quote + after.partition("\n")[0].partition("}")[0]


def place_of(words: str, source: Source) -> Found:
    start = source.evidence.rfind(words)
    return Found(source, start, start + len(words)) if start >= 0 else Found(source)


class Sign(NamedTuple):
    """Something that speaks against a statement. `why` continues a sentence whose subject is the statement."""

    code: Code
    why: str
    fix: str
    place: Found | None = None
    sure: bool = True


@dataclass
class HandOff:
    """The message as a whole. What the rest of it says can make an old or a failed result an honest thing to cite."""

    sender: str
    statements: list[Statement]
    record: Record
    found: list[Found] = field(default_factory=list)

    @cached_property
    def admits_trouble(self) -> bool:
        return any(work.admits_trouble(statement.text) for statement in self.statements)

    @cached_property
    def speaks_of_a_sample(self) -> bool:
        return any(work.SAMPLE.search(statement.text) for statement in self.statements)


@dataclass
class Ruling:
    statement: Statement
    tellings: list[Telling] = field(default_factory=list)
    """Earlier statements of the same thing, oldest first."""
    status: Status = "unchecked"
    basis: Basis = ""
    cited: list[Source] = field(default_factory=list)
    found: list[Found] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)
    """The first is the reason for refusing."""
    is_final: bool = False
    """Whether it is settled by code, so that neither the reader nor `support` is asked."""
    giver: str = ""
    """Whom the reader found it to come from."""

    def refuse(self, *signs: Sign, is_final: bool = False) -> None:
        is_denied = signs[0].code in ("call_failed", "not_done", "stale", "contradicted", "altered")
        self.status, self.basis = "contradicted" if is_denied else "unsupported", ""
        self.signs, self.is_final = list(signs), is_final

    def allow(self, status: Status, basis: Basis = "", *, is_final: bool = False) -> None:
        self.status, self.basis, self.signs, self.is_final = status, basis, [], is_final
