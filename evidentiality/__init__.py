"""Provenance labels for text that agents hand to one another: (u) given, (m) checked, (g) guessed, (d) decided."""

from evidentiality.document import Document, Problem, Span, TextTooLongError, Verdict
from evidentiality.gate import gate
from evidentiality.parser import parse
from evidentiality.render import render, strip

__all__ = [
    "Document",
    "Problem",
    "Span",
    "TextTooLongError",
    "Verdict",
    "gate",
    "parse",
    "render",
    "strip",
]
