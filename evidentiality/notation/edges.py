"""Where a claim's words start and stop, once its tags and what clings to them are set aside."""

import re
from typing import NamedTuple

_EMPHASIS = re.compile(r"\*{1,3}|_{1,3}")
_NEEDS_NO_SPACE_BEFORE = ".,;:!?)]}”’。，；：！？*_"
_NEEDS_NO_SPACE_AFTER = "([{“‘*_\ufeff"


class Edges(NamedTuple):
    """`text[start:claim_start]` and `text[claim_end:end]` go when the label goes."""

    start: int
    claim_start: int
    claim_end: int
    end: int
    space_before: str
    space_after: str
    """The space inside a tag, where it is all that parts the claim from its neighbour."""


def find_edges(text: str, start: int, body_start: int, body_end: int, end: int) -> Edges:
    opening = _emphasis_round(text, start, body_start)[: body_end - body_start]
    body = text[body_start + len(opening) : body_end]
    closing = _emphasis_round(text, body_end, end) if end > body_end else ""
    # In `**(g)It is **low**(/g)**` the last marks of the body belong to its words and not to the tag.
    if closing and not (body.endswith(closing) and body.count(closing) % 2):
        closing = ""
    body = body.removesuffix(closing)
    claim = body.strip()
    leading = body[: len(body) - len(body.lstrip())]
    trailing = body[len(leading) + len(claim) :]
    claim_start = body_start + len(opening) + len(leading)
    start, end = start - len(opening), end + len(closing)
    before, after = text[start - 1 : start], text[end : end + 1]
    return Edges(
        start,
        claim_start,
        claim_start + len(claim),
        end,
        "" if before.isspace() or before in _NEEDS_NO_SPACE_AFTER else leading,
        "" if after.isspace() or after in _NEEDS_NO_SPACE_BEFORE else trailing,
    )


def _emphasis_round(text: str, start: int, end: int) -> str:
    """The marks on both sides of a tag, as in `**(g)**`."""
    match = _EMPHASIS.match(text, end)
    marks = match[0] if match else ""
    while marks and not text.endswith(marks, 0, start):
        marks = marks[1:]
    return marks
