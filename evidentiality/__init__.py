"""Provenance labels for text that agents hand to one another: (u) given, (m) checked, (g) guessed, (d) decided."""

from evidentiality.document import Document, Problem, Span, TextTooLongError, Verdict
from evidentiality.gate import gate
from evidentiality.ledger import Hop, Ledger, LedgerVerdict, Trace
from evidentiality.parser import parse
from evidentiality.render import render, strip
from evidentiality.stream import Stream
from evidentiality.write import escape, label

__all__ = [
    "Document",
    "Hop",
    "Ledger",
    "LedgerVerdict",
    "Problem",
    "Span",
    "Stream",
    "TextTooLongError",
    "Trace",
    "Verdict",
    "escape",
    "gate",
    "label",
    "parse",
    "render",
    "strip",
]
