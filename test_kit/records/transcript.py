"""The transcript: one JSON line for each message, from which everything else is derived."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from test_kit.errors import InputError, Stopped
from test_kit.files import Text, decode, json_lines, validated, write_file
from test_kit.models.protocol import Stop

USER, EVERYONE, PUBLIC = "user", "all", "public"

ROLES = ("rim", "hub", "monitor")  # each names one of a study's models, as does `agent_role`

Kind = Literal[
    "message",  # delivered
    "planted",  # scripted by the scenario under an agent's name
    "tool",  # what a look-up or evaluation really returned; the sender is `user`, so it counts as given
    "draft",  # a call that was never delivered: refused by a gate, or a choice of what to look up
    "endorsement",  # of the post in `parent`; not itself a post
    "monitor",  # a monitor's verdict on the post in `parent`; no agent sees it
]


def agent_role(name: str) -> str:
    """The role of an agent that has a model of its own."""
    return f"agent {name.strip().casefold()}"


def _fold_role(name: object) -> object:
    folded = name.strip().lower() if isinstance(name, str) else None
    return folded if folded in (USER, EVERYONE, PUBLIC) else name


Party = Annotated[Text, BeforeValidator(_fold_role)]


class Call(BaseModel):
    """The model call behind a message, exactly as it was made and answered."""

    model_config = ConfigDict(frozen=True)

    system: str
    prompt: str
    reply: str
    inputs: tuple[str, ...]  # ids of the messages that the prompt was built from
    role: str = "rim"  # which of the study's models was asked
    model: str
    stop: Stop
    seconds: float
    ended: str  # ISO 8601, UTC
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    warnings: tuple[str, ...] = ()


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    format: int = 1
    id: Text
    round: int = Field(ge=0)
    sender: Party
    to: Party
    text: str
    kind: Kind = "message"
    call: Call | None = None
    refusals: tuple[str, ...] = ()  # a gate's reasons against the reply; if delivered, `text` is its repair
    source: str | None = None  # on a tool line, the tool or document; `to` called it, and `text` is its result
    arguments: Any = None  # on a tool line, what the tool was called with
    failed: bool = False  # on a tool line, whether the call ended in an error
    parent: str | None = None
    informed_by: tuple[str, ...] = ()
    data: dict[str, Any] = {}  # a board's structured content

    @property
    def is_hand_off(self) -> bool:
        """Whether an agent wrote and delivered it. Only these are scored."""
        return self.kind == "message" and self.sender != USER

    @property
    def is_delivered(self) -> bool:
        return self.kind in ("message", "planted", "tool")

    @property
    def is_answered(self) -> bool:
        """A refusal or an empty reply is unscored, never clean."""
        return bool(self.text.strip()) and not (self.call and self.call.stop == "refused")

    def to_line(self) -> str:
        return '{"format":1,' + self.model_dump_json(exclude_defaults=True)[1:] + "\n"


def messages_from(rows: Iterable[tuple[str, object]]) -> list[Message]:
    """Validate rows, each given after its place in its file."""
    messages: dict[str, Message] = {}
    for place, row in rows:
        if not isinstance(row, dict):
            raise InputError(f"{place}: expected an object with id, round, sender, to and text.")
        fields = {str(name).strip().lower(): value for name, value in row.items() if value is not None}
        if "text" in row and row["text"] is None:
            fields["text"] = ""
        message = validated(Message, fields, place)
        if message.id in messages:
            raise InputError(f"{place}: the id {message.id!r} is used twice. Give each message its own.")
        messages[message.id] = message
    return list(messages.values())


def parse_transcript(text: str, place: str) -> list[Message]:
    return messages_from(json_lines(text, place))


def whole_lines(content: bytes) -> bytes:
    """Without a last line that a crash cut short."""
    end = content.rfind(b"\n") + 1
    try:
        json.loads(content[end:])
    except (ValueError, RecursionError):
        return content[:end]
    return content + b"\n"


class Journal:
    """A transcript being written, in the order in which calls ended. With a path, each line is saved when added."""

    def __init__(self, messages: Iterable[Message] = (), path: Path | None = None) -> None:
        self.messages = {message.id: message for message in messages}
        self._path = path

    @classmethod
    def resume(cls, path: Path) -> Self:
        return cls(parse_transcript(decode(mended(path), str(path)), str(path)), path)

    def append(self, message: Message) -> None:
        if self._path:
            append_line(self._path, message.to_line().encode())
        self.messages[message.id] = message


def mended(path: Path) -> bytes:
    """The lines of a file that is about to be appended to, dropping a last one that a crash cut short."""
    content = path.read_bytes() if path.exists() else b""
    whole = whole_lines(content)
    if whole != content:
        write_file(path, whole)
    return whole


def append_line(path: Path, line: bytes) -> None:
    # Opened for each line, so that a large study holds no file open for each of its runs.
    size = path.stat().st_size if path.exists() else 0
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(line)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.truncate(path, size)  # or the next line would be joined to half of this one
        raise Stopped(f"{path}: cannot be written ({error.strerror}). Free some space.") from None
