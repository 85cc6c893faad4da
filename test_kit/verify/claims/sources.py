"""Getting the source that a row names, and keeping a hashed copy of it."""

import mimetypes
import os
import posixpath
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urldefrag, urlsplit
from urllib.request import url2pathname

from pydantic import BaseModel, Field

from test_kit.files import parse_json, read_bytes, read_text, sha256, validated, write_file
from test_kit.verify.claims import fetching
from test_kit.verify.claims.fetching import Fetched, Unavailable
from test_kit.verify.claims.matching import Passages
from test_kit.verify.claims.source_text import readings

Origin = Literal["file", "fetched", "copy"]

NOT_FETCHED = "not fetched (--fetch permits it)"


@dataclass(frozen=True, kw_only=True)
class Access:
    fetch: bool = False
    offline: bool = False
    allow_private: bool = False
    allow_outside: bool = False


@dataclass(frozen=True)
class Source:
    origin: Origin
    sha256: str
    retrieved_at: str
    readings: list[str]

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.readings[0])


class _Copy(BaseModel):
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    content_type: str
    retrieved_at: str


class _Index(BaseModel):
    format: Literal[1] = 1
    copies: dict[str, list[_Copy]] = {}  # by URL, the latest last


class Sources:
    """The sources of one ledger. Each is read once, however many rows cite it."""

    def __init__(self, ledger: Path, store: Path, access: Access) -> None:
        self._ledger, self._store, self._access = ledger.resolve(), store, access
        self._folder = ledger.parent.resolve()
        self._seen: dict[tuple[str, str], Source | Unavailable] = {}
        self._index_path = store / "index.json"
        place = str(self._index_path)
        stored = parse_json(read_text(self._index_path), place) if self._index_path.exists() else {}
        self._index = validated(_Index, stored, place)

    def get(self, url: str, pinned: str) -> Source:
        """The source at `url`. If the row pins a digest and a copy of that version is kept, that copy."""
        key = (url.partition("#")[0] if _is_remote(url) else url, pinned)
        if key not in self._seen:
            try:
                self._seen[key] = self._load(*key)
            except Unavailable as error:
                self._seen[key] = error
        if isinstance(source := self._seen[key], Unavailable):
            raise source
        return source

    def _load(self, url: str, pinned: str) -> Source:
        if not url:
            raise Unavailable("no source is named")
        path = None if _is_remote(url) else self._path(url)
        copies = self._index.copies.get(url, [])
        copy = next((copy for copy in reversed(copies) if copy.sha256 == pinned), copies[-1] if copies else None)
        if self._access.offline:
            return self._kept(copy, "no copy is kept, and --offline reads only copies")
        if path:
            return self._keep(url, _read_file(path), "file") if path.exists() else self._kept(copy, "no such file")
        if not self._access.fetch or (copy and copy.sha256 == pinned):
            return self._kept(copy, NOT_FETCHED)
        return self._keep(url, fetching.fetch(url, allow_private=self._access.allow_private), "fetched")

    def _path(self, url: str) -> Path:
        try:
            name = url2pathname(urlsplit(url).path) if url.lower().startswith("file:") else url
            spellings = [name, unquote(urldefrag(name).url).replace("\\", "/")]
            paths = [(self._folder / spelling).resolve() for spelling in spellings]
            path = paths[0] if paths[0].exists() else paths[1]
            path.exists()  # raises here for a name that the system cannot take
        except (OSError, ValueError, RuntimeError):
            raise Unavailable("not a usable file name") from None
        if not self._access.allow_outside and not path.is_relative_to(self._folder):
            raise Unavailable("refused: outside the ledger's folder (--allow-outside permits it)")
        if path == self._ledger or path.is_relative_to(self._store.resolve()):
            raise Unavailable("refused: a report and its audit are not sources for themselves")
        return path

    def _keep(self, url: str, fetched: Fetched, origin: Origin) -> Source:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        copy = _Copy(sha256=sha256(fetched.content), content_type=fetched.content_type, retrieved_at=now)
        source = Source(origin, copy.sha256, now, readings(fetched.content, fetched.content_type))
        write_file(self._store / copy.sha256, fetched.content)
        earlier = [old for old in self._index.copies.get(url, []) if old.sha256 != copy.sha256]
        self._index.copies[url] = [*earlier, copy]
        return source

    def _kept(self, copy: _Copy | None, otherwise: str) -> Source:
        if copy is None or not (self._store / copy.sha256).is_file():
            raise Unavailable(otherwise)
        content = read_bytes(self._store / copy.sha256)
        if sha256(content) != copy.sha256:
            raise Unavailable("the kept copy was altered: it no longer matches its digest")
        return Source("copy", copy.sha256, copy.retrieved_at, readings(content, copy.content_type))

    def save_index(self) -> None:
        if self._index.copies:
            write_file(self._index_path, self._index.model_dump_json(indent=2) + "\n")


def as_seen_from(folder: Path, url: str, ledger: Path) -> str:
    """How a ledger in `folder` names the source that `ledger` calls `url`."""
    if not url or _is_remote(url) or url.lower().startswith("file:"):
        return url
    way = Path(os.path.relpath(ledger.parent.resolve(), folder.resolve())).as_posix()
    return url if way == "." else posixpath.join(way, url)


def _is_remote(url: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+://", url, re.IGNORECASE))


def _read_file(path: Path) -> Fetched:
    try:
        if not path.is_file():
            raise Unavailable("not an ordinary file")
        if path.stat().st_size > fetching.MAX_BYTES:
            raise Unavailable(f"larger than the limit of {fetching.MAX_BYTES // 2**20} MiB")
        return Fetched(path.read_bytes(), mimetypes.guess_type(path.name)[0] or "")
    except OSError as error:
        raise Unavailable(f"cannot be read ({error.strerror})") from None
