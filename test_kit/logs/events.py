"""What every importer says of a log, and the one builder that makes a transcript of it."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from test_kit.errors import InputError
from test_kit.models.protocol import without_thinking
from test_kit.records.transcript import EVERYONE, USER, Message

ASSISTANT = "assistant"  # an agent that the log does not name
SYSTEM = "system"  # the `source` of what was given by the program, and not by a person


@dataclass(frozen=True)
class Given:
    text: str
    source: str | None = None


@dataclass(frozen=True)
class Said:
    agent: str
    text: str
    to: str = EVERYONE


@dataclass(frozen=True)
class Called:
    agent: str
    id: str | None
    tool: str
    arguments: Any


@dataclass(frozen=True)
class Returned:
    id: str | None
    text: str
    failed: bool = False
    tool: str | None = None


@dataclass(frozen=True)
class Skipped:
    what: str


Event = Given | Said | Called | Returned | Skipped
Row = dict[str, Any]
Runs = Iterator[tuple[str, Iterable[Event]]]  # each after its name, which may be empty


def each(rows: Iterable[Any], read: Callable[[Row], Iterable[Event]]) -> Iterator[Event]:
    """The events of every row. A fault names its row."""
    for number, row in enumerate(rows, start=1):
        with faults_at(f"message {number}"):
            yield from read(row)


@contextlib.contextmanager
def faults_at(place: str) -> Iterator[None]:
    """Importers take a format at its word, so a field of another type than it defines surfaces here."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}, {error.message}") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = cause if type(error) in (KeyError, ValueError) else f"a field is not as its format defines it ({cause})"
        raise InputError(f"{place}: {cause}.") from None


def first(row: Row, *names: str) -> Any:
    """A field that goes by several names."""
    return next((row[name] for name in names if row.get(name) is not None), None)


def parsed(value: Any) -> Any:
    """Many formats hold JSON inside a string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return json.loads(value)
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


class TranscriptBuilder:
    """A call's line stands where its result came, since nobody could know the result sooner."""

    def __init__(self, skipped: Counter[str]) -> None:
        self._skipped = skipped
        self._lines: list[Row] = []
        self._waiting: dict[int, Called] = {}  # by the place of its line
        self._round, self._spoken, self._latest = 1, set[str](), ASSISTANT

    def build(self, events: Iterable[Event]) -> list[Message]:
        for event in events:
            match event:
                case Skipped(what):
                    self._skipped[what] += 1
                case Given(text, source) if text.strip():
                    if not source and self._spoken:
                        self._round, self._spoken = self._round + 1, set()
                    self._add(text, source=source)
                case Said():
                    self._say(event)
                case Called():
                    self._waiting[len(self._lines)] = event
                    self._add_call(event, "", data={"unanswered": True})
                case Returned():
                    self._answer(event)
        return [Message(id=f"m{number:02}", **line) for number, line in enumerate(self._lines, start=1) if line]

    def _say(self, said: Said) -> None:
        """A new round starts when the user speaks again, or an agent does."""
        text = without_thinking(said.text, may_open_in_thought=False)
        self._skipped["thinking"] += text != said.text.strip()
        if text:
            if said.agent in self._spoken:
                self._round, self._spoken = self._round + 1, set()
            self._spoken.add(said.agent)
            self._latest = said.agent
            self._add(text, sender=said.agent, to=said.to)

    def _answer(self, result: Returned) -> None:
        """By id. Where the call or the result has none, the earliest call that waits for this tool."""
        place = next((place for place, call in self._waiting.items() if call.id and call.id == result.id), None)
        if place is None:
            free = ((place, call) for place, call in self._waiting.items() if not (call.id and result.id))
            place = next((place for place, call in free if result.tool in (None, call.tool)), None)
        if place is None:
            call = Called(self._latest, None, result.tool or "tool", None)
        else:
            call, self._lines[place] = self._waiting.pop(place), {}
        self._add_call(call, result.text, failed=result.failed)

    def _add_call(self, call: Called, text: str, **more: object) -> None:
        self._add(text, kind="tool", to=call.agent, source=call.tool, arguments=parsed(call.arguments), **more)

    def _add(self, text: str, **fields: object) -> None:
        line = as_text({"round": self._round, "sender": USER, "to": EVERYONE, "text": text} | fields)
        self._lines.append(json.loads(line.encode(errors="replace")))  # JSON can hold half of a surrogate pair
