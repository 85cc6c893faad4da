"""A guard's options, what they make of a verdict, and which ledger each conversation gets."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args
from weakref import WeakKeyDictionary

import evidentiality
from evidentiality.guards.conversation import CALLER, Conversation, digest
from evidentiality.guards.decision import GuardDecision, Outcome, log
from evidentiality.ledger import Ledger, LedgerVerdict

Mode = Literal["refuse", "repair", "observe"]
Ledgers = Ledger | Callable[[Any], Ledger] | None
MOST_IN_MEMORY = 1000

# Kept by ledger where one was given, since the guards of a conversation's agents must agree.
_first_names: WeakKeyDictionary[Ledger, str] = WeakKeyDictionary()
_others: WeakKeyDictionary["Ledger | Guard", OrderedDict[str, Ledger]] = WeakKeyDictionary()
_lock = threading.Lock()


class GuardOptions(TypedDict, total=False):
    mode: Mode
    retries: int
    actions: Collection[Any]
    not_sources: Collection[Any]
    instructions: bool | str
    reader: Any
    on_verdict: Callable[[GuardDecision], object] | None
    log_text: bool
    store: str | os.PathLike[str] | None


@dataclass(eq=False)
class Guard:
    """The policy inside every adapter, and for a tool loop of your own. docs/frameworks.md describes each option."""

    ledger: Ledgers = None
    _: KW_ONLY
    mode: Mode = "refuse"
    retries: int = 2
    actions: Collection[Any] = ()
    not_sources: Collection[Any] = ()
    instructions: bool | str = False
    reader: Any = None
    on_verdict: Callable[[GuardDecision], object] | None = None
    log_text: bool = False
    store: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if not (self.ledger is None or isinstance(self.ledger, Ledger) or callable(self.ledger)):
            raise TypeError(f"Expected a Ledger, not {type(self.ledger).__name__}. Make one with Ledger().")
        if self.mode not in get_args(Mode):
            raise ValueError(f"mode must be 'refuse', 'repair' or 'observe', not {self.mode!r}.")
        if self.retries < 0:
            raise ValueError(f"retries must be 0 or more, not {self.retries}.")
        for name, function in [("reader", self.reader), ("on_verdict", self.on_verdict)]:
            if function is not None and not callable(function):
                raise TypeError(f"{name} must be a function, not {type(function).__name__}.")
        self.actions, self.not_sources = _names(self.actions), _names(self.not_sources)
        self.added = evidentiality.instructions() if self.instructions is True else self.instructions or ""
        self.async_reader = self.reader

    def conversation(
        self, name: object = None, context: object = None, *, load: bool = True, in_state: bool = False
    ) -> Conversation:
        """The conversation of that name.

        Without `load`, stored records are added to and not read. `in_state` says that the framework keeps the records,
        which then go back in time with its checkpoints, unless there is a ledger to share.
        """
        name, caller = "" if name is None else str(name), CALLER.get()
        if caller and self.ledger in (None, caller.conversation.guard.ledger):  # A subagent joins its caller.
            return Conversation(self, caller.conversation.ledger, caller.conversation.name)
        if callable(self.ledger):
            if not isinstance(ledger := self.ledger(context), Ledger):
                raise TypeError(f"The function that finds the ledger returned {type(ledger).__name__}, not a Ledger.")
        elif self.ledger is None:
            ledger = self._kept(name, None) if name and not (self.store or in_state) else Ledger()
        else:
            ledger = self._kept(name, self.ledger) if name else self.ledger
        journal = Path(self.store, f"{digest(name)}.jsonl") if self.store and name else None
        return Conversation(self, ledger, name, journal, load=load)

    def prompt(self, prompt: str | None) -> str:
        """A system prompt with the label instructions, if this guard adds them."""
        return "\n\n".join(filter(None, [prompt, "" if self.added in (prompt or "") else self.added]))

    def is_action(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.actions)

    def is_source(self, tool: str) -> bool:
        return not any(fnmatchcase(tool, pattern) for pattern in self.not_sources)

    def outcome(self, verdict: LedgerVerdict, tool: str, refusals: int | None) -> Outcome:
        if verdict.allowed:
            return "passed"
        if self.mode == "observe":
            return "observed"
        if tool:  # A wrong amount has no label to turn down, so `repair` blocks it too.
            return "blocked"
        if self.mode == "repair":
            return "repaired"
        return "sent_back" if refusals is None or refusals < self.retries else "refused"

    @contextmanager
    def failing_open(self, what: str = "The ledger", *, always: bool = False) -> Iterator[None]:
        """Only `refuse` lets an error of the guard's own stop the agent."""
        try:
            yield
        except Exception as error:
            if self.mode == "refuse" and not always:
                raise
            log.error("%s failed with %s", what, type(error).__name__, exc_info=self.log_text)  # It may quote the text.

    def _kept(self, name: str, given: Ledger | None) -> Ledger:
        """The first conversation gets the ledger that was given. Each other one starts from its documents alone."""
        with _lock:
            if given and _first_names.setdefault(given, name) == name:
                return given
            others = _others.setdefault(given or self, OrderedDict())
            others[name] = ledger = others.pop(name, None) or (given or Ledger()).fork()
            if len(others) > MOST_IN_MEMORY:
                others.popitem(last=False)
        ledger.extend(record for record in (given.records if given else ()) if record["kind"] == "source")
        return ledger


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This guard needs {error.name}. Install the extra: pip install 'evidentiality[{extra}]'", name=error.name
        ) from error


def _names(tools: Collection[Any]) -> tuple[str, ...]:
    """A tool may be given in place of its name, and one name in place of a list."""
    listed = [tools] if isinstance(tools, str) else tools
    return tuple(tool if isinstance(tool, str) else getattr(tool, "name", None) or tool.__name__ for tool in listed)
