"""The text that a reader would see in a source: plain text, Markdown, HTML or PDF."""

import codecs
import contextlib
import io
import json
import logging
import re
from html.parser import HTMLParser

from test_kit.verify.claims.fetching import Unavailable
from test_kit.verify.claims.matching import normalised, without_markup

MAX_PDF_PAGES = 2000

_UNSEEN = {"script", "style", "template"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_INLINE = {
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd", "mark", "q",
    "samp", "small", "span", "strong", "time", "u", "var", "wbr",
}  # fmt: skip
_RAISED = {"sup", "sub"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_CHARSET = re.compile(r"charset=[\"']?([\w-]+)", re.IGNORECASE)


def readings(content: bytes, content_type: str) -> list[str]:
    """Each fair way to read a source, normalised. The first is the plainest."""
    if content.lstrip()[:5] == b"%PDF-" or "pdf" in content_type:
        text = _pdf_text(content)
        # A hyphen at the end of a line may be the typesetter's or the word's own.
        texts = [re.sub(r"(?<=[^\W\d])-\n(?=[^\W\d])", joint, text) for joint in ("", "-")] + [text]
    else:
        text = _decoded(content, content_type)
        is_html = "html" in content_type or re.match(r"\s*<(?:!doctype html|html)", text[:1000], re.IGNORECASE)
        texts = _html_texts(text) if is_html else [without_markup(text), text]
        if text.lstrip().startswith(("{", "[")):
            texts.append(_JSON_STRING.sub(_unescaped, text))
    return list(dict.fromkeys(map(normalised, texts)))


def _unescaped(string: re.Match[str]) -> str:
    """A JSON string as its reader sees it. The quotes stay, so that two strings never run together."""
    try:
        return f'"{json.loads(string[0])}"'
    except ValueError:
        return string[0]


def _decoded(content: bytes, content_type: str) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content[:4096]:
        raise Unavailable("not text, HTML or PDF")
    declared = _CHARSET.search(f"{content_type} {content[:2048].decode('latin-1')}")
    for encoding in ("utf-8-sig", *(declared.groups() if declared else ())):
        with contextlib.suppress(LookupError, ValueError):
            return content.decode(encoding)
    return content.decode("cp1252", errors="replace")


def _pdf_text(content: bytes) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        text = "\n".join(page.extract_text() for page in pages) if len(pages) <= MAX_PDF_PAGES else None
    except Exception as error:  # a damaged PDF can raise nearly anything
        raise Unavailable(f"not a readable PDF ({error})") from None
    if text is None:
        raise Unavailable(f"a PDF of more than {MAX_PDF_PAGES} pages")
    if not text.strip():
        raise Unavailable("a PDF with no text layer; run OCR on it first")
    return text


def _html_texts(markup: str) -> list[str]:
    """With and without what is raised or lowered, which may be part of a word (m²) or a footnote mark."""
    reader = _HtmlText()
    try:
        reader.feed(markup)
        reader.close()
    except (AssertionError, ValueError) as error:
        raise Unavailable(f"not readable HTML ({error})") from None
    return ["".join(text for text, raised in reader.pieces if keep or not raised) for keep in (True, False)]


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[tuple[str, bool]] = []
        self._raised = False
        self._hidden_by = ""
        self._hidden_depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        hides = tag in _UNSEEN or "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style") or "")
        if self._hidden_depth:
            self._hidden_depth += tag == self._hidden_by
        elif hides and tag not in _VOID:
            self._hidden_by, self._hidden_depth = tag, 1
        else:
            self._edge(tag, opening=True)

    def handle_endtag(self, tag: str) -> None:
        if self._hidden_depth:
            self._hidden_depth -= tag == self._hidden_by
        else:
            self._edge(tag, opening=False)

    def handle_data(self, data: str) -> None:
        if not self._hidden_depth:
            self.pieces.append((data, self._raised))

    def _edge(self, tag: str, *, opening: bool) -> None:
        if tag in _RAISED:
            self._raised = opening
        elif tag not in _INLINE:
            self.pieces.append((" ", False))
