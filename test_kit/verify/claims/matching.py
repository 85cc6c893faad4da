"""Reading a source as a person would see it, and finding a quote in it."""

import io
import logging
import re
import unicodedata
from email.message import Message
from functools import cached_property

from evidentiality.text.markup import html_text
from evidentiality.text.quotes import find_quotes, visible
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words, coverage
from test_kit.verify.claims.fetching import Fetched, Unavailable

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
