"""Provenance labels for text that agents hand to one another: (u) given, (m) checked, (g) guessed, (d) decided."""

from evidentiality.ledger import Claim, Evidence, Finding, Hop, Ledger, LedgerVerdict, Trace
from evidentiality.notation.document import Document, Problem, Span, TextTooLongError, Verdict
from evidentiality.notation.parser import Stream, gate, parse
from evidentiality.notation.render import render, strip
from evidentiality.notation.write import escape, label
from evidentiality.prompting import instructions

__all__ = [
    "Claim",
    "Document",
    "Evidence",
    "Finding",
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
    "instructions",
    "label",
    "parse",
    "render",
    "strip",
]
