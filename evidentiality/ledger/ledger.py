"""The Ledger: record what tools return, check each hand-off against it, and remember who said what."""

import functools
import inspect
import os
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from typing import Any, Literal, Self, TypeVar, cast, overload

from evidentiality.ledger import state
from evidentiality.ledger.actions import as_message
from evidentiality.ledger.calling import Reader, ask, ask_async, recording
from evidentiality.ledger.inquiry import Inquiry, Support
from evidentiality.ledger.record import Entry, Record
from evidentiality.ledger.results import as_data, as_text, read_result
from evidentiality.ledger.statements import Statement
from evidentiality.ledger.trace import Trace, follow, tellings_of
from evidentiality.ledger.verdict import LedgerVerdict
from evidentiality.notation.render import strip
from evidentiality.notation.syntax import require_text

Tool = TypeVar("Tool", bound=Callable[..., Any])
Remember = bool | Literal["always"]


class Ledger:
    """Checks each hand-off against what tools returned and what was said before.

    One ledger serves one conversation, and is safe to share between threads and tasks.

    Args:
        reader: your own model, as a plain or async function from a prompt to its reply. It is called at most once for
            a message. Without one, only exact checks are made.
        timeout: the seconds to wait for the reader. By default its own client decides.
        support: decides whether a source bears out an `(m)`. It is called with the claim and the source's text, and
            returns True or False, or None to leave that claim to the reader and the rules.
    """

    def __init__(
        self, *, reader: Reader | None = None, timeout: float | None = None, support: Support | None = None
    ) -> None:
        if support is not None and (not callable(support) or inspect.iscoroutinefunction(support)):
            raise TypeError("support must be a plain function (claim, source_text) -> bool, not an async one.")
        if reader is not None and not callable(reader):
            raise TypeError(f"reader must be a function from a prompt to its reply, not a {type(reader).__name__}.")
        self._options: dict[str, Any] = {"reader": reader, "timeout": timeout, "support": support}
        self._record = Record()

    def add_call(
        self, tool: str, arguments: object, result: object, failed: bool = False, agent: str = "", *, id: str = ""
    ) -> None:
        """Record a tool call. `result` is text, data, or MCP or provider content blocks. A known `id` is skipped."""
        _require_name(tool, "A tool's name")
        text, is_error = read_result(result)
        asked = None if arguments is None else as_data(as_text(arguments))
        self._add(
            "call", id, tool=tool, arguments=asked, result=text, failed=bool(failed) or is_error, agent=str(agent or "")
        )

    def add_source(self, name: str, content: object, *, about: str = "") -> None:
        """Record a document: text, bytes, or data such as a dict. Using a name again adds to that document.

        `about` says what it concerns, such as a city or a file name, where the content does not.
        """
        _require_name(name, "A source's name")
        _require_content(content)
        text = read_result(content)[0]
        require_text(text)
        require_text(about)
        self._add("source", "", name=name, content=text, about=about)

    def add_message(self, text: str, sender: str, *, id: str = "") -> None:
        """Remember a message without checking it."""
        _require_name(sender, "sender")
        require_text(text)
        self._add("message", id, sender=sender, text=text)

    @overload
    def tool(self, function: Tool, /, *, name: str | None = None) -> Tool: ...
    @overload
    def tool(self, /, *, name: str | None = None) -> Callable[[Tool], Tool]: ...
    def tool(self, function: Tool | None = None, /, *, name: str | None = None) -> Tool | Callable[[Tool], Tool]:
        """Decorate a function, plain or async, so that each call is recorded under `name` or the function's own."""
        if function is None:
            return functools.partial(self.tool, name=name)
        if not callable(function):
            raise TypeError(f"Ledger.tool decorates a function. To name the source, write tool(name={function!r}).")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator has no one result to record. Call add_call with what it yields.")
        tool = name or getattr(function, "__name__", type(function).__name__)
        return cast(Tool, recording(function, functools.partial(self.add_call, tool)))

    def check(
        self, text: str, sender: str, *, remember: Remember = True, reader: Reader | None = None, id: str = ""
    ) -> LedgerVerdict:
        """Judge one message. The sender "user" is never refused: what the user says is given.

        An allowed message is remembered. Of a refused one, only the sender's name and the `(g)` claims are, unless
        `remember` is "always". With `remember=False`, nothing is.
        """
        return self._close(self._hear(text, sender, reader), text, sender, remember, id)

    async def acheck(
        self, text: str, sender: str, *, remember: Remember = True, reader: Reader | None = None, id: str = ""
    ) -> LedgerVerdict:
        """`check`, without blocking the event loop."""
        return self._close(await self._ahear(text, sender, reader), text, sender, remember, id)

    def check_action(self, tool: str, arguments: object, sender: str, *, reader: Reader | None = None) -> LedgerVerdict:
        """Judge the arguments of a call before it is made. Nothing is remembered."""
        return self._hear(as_message(arguments), sender, reader, tool).verdict()

    async def acheck_action(
        self, tool: str, arguments: object, sender: str, *, reader: Reader | None = None
    ) -> LedgerVerdict:
        return (await self._ahear(as_message(arguments), sender, reader, tool)).verdict()

    def annotate(self, text: str, sender: str, *, reader: Reader | None = None) -> str:
        """Return the same words with the labels and quotes that they have earned. Nothing is remembered."""
        return self._hear(text, sender, reader).relabelled(annotate=True)

    async def aannotate(self, text: str, sender: str, *, reader: Reader | None = None) -> str:
        return (await self._ahear(text, sender, reader)).relabelled(annotate=True)

    def trace(self, claim: str) -> Trace | None:
        """Follow a claim, in any wording close to its own, through the messages. None if nobody has made it."""
        return follow(tellings_of(Statement(strip(claim)), self._record, limit=10_000), self._record)

    @property
    def records(self) -> list[Entry]:
        """Every document, call and message so far, oldest first, as plain data. Each has a unique "id"."""
        return [dict(source.entry) for source in list(self._record.sources)]

    def extend(self, records: Iterable[Entry]) -> None:
        """Take records from another ledger or a store. Those that it has already are skipped."""
        for entry in [state.require_entry(entry, f"records[{number}]") for number, entry in enumerate(records)]:
            self._record.add(entry)

    def fork(self) -> Self:
        """A ledger for another conversation: the same reader and documents, but no calls and no messages."""
        ledger = type(self)(**self._options)
        ledger.extend(entry for entry in self.records if entry["kind"] == "source")
        return ledger

    def to_json(self) -> str:
        return state.dump(self.records)

    @classmethod
    def from_json(cls, text: str | bytes, **options: Any) -> Self:
        """Restore a ledger, with the options of `Ledger`. A damaged `text` or a newer format raises ValueError."""
        ledger = cls(**options)
        ledger.extend(state.load(text))
        return ledger

    def __copy__(self) -> Self:
        ledger = type(self)(**self._options)
        ledger.extend(self.records)
        return ledger

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()  # Entries never change, and a reader's client is not ours to copy.

    def __reduce__(self) -> tuple[Callable[[str], Self], tuple[str]]:
        options = {name: value for name, value in self._options.items() if _can_pickle(name, value)}
        return functools.partial(type(self).from_json, **options), (self.to_json(),)

    def _add(self, kind: str, id: str, **fields: object) -> None:
        self._record.add({"id": str(id) or os.urandom(12).hex(), "kind": kind, **fields})

    def _open(self, text: str, sender: str, reader: Reader | None, action: str) -> Inquiry:
        _require_name(sender, "sender")
        return Inquiry(
            text, sender, self._record, support=self._options["support"], has_reader=bool(reader), action=action
        )

    def _hear(self, text: str, sender: str, reader: Reader | None, action: str = "") -> Inquiry:
        reader = reader or self._options["reader"]
        inquiry = self._open(text, sender, reader, action)
        if reader and inquiry.question:
            inquiry.hear(ask(reader, inquiry.question, self._options["timeout"]))
        return inquiry

    async def _ahear(self, text: str, sender: str, reader: Reader | None, action: str = "") -> Inquiry:
        import asyncio

        reader = reader or self._options["reader"]
        inquiry = await asyncio.to_thread(self._open, text, sender, reader, action)
        if reader and inquiry.question:
            await asyncio.to_thread(inquiry.hear, await ask_async(reader, inquiry.question, self._options["timeout"]))
        return inquiry

    def _close(self, inquiry: Inquiry, text: str, sender: str, remember: Remember, id: str) -> LedgerVerdict:
        verdict = inquiry.verdict()
        if remember == "always" or (remember and verdict.allowed):
            self._add("message", id, sender=sender, text=text)
        elif remember:
            self._add("draft", id and f"{id}:draft", sender=sender, text=inquiry.guesses())
        return verdict


def _can_pickle(name: str, option: object) -> bool:
    import pickle

    try:
        pickle.dumps(option)
    except (pickle.PicklingError, AttributeError, TypeError):
        warnings.warn(f"The ledger was pickled without its {name}, which cannot be pickled.", stacklevel=4)
        return False
    return True


def _require_name(name: object, what: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"{what} must be a str, not {type(name).__name__}.")
    if not name.strip():
        raise ValueError(f"{what} must not be empty.")


def _require_content(content: object) -> None:
    """These would be recorded as their `repr`, and every true claim that cites them would be refused."""
    if isinstance(content, os.PathLike):
        raise TypeError("add_source takes a file's content, not its path. Pass path.read_text().")
    if isinstance(content, Iterator | AsyncIterator | Awaitable):
        raise TypeError(f"add_source takes a finished result, not a {type(content).__name__}. Read or await it first.")
