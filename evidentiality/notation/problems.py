"""Finds the faults inside spans, and words every fault as a problem with a place and a fix."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evidentiality.notation.notes import read_note
from evidentiality.notation.syntax import CLOSE, MAX_DEPTH, Tag

ProblemCode = Literal["unclosed", "unopened", "overlap", "mismatched", "no_source", "empty", "too_deep"]

# What is wrong, and the fix. `label` is that of the tag at fault, and `other` that of the other tag involved.
_WORDING = {
    "unclosed": ("({label}) is never closed.", "Add {closing} where the claim ends."),
    "cut_off": ("The closing tag of this ({label}) is cut off.", 'Balance its brackets and end it with ")".'),
    "unopened": ("(/{label}) closes nothing.", "Add ({label}) where the claim starts, or remove this tag."),
    "overlap": (
        "({label}) starts inside a ({other}) span and ends outside it.",
        "Close the inner span first: put (/{label}) before (/{other}).",
    ),
    "mismatched": (
        "The span opens with ({other}) but closes with (/{label}).",
        "Use one label at both ends: close it with {closing}.",
    ),
    "no_source": (
        "(m) names no source.",
        "Name the document or tool that you checked, after the colon. If you checked none, use (u) or (g).",
    ),
    "empty": ("The ({label}) span is empty.", "Put the claim between the tags, or remove them."),
    "too_deep": (f"Spans are nested more than {MAX_DEPTH} deep.", "Close each span before the next one starts."),
}
_CLOSING_TAGS = {"u": "(/u: who said it)", "m": "(/m: the source)", "g": "(/g)", "d": "(/d)"}
_BLANK = re.compile(r"[\s*_~.…\u200b-\u200d\u2060\ufeff]*+")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BEFORE, _AFTER, _LONGEST_QUOTE = 50, 40, 120


class Fault(NamedTuple):
    code: ProblemCode
    tag: Tag
    other: Tag | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    """A fault in the labels. `str(problem)` shows its place and its fix, ready to send back to the writer."""

    code: ProblemCode
    message: str
    fix: str
    line: int
    column: int
    """Lines and columns count from 1."""
    start: int
    end: int
    """`text[start:end]` is the tag at fault."""
    excerpt: str
    """Two lines: the text round the fault, and carets under the tag."""

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.message}\n{self.excerpt}\n{self.fix}"


def find_problems(text: str, pairs: list[tuple[Tag, Tag]], mended: list[Fault]) -> tuple[Problem, ...]:
    faults = list(mended)
    for opener, closer in pairs:
        if closer.terminal != CLOSE:
            continue
        if not text[opener.end].isalnum() and _BLANK.fullmatch(text, opener.end, closer.start):
            faults.append(Fault("empty", opener))
        if opener.label == closer.label == "m" and not read_note(closer.note).names_source:
            faults.append(Fault("no_source", closer))
    if not faults:
        return ()
    line_starts = [int(text.startswith("\ufeff")), *(match.end() for match in _LINE_BREAK.finditer(text))]
    return tuple(_problem(text, line_starts, fault) for fault in sorted(faults, key=lambda fault: fault.tag.start))


def printable(text: str) -> str:
    """The text with all that could drive a terminal or reorder a line replaced. Tabs and line feeds stay."""
    return _CONTROL.sub("\ufffd", text)


def quote(text: str) -> str:
    """Untrusted text for a reason: in quotes, short, and on one line."""
    words = text[: 2 * _LONGEST_QUOTE].strip()
    if "  " in words or not words.isprintable():  # Seldom true, and the gate quotes every guess.
        words = printable(" ".join(words.split()))
    return f'"{words}"' if len(words) <= _LONGEST_QUOTE else f'"{words[:_LONGEST_QUOTE]}..."'


def as_reason(problem: Problem) -> str:
    """A problem on one line, without its excerpt."""
    return f"Line {problem.line}, column {problem.column}: {problem.message} {problem.fix}"


def _problem(text: str, line_starts: list[int], fault: Fault) -> Problem:
    code, tag, other = fault.code, fault.tag, (fault.other or fault.tag).label
    wording = _WORDING["cut_off" if code == "unclosed" and fault.other else code]
    message, fix = (part.format(label=tag.label, other=other, closing=_CLOSING_TAGS[other]) for part in wording)
    start, end, line = tag.start, tag.end, bisect_right(line_starts, tag.start)
    column, excerpt = start - line_starts[line - 1] + 1, _excerpt(text, line_starts[line - 1], start, end)
    return Problem(code=code, message=message, fix=fix, line=line, column=column, start=start, end=end, excerpt=excerpt)


def _excerpt(text: str, line_start: int, start: int, end: int) -> str:
    first = max(line_start, start - _BEFORE)
    before = ("..." if first > line_start else "") + text[first:start]
    rest = _LINE_BREAK.split(text[start : start + _AFTER + 1], maxsplit=1)[0]
    shown = rest if len(rest) <= _AFTER else rest[:_AFTER] + "..."
    line = printable(before + shown).replace("\t", " ")
    carets = "^" * _width(rest[: min(end - start, _AFTER)])
    return f"    {line}\n    {' ' * _width(before)}{carets}"


def _width(text: str) -> int:
    """Columns on a terminal, so that the carets stay under Chinese or accented text."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))
