"""A labelled claim, where its words start and stop, and a text rewritten span by span."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from evidentiality.notation.notes import read_note
from evidentiality.notation.problems import Problem
from evidentiality.notation.syntax import CLOSE, Label, Tag, unescape

_EMPHASIS = re.compile(r"\*{1,3}|_{1,3}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    """One labelled claim. Offsets count characters in the original text, and a part that is absent is empty."""

    label: Label
    text: str
    """The claim, without nested tags, outer space or emphasis left over from a tag."""
    note: str
    """All that the closing tag says after its label."""
    source: str
    """The note without its quotes and its "checked ..." and "unconfirmed" parts. On a guess, whose it is."""
    quotes: tuple[str, ...] = ()
    """The source's own words, as the note gives them in backticks or double quotation marks."""
    checked_by: str
    unconfirmed: bool
    start: int
    end: int
    """`text[start:end]` is the span with its tags."""
    body_start: int
    body_end: int
    """`text[body_start:body_end]` is what lies between the tags."""
    closed: bool
    """Whether a whole closing tag ends the span."""
    depth: int
    """How many spans enclose this one."""


class Parsed(Protocol):
    """What the renderers read of a `Document`, which is built on them."""

    @property
    def text(self) -> str: ...
    @property
    def spans(self) -> tuple[Span, ...]: ...


class _Edges(NamedTuple):
    """`text[start:claim_start]` and `text[claim_end:end]` go with the label, but for a space that parts two words."""

    start: int
    claim_start: int
    claim_end: int
    end: int
    space_before: str
    space_after: str


def build_spans(text: str, pairs: list[tuple[Tag, Tag]], *, depth: int = 0) -> tuple[Span, ...]:
    """The spans of `pairs` of tags, which nest properly and are in order of opening."""
    spans: list[Span] = []
    later: list[tuple[_Edges, Span]] = []
    for opener, closer in reversed(pairs):
        edges, note = _edges(text, opener.start, opener.end, closer.start, closer.end), read_note(closer.note)
        words, position = [], edges.claim_start
        while later and later[-1][1].start < closer.start:
            inner, nested = later.pop()
            words += [unescape(text[position : inner.start]), inner.space_before, nested.text, inner.space_after]
            position = inner.end
        span = Span(
            label=opener.label,
            text="".join([*words, unescape(text[position : edges.claim_end])]).strip(),
            note=note.text,
            source=note.source,
            quotes=note.quotes,
            checked_by=note.checked_by,
            unconfirmed=note.unconfirmed,
            start=opener.start,
            end=closer.end,
            body_start=opener.end,
            body_end=closer.start,
            closed=closer.terminal == CLOSE,
            depth=depth + opener.depth,
        )
        spans.append(span)
        later.append((edges, span))
    return tuple(reversed(spans))


def rewrite(
    document: Parsed,
    words: Callable[[str, int | None], str],
    reword: Callable[[Span, Callable[[], str]], str],
    dropped: Iterable[Problem] = (),
) -> str:
    """Replace, from left to right, each piece between tags by `words(piece, its offset)`, and each span by
    `reword(span, a function that rewrites its claim)`. The tags that `dropped` point at are left out."""
    text, waiting, strays = document.text, list(reversed(document.spans)), list(dropped)[::-1]

    def between(start: int, end: int) -> str:
        parts = []
        while strays and strays[-1].start < end:
            parts.append(words(text[start : strays[-1].start], start))
            start = strays.pop().end
        return "".join(parts) + words(text[start:end], start)

    def inside(position: int, end: int, depth: int) -> str:
        parts = []
        while waiting and waiting[-1].depth == depth:
            span = waiting.pop()
            edges = _edges(text, span.start, span.body_start, span.body_end, span.end)
            parts += [between(position, edges.start), words(edges.space_before, None)]
            parts.append(reword(span, partial(inside, edges.claim_start, edges.claim_end, depth + 1)))
            parts.append(words(edges.space_after, None))
            position = edges.end
        return "".join(parts) + between(position, end)

    return inside(0, len(text), 0)


def _edges(text: str, start: int, body_start: int, body_end: int, end: int) -> _Edges:
    opening = _emphasis_round(text, start, body_start)[: body_end - body_start]
    body = text[body_start + len(opening) : body_end]
    closing = _emphasis_round(text, body_end, end) if end > body_end else ""
    # In `**(g)It is **low**(/g)**` the last marks of the body belong to its words and not to the tag.
    if closing and not (body.endswith(closing) and body.count(closing) % 2):
        closing = ""
    body = body.removesuffix(closing)
    claim = body.strip()
    leading = body[: len(body) - len(body.lstrip())]
    claim_start = body_start + len(opening) + len(leading)
    start, end = start - len(opening), end + len(closing)
    before, after = text[start - 1 : start], text[end : end + 1]
    space_before = "" if before.isspace() or before in "([{“‘*_\ufeff" else leading
    space_after = "" if after.isspace() or after in ".,;:!?)]}”’。，；：！？*_" else body[len(leading) + len(claim) :]
    return _Edges(start, claim_start, claim_start + len(claim), end, space_before, space_after)


def _emphasis_round(text: str, start: int, end: int) -> str:
    """The marks on both sides of a tag, as in `**(g)**`."""
    match = _EMPHASIS.match(text, end)
    marks = match[0] if match else ""
    while marks and not text.endswith(marks, 0, start):
        marks = marks[1:]
    return marks
