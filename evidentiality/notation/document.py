"""What reading a text gives back: a document with its spans and problems, or a check's verdict."""

from dataclasses import dataclass

from evidentiality.notation.html import to_html
from evidentiality.notation.problems import Problem
from evidentiality.notation.spans import Span
from evidentiality.notation.syntax import MAX_LENGTH, Label, TextTooLongError

__all__ = ["MAX_LENGTH", "Document", "Label", "Problem", "Span", "TextTooLongError", "Verdict"]


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its spans, in order of opening, and its problems, in order of position."""

    text: str
    spans: tuple[Span, ...]
    problems: tuple[Problem, ...]

    def _repr_html_(self) -> str:
        return to_html(self, self.problems)


@dataclass(frozen=True)
class Verdict:
    """The answer of a check. It is true when the text is allowed."""

    allowed: bool
    reasons: tuple[str, ...] = ()
    """Why not, in words that can be sent back to the writer."""

    def __bool__(self) -> bool:
        return self.allowed
