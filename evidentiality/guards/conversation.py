"""A guard at work in one conversation: what it records, and what it checks."""

import functools
import hashlib
import inspect
import json
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from evidentiality import instructions
from evidentiality.guards.decision import NOT_RUN, GuardDecision, RefusedError, text_of
from evidentiality.ledger import Ledger, LedgerVerdict
from evidentiality.ledger.results import as_text, read_result

if TYPE_CHECKING:
    from evidentiality.guards.guard import Guard

Value = TypeVar("Value")

JOURNAL_FORMAT = 1
SYSTEM = "system prompt"
# The frameworks' own notepads, which hand back what the agent wrote.
_NOTEPADS = ("write_todos", "read_todos", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList")
_NO_FINDINGS = LedgerVerdict(True, ())
_PRINTED_MCP_ERROR = re.compile(r"(?s)(\{'|meta=).*\b(isError|is_error)(': |=)True")  # Frameworks call str() on it.
_SHORTEST_RELAY = 20  # A shorter text, such as "Done.", may be repeated by chance.


class ToolCaller(NamedTuple):
    conversation: "Conversation"
    agent: str
    replies: list[str]
    """What subagents have said during the call."""


CALLER: ContextVar[ToolCaller | None] = ContextVar("evidentiality_caller", default=None)


class Conversation:
    """One conversation's ledger, under a guard. `Guard.conversation` makes it."""

    def __init__(self, guard: "Guard", ledger: Ledger, name: str, journal: Path | None = None, *, load: bool = True):
        self.guard, self.ledger, self.name = guard, ledger, name
        self._journal, self._caller, self._lock = journal, CALLER.get(), threading.Lock()
        self._remember: Any = "always" if guard.mode == "observe" else True
        self._ids: set[str] = set()
        self._senders: dict[str, str] = {}  # of each text that an agent has delivered
        if journal and load:
            with guard.failing_open():
                ledger.extend(_read_journal(journal))
        self._saved = len(self.known())

    def known(self) -> set[str]:
        """The ids of the ledger's records."""
        with self._lock:
            for record in self.ledger.records[len(self._ids) :]:
                self._ids.add(record["id"])
                if record["kind"] == "message" and record["sender"] != "user":
                    self._senders[record["text"].strip()] = record["sender"]
        return self._ids

    def said(self, *, not_by: str = "") -> list[str]:
        """The agents' messages that are long enough to be known again."""
        self.known()
        return [text for text, sender in [*self._senders.items()] if sender != not_by and len(text) >= _SHORTEST_RELAY]

    def records_beyond(self, carried: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """What a framework's state does not hold yet. Documents and system prompts stay out, as a client may see it."""
        ids = {record["id"] for record in carried}
        shown = (each for each in self.ledger.records if each["kind"] != "source" and SYSTEM not in each["id"])
        return [record for record in shown if record["id"] not in ids]

    def hear(self, text: str, sender: str = "") -> None:
        """Remember a message unchecked, once. With no sender it is from the user, or from a subagent's caller."""
        sender = sender or (self._caller.agent if self._caller else "user")
        id = f"{sender}/{digest(text)}"
        is_given = sender in ("user", SYSTEM)
        if id in self._ids or (not is_given and text.strip() in self._senders):
            return
        if is_given and text:  # An agent's words are not given, even when a program pastes them in a prompt.
            for other in [*_instruction_texts(), *self.said()]:
                text, sender = text.replace(other, ""), "user"
        if text.strip():
            with self._saving():
                self.ledger.add_message(text, sender, id=id)

    def record(
        self,
        tool: str,
        arguments: object,
        result: object,
        failed: bool = False,
        agent: str = "",
        id: str = "",
        replies: Sequence[str] = (),
    ) -> None:
        """Record a call once. A result that is mostly one of a model's `replies` is a message, and no source."""
        if tool in _NOTEPADS:
            return
        text, is_error = read_result(result)
        failed = failed or is_error or bool(_PRINTED_MCP_ERROR.match(text))
        said = text_of(text).strip() if replies else text
        is_reply = any(reply.strip() and reply.strip() in said and 2 * len(reply) >= len(said) for reply in replies)
        with self._saving():
            if text.startswith(NOT_RUN):  # The feedback quotes the arguments, and is no evidence for them.
                self.ledger.add_call(tool, arguments, NOT_RUN, True, agent, id=id)
            elif (is_reply or not self.guard.is_source(tool)) and not failed:
                self.known()
                self.ledger.add_message(text_of(text), self._senders.get(said.strip(), tool), id=id)
            else:
                self.ledger.add_call(tool, arguments, text, failed, agent, id=id)

    @contextmanager
    def calling(self, agent: str) -> Iterator[list[str]]:
        """Run a tool in this, so that a guarded subagent joins the conversation. It gives the `replies` to `record`."""
        with setting(CALLER, caller := ToolCaller(self, agent, [])):
            yield caller.replies

    def review(self, output: object, sender: str, refusals: int | None = None, *, tool: str = "") -> GuardDecision:
        """Check a message or a structured output. Raises `RefusedError` if `refusals` so far leave it no retry."""
        text, verdict, reader = as_text(output) if tool else text_of(output), None, self.guard.reader
        if not text:
            return GuardDecision("passed", _NO_FINDINGS, sender, text)
        with self.guard.failing_open():
            if tool:
                verdict = self.ledger.check_action(tool, output, sender, reader=reader)
            else:
                verdict = self.ledger.check(text, sender, remember=self._remember, reader=reader)
        decision = self._decide(verdict, sender, text, tool, refusals)
        with self._reporting(decision):
            if inspect.iscoroutine(pending := self.guard.on_verdict and self.guard.on_verdict(decision)):
                import asyncio

                asyncio.run(pending)
        return decision

    async def areview(
        self, output: object, sender: str, refusals: int | None = None, *, tool: str = ""
    ) -> GuardDecision:
        import asyncio

        text, verdict, reader = as_text(output) if tool else text_of(output), None, self.guard.async_reader
        if not text:
            return GuardDecision("passed", _NO_FINDINGS, sender, text)
        with self.guard.failing_open():
            if tool:
                verdict = await self.ledger.acheck_action(tool, output, sender, reader=reader)
            else:
                verdict = await self.ledger.acheck(text, sender, remember=self._remember, reader=reader)
        decision = await asyncio.to_thread(self._decide, verdict, sender, text, tool, refusals)
        with self._reporting(decision):
            if inspect.isawaitable(pending := self.guard.on_verdict and self.guard.on_verdict(decision)):
                await pending
        return decision

    def objection(self, tool: str, arguments: object, sender: str) -> str:
        """Why this call must not be made, as the answer to give its caller, or "" if it may be."""
        return self.review(arguments, sender, tool=tool).feedback if self.guard.is_action(tool) else ""

    async def aobjection(self, tool: str, arguments: object, sender: str) -> str:
        return (await self.areview(arguments, sender, tool=tool)).feedback if self.guard.is_action(tool) else ""

    def _decide(
        self, verdict: LedgerVerdict | None, sender: str, text: str, tool: str, refusals: int | None
    ) -> GuardDecision:
        outcome = "unchecked" if verdict is None else self.guard.outcome(verdict, tool, refusals)
        decision = GuardDecision(outcome, _NO_FINDINGS if verdict is None else verdict, sender, text, tool, self.name)
        with self._saving():
            if outcome == "repaired":
                self.ledger.add_message(decision.delivered, sender)
        if self._caller:
            self._caller.replies.append(decision.delivered)
        return decision

    @contextmanager
    def _reporting(self, decision: GuardDecision) -> Iterator[None]:
        with self.guard.failing_open("A report", always=True):
            decision.report(with_text=self.guard.log_text)
        with self.guard.failing_open("on_verdict", always=True):
            yield
        if decision.outcome == "refused":
            raise RefusedError(decision.sender, decision.verdict)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        with self.guard.failing_open():
            yield
            with self._lock:
                if self._journal and (new := self.ledger.records[self._saved :]):
                    _append_to_journal(self._journal, new)
                    self._saved += len(new)


def _read_journal(path: Path) -> list[dict[str, Any]]:
    """A journal is a file of records that several processes may add to at once."""
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            entry = json.loads(line)
        except ValueError:  # Blank, or cut short when its writer was killed.
            continue
        if entry["format"] != JOURNAL_FORMAT:
            raise ValueError(f"{path} has format {entry['format']}, which needs a newer version of evidentiality.")
        records += entry["records"]
    return records


def _append_to_journal(path: Path, records: list[dict[str, Any]]) -> None:
    """One write, which starts a line of its own. Only the owner can read the file, since it holds tool results."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(b"\n" + json.dumps({"format": JOURNAL_FORMAT, "records": records}).encode())


@contextmanager
def setting(variable: ContextVar[Value], value: Value) -> Iterator[Value]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


@functools.cache
def _instruction_texts() -> list[str]:
    """Their examples are no facts of the user's."""
    return [instructions(name) for name in ("tools", "full", "labels", "rules")]
