"""Getting the source that a row names, and keeping a hashed copy of it."""

import mimetypes
import os
import posixpath
import re
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote, urldefrag, urlsplit
from urllib.request import url2pathname

from pydantic import BaseModel, Field

from test_kit.files import now, read_bytes, read_json, sha256, write_file
from test_kit.verify.claims import fetching
from test_kit.verify.claims.fetching import Fetched, Unavailable
from test_kit.verify.claims.matching import SourceText

SourceOrigin = Literal["file", "fetched", "copy"]


class NotFetched(Unavailable):
    """Nothing was asked of the URL, so nothing is known of it."""


class _Copy(BaseModel):
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    content_type: str
    retrieved_at: str


class _CopyIndex(BaseModel):
    format: Literal[1] = 1
    copies: dict[str, list[_Copy]] = {}  # by URL, the latest last


class Retrieved(NamedTuple):
    origin: SourceOrigin
    copy: _Copy
    text: SourceText


class SourceStore:
    """The sources of one report. Each is read once, however many rows cite it."""

    def __init__(self, report: Path, out: Path, *, fetch: bool, offline: bool, private: bool, outside: bool) -> None:
        self._report, self._folder, self._store = report.resolve(), report.parent.resolve(), out / "sources"
        self._fetch, self._offline, self._private, self._outside = fetch, offline, private, outside
        self._seen: dict[tuple[str, str], Retrieved | Unavailable] = {}
        index = self._store / "index.json"
        self._index = read_json(_CopyIndex, index) if index.exists() else _CopyIndex()

    def get(self, url: str, pinned: str) -> Retrieved | Unavailable:
        """The source at `url`. If the row pins a digest and a copy of that version is kept, that copy."""
        key = (url.partition("#")[0] if _is_remote(url) else url, pinned)
        if key not in self._seen:
            try:
                self._seen[key] = self._load(*key)
            except Unavailable as error:
                self._seen[key] = error
        return self._seen[key]

    def _load(self, url: str, pinned: str) -> Retrieved:
        if not url:
            raise Unavailable("no source is named")
        copies = self._index.copies.get(url, [])
        copy = next((copy for copy in reversed(copies) if copy.sha256 == pinned), copies[-1] if copies else None)
        if _is_remote(url):
            if self._fetch and not (copy and copy.sha256 == pinned):
                return self._keep(url, fetching.fetch(url, allow_private=self._private), "fetched")
            return self._kept(copy, NotFetched("not fetched (--fetch permits it)"))
        path = self._path(url)
        if self._offline:
            return self._kept(copy, Unavailable("no copy is kept, and --offline reads only copies"))
        return (
            self._keep(url, _read_file(path), "file")
            if path.exists()
            else self._kept(copy, Unavailable("no such file"))
        )

    def _path(self, url: str) -> Path:
        try:
            name = url2pathname(urlsplit(url).path) if url.lower().startswith("file:") else url
            paths = [
                (self._folder / each).resolve() for each in (name, unquote(urldefrag(name).url).replace("\\", "/"))
            ]
            path = next((path for path in paths if path.exists()), paths[1])
        except (OSError, ValueError, RuntimeError):
            raise Unavailable("not a usable file name") from None
        if not self._outside and not path.is_relative_to(self._folder):
            raise Unavailable("refused: outside the report's folder (--allow-outside permits it)")
        if path == self._report or path.is_relative_to(self._store.resolve()):
            raise Unavailable("refused: a report and its audit are not sources for themselves")
        return path

    def _keep(self, url: str, fetched: Fetched, origin: SourceOrigin) -> Retrieved:
        text = SourceText(fetched)
        copy = _Copy(sha256=sha256(fetched.content), content_type=fetched.content_type, retrieved_at=now())
        write_file(self._store / copy.sha256, fetched.content)
        self._index.copies[url] = [*(old for old in self._index.copies.get(url, []) if old.sha256 != copy.sha256), copy]
        return Retrieved(origin, copy, text)

    def _kept(self, copy: _Copy | None, otherwise: Unavailable) -> Retrieved:
        if copy is None or not (self._store / copy.sha256).is_file():
            raise otherwise
        if sha256(content := read_bytes(self._store / copy.sha256)) != copy.sha256:
            raise Unavailable("the kept copy was altered: it no longer matches its digest")
        return Retrieved("copy", copy, SourceText(Fetched(content, copy.content_type)))

    def save_index(self) -> None:
        if self._index.copies:
            write_file(self._store / "index.json", self._index.model_dump_json(indent=2) + "\n")


def as_seen_from(folder: Path, url: str, report: Path) -> str:
    """How a file in `folder` names the source that `report` calls `url`."""
    way = Path(os.path.relpath(report.parent.resolve(), folder.resolve())).as_posix()
    is_relative = url and not _is_remote(url) and not url.lower().startswith("file:")
    return posixpath.join(way, url) if is_relative and way != "." else url


def _is_remote(url: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+://", url, re.IGNORECASE))


def _read_file(path: Path) -> Fetched:
    try:
        if not path.is_file() or path.stat().st_size > fetching.MAX_BYTES:
            raise Unavailable(f"not an ordinary file of at most {fetching.MAX_BYTES // 2**20} MiB")
        return Fetched(path.read_bytes(), mimetypes.guess_type(path.name)[0] or "")
    except OSError as error:
        raise Unavailable(f"cannot be read ({error.strerror})") from None
