"""Walks a document from left to right, for the renderers."""

from collections.abc import Iterator
from typing import NamedTuple

from evidentiality.notation.document import Document, Span
from evidentiality.notation.edges import Edges, find_edges


class Words(NamedTuple):
    """A range of the text with no tag in it."""

    start: int
    end: int


class Opening(NamedTuple):
    span: Span
    edges: Edges


class Closing(NamedTuple):
    span: Span
    edges: Edges


def walk(document: Document, *, stray_tags: bool = True) -> Iterator[Words | Opening | Closing]:
    """Words and tags in order. A closing tag that ends no span stays among the words only with `stray_tags`."""
    strays = [] if stray_tags else [p for p in reversed(document.problems) if p.code in ("unopened", "overlap")]

    def words(start: int, end: int) -> Iterator[Words]:
        while strays and strays[-1].start < end:
            stray = strays.pop()
            yield Words(start, stray.start)
            start = stray.end
        if start < end:
            yield Words(start, end)

    position = 0
    for tag in _tags(document):
        edges = tag.edges
        start, end = (edges.start, edges.claim_start) if isinstance(tag, Opening) else (edges.claim_end, edges.end)
        yield from words(position, start)
        yield tag
        position = max(position, end)
    yield from words(position, len(document.text))


def _tags(document: Document) -> Iterator[Opening | Closing]:
    closings: list[Closing] = []
    for span in document.spans:
        while len(closings) > span.depth:
            yield closings.pop()
        edges = find_edges(document.text, span.start, span.body_start, span.body_end, span.end)
        closings.append(Closing(span, edges))
        yield Opening(span, edges)
    yield from reversed(closings)
