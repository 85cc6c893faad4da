"""Provenance labels for text that agents hand to one another: (u) given, (m) checked, (g) guessed, (d) decided."""

from evidentiality.document import Document, Problem, Span, TextTooLongError, Verdict
from evidentiality.gate import gate
from evidentiality.parser import parse
from evidentiality.render import render, strip
from evidentiality.stream import Stream
from evidentiality.write import escape, label

__all__ = [
    "Document",
    "Problem",
    "Span",
    "Stream",
    "TextTooLongError",
    "Verdict",
    "escape",
    "gate",
    "label",
    "parse",
    "render",
    "strip",
]
