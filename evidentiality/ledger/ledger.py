"""The Ledger: register what tools return, check each hand-off, and remember who said what."""

import functools
import inspect
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Any, Self, TypeVar, cast, overload

from evidentiality.ledger import state
from evidentiality.ledger.claims import Claim, find_claims
from evidentiality.ledger.memory import Entry, Memory
from evidentiality.ledger.passages import read_passages
from evidentiality.ledger.repair import repair
from evidentiality.ledger.rules import Judge, Ruling
from evidentiality.ledger.sources import Content, Sources, as_text, subject_of
from evidentiality.ledger.trace import Trace, follow
from evidentiality.ledger.verdict import LedgerVerdict
from evidentiality.notation.document import Document
from evidentiality.notation.parser import parse
from evidentiality.notation.problems import as_reason
from evidentiality.notation.render import strip
from evidentiality.notation.syntax import require_text
from evidentiality.reading.statements import read_statement

Support = Callable[[str, str], bool | None]
Tool = TypeVar("Tool", bound=Callable[..., Any])

_REPAIR_PASSES = 3


class Ledger:
    """Checks the labels of each hand-off against what tools returned and what was said before.

    One ledger serves one conversation, and is safe to share between threads and tasks.

    Args:
        support: replaces the built-in test of whether a source bears out an `(m)`. It is called with the claim and
            the source's text, and returns True or False, or None to leave that claim to the built-in test.
    """

    def __init__(self, *, support: Support | None = None) -> None:
        if support is not None and (not callable(support) or inspect.iscoroutinefunction(support)):
            raise TypeError("support must be a plain function (claim, source_text) -> bool, not an async one.")
        self._support = support
        self._sources = Sources()
        self._memory = Memory()
        self._lock = threading.Lock()

    def add_source(self, name: str, content: object, *, about: str = "") -> None:
        """Register what a tool really returned. Using a name again adds to that source.

        `content` is text, bytes, or data such as a dict or a dataclass. `about` says what was asked for, such as a
        city or a file name, where the content does not: it can supply a claim's subject but never its measures.
        """
        _require_name(name, "A source's name")
        _require_content(content)
        text = as_text(content)
        require_text(text)
        require_text(about)
        passages = read_passages(text, name=name, about=about)
        with self._lock:
            self._sources.add(name, Content(text, about), passages)

    @overload
    def tool(self, function: Tool, /, *, name: str | None = None) -> Tool: ...
    @overload
    def tool(self, /, *, name: str | None = None) -> Callable[[Tool], Tool]: ...
    def tool(self, function: Tool | None = None, /, *, name: str | None = None) -> Tool | Callable[[Tool], Tool]:
        """Decorate a function, plain or async, so that each result is registered under `name` or the function's own."""
        if function is None:
            return functools.partial(self.tool, name=name)
        if not callable(function):
            raise TypeError(f"Ledger.tool decorates a function. To name the source, write tool(name={function!r}).")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator has no one result to register. Call add_source with what it yields.")
        source = name or getattr(function, "__name__", type(function).__name__)

        def register(result: object, arguments: Sequence[object]) -> object:
            self.add_source(source, as_text(result), about=subject_of(arguments))
            return result

        async def register_later(pending: Any, arguments: Sequence[object]) -> object:
            return register(await pending, arguments)

        @functools.wraps(function)
        async def async_tool(*args: object, **kwargs: object) -> object:
            return await register_later(function(*args, **kwargs), [*args, *kwargs.values()])

        @functools.wraps(function)
        def plain_tool(*args: object, **kwargs: object) -> object:
            result = function(*args, **kwargs)
            finish = register_later if inspect.isawaitable(result) else register
            return finish(result, [*args, *kwargs.values()])

        return cast(Tool, async_tool if inspect.iscoroutinefunction(function) else plain_tool)

    def check(self, text: str, sender: str, *, remember: bool = True) -> LedgerVerdict:
        """Judge one message. The caller decides what to do with the verdict.

        An allowed message is remembered. Of a refused one, only the sender's name and the `(g)` claims are. With
        `remember=False`, nothing is.
        """
        _require_name(sender, "sender")
        document = parse(text)
        rulings = self._rule(document, sender, remember=remember)
        reasons = _reasons(document, rulings)
        # Mending one tag can pair up others anew, so the repair is checked in its turn.
        for _ in range(_REPAIR_PASSES):
            if not _reasons(document, rulings):
                break
            document = parse(repair(document, rulings))
            rulings = self._rule(document, sender, remember=False)
        return LedgerVerdict(not reasons, reasons, document.text)

    def trace(self, claim: str) -> Trace | None:
        """Follow a claim, in any wording close to its own, through the messages. None if nobody has made it."""
        statement = read_statement(strip(claim))
        with self._lock:
            history, agents = list(self._memory.said), frozenset(self._memory.by_sender)
        return follow(statement, history, agents)

    def to_json(self) -> str:
        """The sources and the memory, for `from_json`."""
        with self._lock:
            sources = self._sources.by_name.values()
            saved = [state.SavedSource(source.name, *content) for source in sources for content in source.contents]
            snapshot = state.State(saved, list(self._memory.by_sender), [said.entry for said in self._memory.said])
        return state.dump(snapshot)

    @classmethod
    def from_json(cls, text: str | bytes, *, support: Support | None = None) -> Self:
        """Restore a ledger. Raises ValueError if `text` is damaged or of a newer format."""
        saved = state.load(text)
        ledger = cls(support=support)
        for name, content, about in saved.sources:
            ledger.add_source(name, content, about=about)
        for sender in saved.senders:
            ledger._memory.meet(sender)
        for entry in saved.claims:
            ledger._memory.add(entry, read_statement(entry.text))
        return ledger

    def _rule(self, document: Document, sender: str, *, remember: bool) -> list[tuple[Claim, Ruling]]:
        claims = find_claims(document)
        opinions = self._second_opinions(claims)
        with self._lock:
            judge = Judge(self._sources, self._memory, sender, opinions)
            rulings = [(claim, judge.rule(claim)) for claim in claims]
            if remember:
                self._remember(sender, rulings, is_allowed=not _reasons(document, rulings))
        return rulings

    def _second_opinions(self, claims: list[Claim]) -> dict[int, bool]:
        """Ask the application's checker, which may be slow, without holding the lock."""
        if self._support is None:
            return {}
        opinions = {}
        for claim in claims:
            if claim.span and claim.span.label == "m" and claim.statements:
                with self._lock:
                    evidence = "\n\n".join(source.text for source in self._sources.named(claim.span.source))
                if evidence and (answer := self._support(claim.text, evidence)) is not None:
                    if inspect.isawaitable(answer) or isinstance(answer, str):
                        raise TypeError(f"support must return True, False or None, not {type(answer).__name__}.")
                    opinions[claim.start] = bool(answer)
        return opinions

    def _remember(self, sender: str, rulings: list[tuple[Claim, Ruling]], *, is_allowed: bool) -> None:
        self._memory.meet(sender)
        message = self._memory.next_message
        for claim, ruling in rulings:
            label = claim.span.label if claim.span else ""
            for statement in claim.statements if is_allowed or label == "g" else ():
                entry = Entry(message, sender, label, statement.text, claim.setting, ruling.credit, ruling.is_guess)
                self._memory.add(entry, statement)


def _reasons(document: Document, rulings: list[tuple[Claim, Ruling]]) -> tuple[str, ...]:
    # A (g) with no closing tag is still a guess, and passes nothing off.
    harmless = {span.start for span in document.spans if span.label == "g" and span.end == span.body_end}
    problems = [each for each in document.problems if not (each.code == "unclosed" and each.start in harmless)]
    return tuple(dict.fromkeys([*map(as_reason, problems), *(ruling.reason for _, ruling in rulings if ruling.reason)]))


def _require_name(name: object, what: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"{what} must be a str, not {type(name).__name__}.")
    if not name.strip():
        raise ValueError(f"{what} must not be empty.")


def _require_content(content: object) -> None:
    """These would be registered as their `repr`, and every true claim that cites them would be refused."""
    if isinstance(content, os.PathLike):
        raise TypeError("add_source takes a file's content, not its path. Pass path.read_text().")
    if isinstance(content, Iterator | AsyncIterator | Awaitable):
        raise TypeError(f"add_source takes a finished result, not a {type(content).__name__}. Read or await it first.")
