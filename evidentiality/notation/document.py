"""What reading a text gives back: its spans, its problems, and a check's verdict."""

from dataclasses import dataclass
from typing import Literal

Label = Literal["u", "m", "g", "d"]
ProblemCode = Literal["unclosed", "unopened", "overlap", "mismatched", "no_source", "empty", "too_deep"]

LABEL_NAMES: dict[Label, str] = {"u": "given", "m": "checked", "g": "guess", "d": "decided"}

MAX_LENGTH = 2_000_000
MAX_DEPTH = 64


class TextTooLongError(ValueError):
    """The text has more than 2,000,000 characters."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    """One labelled claim. Offsets count characters in the original text, and a part that is absent is ""."""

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


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its spans, in order of opening, and its problems, in order of position."""

    text: str
    spans: tuple[Span, ...]
    problems: tuple[Problem, ...]

    def _repr_html_(self) -> str:
        from evidentiality.notation.html import to_html  # Imported late: the renderers are built on this module.

        return to_html(self)


@dataclass(frozen=True)
class Verdict:
    """The answer of a check. It is true when the text is allowed."""

    allowed: bool
    reasons: tuple[str, ...] = ()
    """Why not, in words that can be sent back to the writer."""

    def __bool__(self) -> bool:
        return self.allowed
