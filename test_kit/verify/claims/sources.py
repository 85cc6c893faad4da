"""Getting the source that a row names, keeping a hashed copy of it, and finding a quote in it as a person would."""

import io
import logging
import mimetypes
import os
import posixpath
import re
import unicodedata
from email.message import Message
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote, urldefrag, urlsplit
from urllib.request import url2pathname

from pydantic import BaseModel, Field

from evidentiality.text.markup import html_text
from evidentiality.text.quotes import find_quotes, visible
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words, coverage
from test_kit.files import now, read_bytes, read_json, sha256, write_file
from test_kit.verify.claims import fetching
from test_kit.verify.claims.fetching import Fetched, Unavailable

SourceOrigin = Literal["file", "fetched", "copy"]

MAX_PDF_PAGES = 2000
MAX_HINT_SEARCH = 300_000

_MARKDOWN = [
    (re.compile(r"^[ \t]*(?:>[ \t]?)+(?![ \t]*\d)|^ {0,3}#{1,6}[ \t]|^[ \t]*[-*+][ \t]", re.MULTILINE), ""),
    (re.compile(r"!?\[([^\[\]]{1,500})\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+\)"), r"\1"),
    (re.compile(r"(?<![\w*\\])(\*{1,3})(?=\S)([^*]{1,2000}+)(?<=\S)\1"), r"\2"),
    (re.compile(r"(?<![\w\\])(_{1,3})(?=\S)([^_]{1,2000}+)(?<=\S)\1(?!\w)"), r"\2"),
    (re.compile(r"`([^`]{1,2000}+)`"), r"\1"),
    (re.compile(r"\\([\\`*_\[\]()#+.!$|<>-])"), r"\1"),
]
_HAS_HTML = re.compile(r"</\w+>|<br\b|&#?\w+;")
_RAISED = "[⁰¹²³⁴-⁹]"
# A raised number may be a footnote mark, unless it follows a figure or a short unit: 30³, m².
_FOOTNOTE_MARK = re.compile(rf"\[{_RAISED}+\]|(?:(?<=[^\W\d]{{3}})|(?<=[^\w\s])){_RAISED}+")
# It may be typed as a plain one (m2, H2O), unless that would make it part of another figure.
_TYPED_PLAINLY = re.compile(rf"(?<![\d⁻])(?<!\d[.,])(?<!{_RAISED})(?:{_RAISED}|[₀-₉])++(?!\d)")
# A report's quote is held to more than an agent's: "toxic" must not pass for "non-toxic", nor "v" for "v2".
_WORD_GOES_ON = re.compile(r"(?<=\w)[^\W_\u0e00-\u0eff\u3040-\u9fff]|(?<=n)['’]t\b|(?<=\b[Nn]on-)|(?<=\s\.)\d")


class SourceText:
    """Each fair way to read a source: plain text, Markdown, JSON, HTML or PDF. The first is the plainest."""

    def __init__(self, source: Fetched) -> None:
        if source.content.lstrip()[:5] == b"%PDF-" or "pdf" in source.content_type:
            text = _pdf_text(source.content)
            # A hyphen at the end of a line may be the typesetter's or the word's own.
            texts = [re.sub(r"(?<=[^\W\d])-\n(?=[^\W\d])", joint, text) for joint in ("", "-")] + [text]
        else:
            text = _decoded(source)
            is_html = "html" in source.content_type or re.match(r"(?i)\s*<(?:!doctype html|html)", text[:1000])
            texts = [html_text(text)] if is_html else [without_markup(text), text]
            texts.append(_FOOTNOTE_MARK.sub("", texts[0]))
            texts.append(_TYPED_PLAINLY.sub(lambda raised: unicodedata.normalize("NFKC", raised[0]), texts[0]))
        self._readings = list(dict.fromkeys(map(visible, texts)))

    def find(self, quote: str) -> str | None:
        """The quote as the source has it. A reviewer gets that, and no words hidden in the quote's markup."""
        plain = without_markup(quote).strip()
        unwrapped = plain[1:-1] if plain.startswith(('"', "“")) and plain.endswith(('"', "”")) else plain
        for form in dict.fromkeys((quote, plain, unwrapped)) if re.search(r"[^\W_]", plain) else ():
            for text in self._readings:
                for start, end in find_quotes(form, text):
                    if not _WORD_GOES_ON.match(text, start) and not _WORD_GOES_ON.match(text, end):
                        is_escaped = "\\" in text[start:end]
                        return " ".join((visible(form) if is_escaped else text[start:end]).split())
        return None

    def nearest(self, quote: str) -> str:
        """What the source says in place of a quote that is not there."""
        wanted = content_words(quote)
        text, words = max(self._sentences, key=lambda entry: len(wanted & entry[1]), default=("", frozenset[str]()))
        return text[:500] if coverage(wanted, words) >= 0.4 else ""

    @cached_property
    def _sentences(self) -> list[tuple[str, frozenset[str]]]:
        sentences = split_sentences(" ".join(self._readings[0][:MAX_HINT_SEARCH].split()))
        return [(sentence.text, content_words(sentence.text)) for sentence in sentences]


def without_markup(text: str) -> str:
    """The words of Markdown, with or without HTML in it."""
    for pattern, replacement in _MARKDOWN:
        text = pattern.sub(replacement, text)
    return html_text(text) if _HAS_HTML.search(text) else text


def _decoded(source: Fetched) -> str:
    """As UTF-8, unless a server has named another encoding."""
    headers = Message()
    headers["Content-Type"] = source.content_type
    encoding = headers.get_content_charset("utf-8")
    try:
        return source.content.decode(encoding).removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise Unavailable(f"neither a PDF nor {encoding.upper()} text; save its text as UTF-8, and cite that") from None


def _pdf_text(content: bytes) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        if len(pages) > MAX_PDF_PAGES:
            raise ValueError(f"more than {MAX_PDF_PAGES} pages")
        text = "\n".join(page.extract_text() for page in pages)
    except Exception as error:  # a damaged PDF can raise nearly anything
        raise Unavailable(f"not a readable PDF ({error})") from None
    if not text.strip():
        raise Unavailable("a PDF with no text layer; run OCR on it first")
    return text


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
        if path.exists():
            return self._keep(url, _read_file(path), "file")
        return self._kept(copy, Unavailable("no such file"))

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
