"""Labelled text for each kind of reader."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Literal

from evidentiality.notation.document import Document, Span
from evidentiality.notation.notes import names_source
from evidentiality.notation.parser import parse
from evidentiality.notation.problems import printable
from evidentiality.notation.spans import rewrite
from evidentiality.notation.syntax import LABEL_NAMES, unescape

Format = Literal["plain", "words", "html", "terminal", "json"]

_ALREADY_CREDITS = re.compile(r"\A(?:according to|from|per|(?:\w+ed|said|given) by) ", re.I)
_NAME = re.compile(r"[A-Z][\w-]*(?: [A-Z0-9][\w-]*){0,3}")
_COLOURS = {"m": "\x1b[32m", "u": "\x1b[34m", "g": "\x1b[33m", "d": "\x1b[35m"}
_RESET = "\x1b[0m"


def strip(text: str | Document) -> str:
    """The text without its labels. A guess then reads as a fact: for people, prefer `render(text, to="words")`."""
    return render(text, to="plain")


def render(text: str | Document, *, to: Format = "words") -> str:
    """Show labelled text as `plain` (no labels), in `words`, as `html`, for a `terminal`, or as `json`."""
    if to not in _RENDERERS:
        raise ValueError(f"Cannot render to {to!r}. Choose one of: {', '.join(_RENDERERS)}.")
    return _RENDERERS[to](text if isinstance(text, Document) else parse(text))


def _rewrite(document: Document, reword: Callable[[Span, str], str], clean: Callable[[str], str] = str) -> str:
    """Replace each span, innermost first, by `reword(span, its claim)`. All other text goes through `clean`."""
    strays = [problem for problem in document.problems if problem.code in ("unopened", "overlap")]
    return rewrite(document, lambda piece, _: clean(unescape(piece)), lambda span, claim: reword(span, claim()), strays)


def _in_words(span: Span, claim: str) -> str:
    """A guess is flagged before it is read. Any other claim is followed by how it is known."""
    if not claim:
        return ""
    if span.label == "g":
        whose = "by" if _NAME.fullmatch(span.source) else "basis:"
        basis = (f"{whose} {span.source}" if span.source else "") + _quoting(span)
        if span.depth == 0 and not claim[0].islower() and claim[-1] in ".!。":
            return f"Unchecked estimate: {_with_aside(claim, basis)}"
        return _with_aside(claim, "an unchecked estimate" + (f"; {basis}" if basis else ""))
    return _with_aside(claim, _how_known(span))


def _quoting(span: Span) -> str:
    return ": " + ", ".join(f"“{' '.join(quote.split())}”" for quote in span.quotes) if span.quotes else ""


def _how_known(span: Span) -> str:
    ending = _quoting(span) + (", unconfirmed" if span.unconfirmed else "")
    if span.label == "d":
        return f"a decision: {span.note}" if span.note else "a decision"
    if span.label == "u":
        return (f"according to {_ALREADY_CREDITS.sub('', span.source)}" if span.source else "as given") + ending
    if not span.closed or not names_source(span.source):
        return "said to be checked, but no source is named"
    checker = f" by {span.checked_by}" if span.checked_by else ""
    return f"checked{checker} against {span.source}{ending}"


def _with_aside(claim: str, aside: str) -> str:
    words = claim.rstrip(".!,;:。")
    return f"{words} ({aside}){claim[len(words) :]}" if aside else claim


def _for_terminal(document: Document) -> str:
    def clean(text: str) -> str:
        return printable(text.replace("\r\n", "\n"))

    def colour(span: Span, claim: str) -> str:
        start = _COLOURS[span.label]
        note = f" | {clean(span.note)}" if span.note else ""
        ending = "" if span.closed else " | not closed"
        # A nested span ends by resetting the colour, so this one's is put back.
        return f"{start}[{LABEL_NAMES[span.label]}: {claim.replace(_RESET, _RESET + start)}{note}{ending}]{_RESET}"

    return _rewrite(document, colour, clean)


_RENDERERS: dict[str, Callable[[Document], str]] = {
    "plain": lambda document: _rewrite(document, lambda _, claim: claim),
    "words": lambda document: _rewrite(document, _in_words),
    "html": Document._repr_html_,
    "terminal": _for_terminal,
    "json": lambda document: json.dumps({"format": 1, **asdict(document)}, indent=2),
}
