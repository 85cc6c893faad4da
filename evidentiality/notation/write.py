"""Builds labelled text from code. Whatever the content holds, it cannot open, close or alter a label."""

import re
from collections.abc import Iterable
from itertools import groupby, product

from evidentiality.notation.notes import read_note
from evidentiality.notation.parser import parse
from evidentiality.notation.syntax import (
    CLOSE,
    CUT_OFF,
    LABEL_NAMES,
    OPEN,
    Label,
    certain_tags,
    reference,
    require_text,
    terminals,
)

# Code that starts and ends with a letter is kept: its last backtick can never start a mention that hides a tag.
_RISKY = re.compile(r"(?P<code>`\w(?:[^`\r\n()（）&]*\w)?`)|`|&(?=#|\Z)|(?P<bracket>[(（])")
_BEFORE_AN_OPENER = re.compile(rf"[^\W_](?=\([{''.join(LABEL_NAMES)}]\))")
_RISKY_IN_QUOTE = re.compile(r"`(?=`)|&(?=#)|\r")
_RISKY_IN_NOTE = re.compile(r"[^\w ]|_|未|c(?=heck|onfirm)|v(?=erif)", re.I)


class _Labelled(str):
    """The result of `label`. Any change to it gives a plain `str`, which is escaped like other content."""

    __slots__ = ()


def escape(text: str) -> str:
    """Make untrusted text safe to put among labels. Parsing and rendering give the original characters back."""
    require_text(text)
    continued = (text + ")", text + "g)")  # What follows the text could finish a tag that it starts.

    def neutralise(match: re.Match[str]) -> str:
        if match["bracket"]:
            risky = any(terminals(OPEN, CLOSE, CUT_OFF).match(longer, match.start()) for longer in continued)
            return reference(match[0]) if risky else match[0]
        return match["code"] or reference(match[0])

    return _RISKY.sub(neutralise, text)


def label(
    kind: Label,
    claim: str | Iterable[str],
    *,
    source: str = "",
    quotes: str | Iterable[str] = (),
    checked_by: str = "",
    unconfirmed: bool = False,
) -> str:
    """Write one span. To nest, give the claim as a list in which some parts are results of `label`.

    Raises `ValueError` for an unknown kind, an empty claim or quote, or an `m` without a source.
    """
    if kind not in LABEL_NAMES:
        raise ValueError(f"{kind!r} is not a label. Use one of: {', '.join(LABEL_NAMES)}.")
    parts = _several(claim)
    quotes = tuple(_several(quotes))
    for text in (*parts, source, *quotes, checked_by):
        require_text(text)
    if not all(map(str.strip, quotes)):
        raise ValueError("A quote is empty. Give a few of the source's own words, or leave it out.")
    runs = groupby(parts, key=lambda part: isinstance(part, _Labelled))
    body = "".join("".join(run) if labelled else escape("".join(run)) for labelled, run in runs).strip()
    closing = _closing_tag(kind, " ".join(source.split()), quotes, " ".join(checked_by.split()), unconfirmed)
    # An opener glued to a word can be taken for prose, as in `plot(g)`. A reference for the last letter parts them.
    for inside in (body, _BEFORE_AN_OPENER.sub(lambda match: reference(match[0]), body)):
        written = f"({kind}){inside}{closing}"
        if not (problems := parse(written).problems):
            return _Labelled(written)
    raise ValueError(f"Cannot write this span. {problems[0].message} {problems[0].fix}")


def _several(texts: str | Iterable[str]) -> list[str]:
    return list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str | bytes) else [texts]


def _closing_tag(kind: Label, source: str, quotes: tuple[str, ...], checked_by: str, unconfirmed: bool) -> str:
    """The plainest spelling of the tag that reads back as it was meant, whatever text follows it."""
    sources = (source, _escape_in_note(source))
    checkers = (checked_by, _escape_in_note(checked_by).replace(" ", reference(" ")))
    for written_source, checker in product(sources, checkers):
        ending = [f"checked by {checker}" if checker else "", "unconfirmed" if unconfirmed else ""]
        note = ", ".join(filter(None, [written_source, *map(_in_backticks, quotes), *ending]))
        tag = f"(/{kind}: {note})" if note else f"(/{kind})"
        notes = [
            read_note(found.note) for found in certain_tags(tag) if (found.terminal, found.end) == (CLOSE, len(tag))
        ]
        if [read[1:5] for read in notes] == [(source, quotes, checked_by, unconfirmed)]:
            return tag
    advice = "Name the source of the quotes, and give at most 50." if quotes else "Give a plainer name."
    raise ValueError(f"Cannot write a note for {source[:40]!r} that reads back the same. {advice}")


def _in_backticks(quote: str) -> str:
    words = _RISKY_IN_QUOTE.sub(lambda match: reference(match[0]), quote)
    return f"`` {words} ``" if "`" in words else f"`{words}`"


def _escape_in_note(text: str) -> str:
    return _RISKY_IN_NOTE.sub(lambda match: reference(match[0]), text)
