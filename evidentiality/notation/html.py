"""Labelled text as HTML. The kit's report uses `to_fragment` and `STYLE`; neither is public."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import NamedTuple

from evidentiality.notation.problems import Problem, as_reason, printable
from evidentiality.notation.spans import Parsed, Span, rewrite
from evidentiality.notation.syntax import LABEL_NAMES, unescape

# Tints are translucent and text keeps the page's colour, so this reads on light and dark pages alike.
STYLE = """\
.ev-text{white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.7}
.ev-span{background:rgba(var(--ev),.14);border-bottom:2px solid rgb(var(--ev));border-radius:3px 3px 0 0}
.ev-m{--ev:0,158,115}
.ev-u{--ev:40,130,210;border-bottom-style:dotted}
.ev-g{--ev:220,140,0;border-bottom-style:dashed}
.ev-d{--ev:170,100,200;border-bottom:3px double rgb(var(--ev))}
.ev-label{font:600 .7em system-ui,sans-serif;text-transform:uppercase;letter-spacing:.04em;white-space:nowrap;
padding:.1em .4em;border:1px solid rgb(var(--ev));border-radius:3px;vertical-align:.1em}
.ev-note{font-size:.82em;font-style:italic;opacity:.85}
.ev-note q{font:.95em ui-monospace,monospace}
.ev-mark{background:rgba(220,50,50,.18);color:inherit;text-decoration:underline wavy rgb(220,50,50)}
.ev-problems{font-size:.85em;margin:.5em 0}
"""


class Mark(NamedTuple):
    """A range of the original text to highlight. It may cross tags and other marks."""

    start: int
    end: int
    title: str = ""
    css_class: str = ""
    id: str = ""
    """Given to the first piece of the highlight, so that a link can reach it."""


def to_html(document: Parsed, problems: Sequence[Problem]) -> str:
    """The text with its style and its problems, complete in itself."""
    fragment = to_fragment(document, [Mark(problem.start, problem.end, problem.message) for problem in problems])
    items = "".join(f"<li>{escape(as_reason(problem))}</li>" for problem in problems)
    return f"<style>{STYLE}</style>{fragment}" + (f'<ul class="ev-problems">{items}</ul>' if items else "")


def to_fragment(document: Parsed, marks: Iterable[Mark] = ()) -> str:
    """One element, to be shown under `STYLE`. All text is escaped, and each label is also spelt out."""
    marker = _Marker(marks)

    def words(piece: str, start: int | None) -> str:
        if start is None or not piece:
            return _text(piece)
        pieces = marker.pieces(start, start + len(piece))
        return "".join(marker.wrap(_text(unescape(document.text[first:last])), first, last) for first, last in pieces)

    def labelled(span: Span, claim: Callable[[], str]) -> str:
        label = marker.wrap(f'<span class="ev-label">{LABEL_NAMES[span.label]}</span>', span.start, span.body_start)
        html = f'<span class="ev-span ev-{span.label}">{label} {claim()}'
        if note := _note(span):
            html += " " + marker.wrap(f'<span class="ev-note">[{note}]</span>', span.body_end, span.end)
        return f"{html}</span>"

    return f'<div class="ev-text" dir="auto">{rewrite(document, words, labelled)}</div>'


def _note(span: Span) -> str:
    if not span.closed:
        return "not closed"
    if not span.quotes:
        return _text(span.note) or ("no source" if span.label == "m" else "")
    after = [span.checked_by and f"checked by {_text(span.checked_by)}", "unconfirmed" if span.unconfirmed else ""]
    return ", ".join(filter(None, [_text(span.source), *(f"<q>{_text(quote)}</q>" for quote in span.quotes), *after]))


def _text(text: str) -> str:
    return escape(printable(text.replace("\r\n", "\n").replace("\r", "\n")))


class _Marker:
    """Lays marks over pieces of the text, which must be given from left to right."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._waiting = sorted((mark for mark in marks if mark.end > mark.start), reverse=True)
        self._cuts = sorted({offset for mark in self._waiting for offset in (mark.start, mark.end)})
        self._active: list[Mark] = []

    def pieces(self, start: int, end: int) -> Iterable[tuple[int, int]]:
        cuts = self._cuts[bisect_right(self._cuts, start) : bisect_left(self._cuts, end)]
        return zip([start, *cuts], [*cuts, end], strict=True)

    def wrap(self, html: str, start: int, end: int) -> str:
        while self._waiting and self._waiting[-1].start < end:
            self._active.append(self._waiting.pop())
        self._active = [mark for mark in self._active if mark.end > start]
        for mark in self._active:
            attributes = {"class": f"ev-mark {mark.css_class}".strip(), "title": mark.title, "id": mark.id}
            written = "".join(f' {name}="{_text(value)}"' for name, value in attributes.items() if value)
            html = f"<mark{written}>{html}</mark>"
        self._active = [mark._replace(id="") for mark in self._active]
        return html
