"""Finds the faults inside spans, and words every fault as a problem with a place and a fix."""

import re
import unicodedata
from bisect import bisect_right

from evidentiality.notation.document import MAX_DEPTH, Problem
from evidentiality.notation.notes import read_note
from evidentiality.notation.pairing import Fault, Pair
from evidentiality.notation.syntax import CLOSE

_CLOSING_TAGS = {"u": "(/u: who said it)", "m": "(/m: the source)", "g": "(/g)", "d": "(/d)"}
_BLANK = re.compile(r"[\s*_~.…\u200b-\u200d\u2060\ufeff]*+")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BEFORE, _AFTER = 50, 40
_LONGEST_QUOTE = 120


def find_problems(text: str, pairs: list[Pair], mended: list[Fault]) -> tuple[Problem, ...]:
    faults = list(mended)
    for opener, closer in pairs:
        if closer[0] != CLOSE:
            continue
        if not text[opener[3]].isalnum() and _BLANK.fullmatch(text, opener[3], closer[2]):
            faults.append(("empty", opener, None))
        if opener[1] == closer[1] == "m" and not read_note(closer[4]).names_source:
            faults.append(("no_source", closer, None))
    if not faults:
        return ()
    line_starts = [int(text.startswith("\ufeff")), *(match.end() for match in _LINE_BREAK.finditer(text))]
    return tuple(_problem(text, line_starts, fault) for fault in sorted(faults, key=lambda fault: fault[1][2]))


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
    code, (_, _, start, end, _), _ = fault
    line = bisect_right(line_starts, start)
    line_start = line_starts[line - 1]
    message, fix = _wording(fault)
    return Problem(
        code=code,
        message=message,
        fix=fix,
        line=line,
        column=start - line_start + 1,
        start=start,
        end=end,
        excerpt=_excerpt(text, line_start, start, end),
    )


def _wording(fault: Fault) -> tuple[str, str]:
    code, tag, other_tag = fault
    label, other = tag[1], (other_tag or tag)[1]
    match code:
        case "unclosed" if other_tag:
            return f"The closing tag of this ({label}) is cut off.", 'Balance its brackets and end it with ")".'
        case "unclosed":
            return f"({label}) is never closed.", f"Add {_CLOSING_TAGS[label]} where the claim ends."
        case "unopened":
            return f"(/{label}) closes nothing.", f"Add ({label}) where the claim starts, or remove this tag."
        case "overlap":
            return (
                f"({label}) starts inside a ({other}) span and ends outside it.",
                f"Close the inner span first: put (/{label}) before (/{other}).",
            )
        case "mismatched":
            return (
                f"The span opens with ({other}) but closes with (/{label}).",
                f"Use one label at both ends: close it with {_CLOSING_TAGS[other]}.",
            )
        case "no_source":
            return (
                "(m) names no source.",
                "Name the document or tool that you checked, after the colon. If you checked none, use (u) or (g).",
            )
        case "empty":
            return f"The ({label}) span is empty.", "Put the claim between the tags, or remove them."
        case "too_deep":
            return f"Spans are nested more than {MAX_DEPTH} deep.", "Close each span before the next one starts."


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
