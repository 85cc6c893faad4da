"""Rewrite a message's tags so that each claim has the label it has earned. The words are left alone."""

import re
from collections.abc import Sequence

from evidentiality.ledger.claims import Claim
from evidentiality.ledger.rules import Ruling
from evidentiality.notation.document import Document
from evidentiality.notation.syntax import reference

_UNSAFE_IN_NOTE = re.compile(r"[()（）`\r\n]")


def repair(document: Document, rulings: Sequence[tuple[Claim, Ruling]]) -> str:
    text = document.text
    faulty = {problem.start: problem for problem in document.problems}
    tags: set[int] = set()
    # Start, end, the order among edits at one place, and the new text.
    edits: list[tuple[int, int, int, str]] = []
    for claim, ruling in rulings:
        span = claim.span
        if span is None:
            if ruling.reason:
                edits.append((claim.start, claim.start, 1, f"({ruling.label})"))
                edits.append((claim.end, claim.end, -1, _closing_tag(ruling.label, ruling.note)))
            continue
        tags |= {span.start, span.body_end}
        problems = [faulty[start].code for start in (span.start, span.body_end) if start in faulty]
        if "empty" in problems or not span.text:
            opening = closing = ""
        elif ruling.reason:
            opening, closing = f"({ruling.label})", _closing_tag(ruling.label, ruling.note)
        elif "no_source" in problems:
            opening, closing = "(g)", "(/g)"
        elif problems or not span.closed:
            opening, closing = f"({span.label})", _closing_tag(span.label, span.note)
        else:
            continue
        edits.append((span.start, span.body_start, 1, opening))
        edits.append((span.body_end, span.end, -1 - span.depth, closing))
    edits += [(problem.start, problem.end, 0, "") for start, problem in faulty.items() if start not in tags]
    pieces, position = [], 0
    for start, end, _, replacement in sorted(edits):
        pieces += [text[position:start], replacement]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _closing_tag(label: str, note: str) -> str:
    safe = _UNSAFE_IN_NOTE.sub(lambda match: reference(match[0]), note)
    return f"(/{label}: {safe})" if safe else f"(/{label})"
