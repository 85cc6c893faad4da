"""Picks the parts of a long result that bear on a claim, so that the cost of a check does not grow with the result."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from evidentiality.ledger.record import RECENT, Source
from evidentiality.ledger.statements import Statement, keys_of

Range = tuple[int, int]

_CHUNK = 400
_MOST_HITS = 40
_BOUNDARY = re.compile(r"\n|\\n|(?<=[.}]),? ")
_DIGITS = re.compile(r"\d[\d,]*(?:\.\d+)?")
_PASSAGE_BREAK = re.compile(r"\n|\\n|(?<=[a-z\d%)][.!?]) +(?=[A-Z])|(?<=。)|(?<=[}\]]), (?=[{\[])|(?<=\[)(?=[{\[])")


def needles_of(statements: Iterable[Statement]) -> list[str]:
    """What to look for in lower-case text: each stem, and each number with and without its commas."""
    found = set()
    for statement in statements:
        numbers = [number.rstrip(",") for number in _DIGITS.findall(statement.text)]
        found |= {*statement.keys, *numbers, *(number.replace(",", "") for number in numbers)}
    return sorted(found, key=lambda needle: (-len(needle), needle))[:150]


def ranked(sources: Sequence[Source], statement: Statement) -> list[tuple[float, Source]]:
    """The sources with the share of the statement's words and numbers that each has, best and then newest first."""
    needles = needles_of([statement])
    scored = [
        (sum(source.mentions(needle) for needle in needles) / (len(needles) or 1), source)
        for source in sources[:RECENT]
    ]
    return sorted(scored, key=lambda pair: -pair[0])


def excerpts(source: Source, needles: Iterable[str], size: int, keep: Iterable[Range] = ()) -> list[Range]:
    """About `size` characters of the evidence: the places in `keep`, both ends, and where the rarest needles are."""
    text = source.evidence
    if len(text) <= size:
        return [(0, len(text))]
    worth: Counter[int] = Counter({0: 2, (len(text) - 1) // _CHUNK: 3, max(0, len(text) - _CHUNK) // _CHUNK: 2})
    for start, end in keep:
        worth.update(dict.fromkeys(range(max(0, start - 80) // _CHUNK, (end + 80) // _CHUNK + 1), 100))
    for needle in needles:
        hits: list[int] = []
        while len(hits) < _MOST_HITS and (hit := source.folded.find(needle, hits[-1] + _CHUNK if hits else 0)) >= 0:
            hits.append(hit)
        for hit in hits:
            worth[hit // _CHUNK] += 1 / len(hits)  # type: ignore[assignment]
    ranked = [chunk for chunk, _ in worth.most_common()]
    neighbours = [chunk + step for step in range(1, size // _CHUNK) for chunk in ranked[:3]]
    chosen = [chunk for chunk in dict.fromkeys(ranked + neighbours) if chunk * _CHUNK < len(text)]
    ranges: list[Range] = []
    for chunk in sorted(chosen[: max(1, size // _CHUNK)]):
        start, end = _cut(text, chunk * _CHUNK, back=True), _cut(text, (chunk + 1) * _CHUNK, back=False)
        ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] >= start else start, end))
    return ranges


def near(source: Source, statement: Statement, keep: Iterable[Range] = ()) -> str:
    """As much of the evidence as the rules read for one statement."""
    ranges = excerpts(source, needles_of([statement]), 3200, keep)
    return "\n".join(source.evidence[start:end] for start, end in ranges)


def passages(text: str) -> list[str]:
    """The sentences, lines and JSON records of a text."""
    return [passage for piece in _PASSAGE_BREAK.split(text) if (passage := piece.strip())]


def closest(text: str, evidence: str) -> str:
    """The passage that has most of a text's words."""
    wanted = keys_of(text)
    return max(passages(evidence) or [""], key=lambda passage: len(wanted & keys_of(passage)))


def _cut(text: str, position: int, *, back: bool) -> int:
    """A place near `position` where a cut splits no line, or failing that no word."""
    if not 0 < position < len(text):
        return min(position, len(text))
    start, end = (max(0, position - 100), position) if back else (position, position + 100)
    places = [match.end() for match in _BOUNDARY.finditer(text, start, end)] or [text.find(" ", start, end) + 1]
    return places[-1 if back else 0] or position
