"""A run's transcript while it is being written."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from test_kit.errors import Stopped
from test_kit.files import decode, write_file
from test_kit.records.study import whole_lines
from test_kit.records.transcript import Message, parse_transcript


class Journal:
    """Messages by id, in the order in which they ended. With a path, each is on disk before anyone hears it."""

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
