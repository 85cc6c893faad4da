"""Finding a quote in a source, allowing for whitespace and markup and nothing else."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence

from evidentiality.reading.likeness import content_words, coverage
from evidentiality.reading.sentences import split_sentences

MAX_HINT_SEARCH = 300_000

# What typesetting does to the same characters: curled quotes, ligatures, and marks that only steer line breaks.
_TYPESETTING = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "\u2010": "-", "\u2011": "-"}
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)
_MARKUP: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"^[ \t]*(?:>[ \t]?)+(?![ \t]*\d)|^ {0,3}#{1,6}[ \t]|^[ \t]*[-*+][ \t]", re.MULTILINE), ""),
    (re.compile(r"!?\[([^\[\]]{1,500})\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+\)"), r"\1"),
    (re.compile(r"</?(?:a|b|i|u|em|strong|span|code|mark|small|cite)(?:\s[^<>]{0,500})?>", re.IGNORECASE), ""),
    (re.compile(r"</?(?:p|br|div|li|ul|ol|td|th|tr|h[1-6])(?:\s[^<>]{0,500})?/?>", re.IGNORECASE), " "),
    (re.compile(r"(?<![\w*\\])(\*{1,3})(?=\S)([^*]{1,2000}+)(?<=\S)\1"), r"\2"),
    (re.compile(r"(?<![\w\\])(_{1,3})(?=\S)([^_]{1,2000}+)(?<=\S)\1(?!\w)"), r"\2"),
    (re.compile(r"`([^`]{1,2000}+)`"), r"\1"),
    (re.compile(r"\\([\\`*_\[\]()#+.!$|<>-])"), r"\1"),
    (re.compile(r"&#?\w{1,8};"), lambda entity: html.unescape(entity[0])),
]
_WORD = r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"  # scripts written without spaces have no word edges
_INSIDE_A_WORD = re.compile(
    rf"(?<={_WORD}){_WORD}|(?<=\d)[.,]\d|(?<=\d[.,])\d|(?<=(?<!\w)[-−.])\d|(?<=n)'t\b|(?<=\b[Nn]on-)\w"
)


def normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPESETTING).split())


def without_markup(text: str) -> str:
    """Plain words on one line, from Markdown with or without HTML in it."""
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())


def find_quote(quote: str, readings: Sequence[str]) -> str | None:
    """The quote as it stands in one of a source's normalised readings.

    That is what a reviewer gets, so words hidden in a quote's markup are never taken for the source's.
    """
    written, plain = normalised(quote), normalised(without_markup(quote))
    unwrapped = plain[1:-1].strip() if plain.startswith('"') and plain.endswith('"') else plain
    for form in dict.fromkeys((written, plain, unwrapped)):
        if any(character.isalnum() for character in form) and any(_stands_in(form, text) for text in readings):
            return form
    return None


def _stands_in(quote: str, text: str) -> bool:
    """Whole words and numbers only: "5 million" is not in "2.5 million", nor "safe" in "unsafe"."""
    start = text.find(quote)
    while start >= 0:
        if not _INSIDE_A_WORD.match(text, start) and not _INSIDE_A_WORD.match(text, start + len(quote)):
            return True
        start = text.find(quote, start + 1)
    return False


class Passages:
    """A source's sentences, to show what it says in place of a quote that is not there."""

    def __init__(self, text: str) -> None:
        sentences = split_sentences(text[:MAX_HINT_SEARCH])
        self._sentences = [(sentence.text, content_words(sentence.text)) for sentence in sentences]

    def nearest(self, quote: str) -> str:
        wanted = content_words(quote)
        text, words = max(self._sentences, key=lambda entry: len(wanted & entry[1]), default=("", frozenset[str]()))
        return text[:500] if coverage(wanted, words) >= 0.4 else ""
