"""Parsing a text while it arrives."""

import re

from evidentiality.notation.document import Document, Span
from evidentiality.notation.pairing import Pairing, limit_depth, opens_at
from evidentiality.notation.parser import build_spans, parse
from evidentiality.notation.syntax import CLOSE, Tag, certain_tags, find_tags, require_text

_SETTLES = re.compile(r'[)）`"“”\r\n]')
_UNFINISHED_EMPHASIS = re.compile(r"[*_]{0,2}\Z")
# Text that stays unsettled is read again with each chunk. This caps the rereading, as a multiple of the length.
_MOST_READINGS = 200


class Stream:
    """Takes a text in chunks, split anywhere, and gives each span once its closing tag is certain.

    Where the labels have a fault, or prose such as `Weight (g)` turns out to open a span, later text can change an
    earlier span's nesting. The document from `close` has the last word.
    """

    def __init__(self) -> None:
        self._text = ""
        self._settled = 0
        self._characters_read = 0
        self._must_look_again = False
        self._last_slash = -1
        self._waiting: list[Tag] = []
        self._pairing = Pairing()
        self._too_deep = False
        self._document: Document | None = None

    def feed(self, chunk: str) -> tuple[Span, ...]:
        """Add a chunk, and get the spans that it closed, inner before outer."""
        if self._document is not None:
            raise ValueError("This stream is closed. Start a new Stream for the next text.")
        require_text(chunk, after=len(self._text))
        if "/" in chunk or "／" in chunk:
            self._last_slash = len(self._text) + len(chunk) - 1
        # With only one reference to it, CPython grows the string in place.
        text, self._text = self._text, ""
        text += chunk
        self._text = text
        if self._too_deep or self._last_slash < self._settled:
            return ()
        self._must_look_again |= bool(_SETTLES.search(chunk))
        if not self._must_look_again or self._characters_read > _MOST_READINGS * len(text):
            return ()
        return self._advance()

    def close(self) -> Document:
        """End the text, and get the same document as `parse` gives, with every span and problem."""
        if self._document is None:
            self._document = parse(self._text)
        return self._document

    def _advance(self) -> tuple[Span, ...]:
        self._characters_read += len(self._text) - self._settled
        self._must_look_again = False
        end = self._settled_end()
        if end == self._settled:
            return ()
        tags = [tag for tag in find_tags(self._text, self._settled) if tag[3] <= end]
        self._settled = end
        spans: list[Span] = []
        for tag in tags:
            made = len(self._pairing.pairs)
            self._waiting = self._pairing.take(self._text, [*self._waiting, tag], final=False)
            for index in range(made, len(self._pairing.pairs)):
                spans += self._closed_span(index)
        return tuple(spans)

    def _settled_end(self) -> int:
        """The end of the last closing tag that no later chunk can change. All before it is then certain too."""
        text = self._text
        end = start = self._settled
        for terminal, _, tag_start, tag_end, _ in certain_tags(text[start:]):
            if terminal == CLOSE:
                if text[start + tag_start - 1] in "*_" and _UNFINISHED_EMPHASIS.match(text, start + tag_end):
                    self._must_look_again = True
                    break
                end = start + tag_end
        return end

    def _closed_span(self, index: int) -> tuple[Span, ...]:
        pairs = self._pairing.pairs
        if self._too_deep or pairs[index][1][0] != CLOSE:
            return ()
        start = opens_at(pairs[index])
        first = index
        while first and opens_at(pairs[first - 1]) > start:
            first -= 1
        nested, too_deep = limit_depth(sorted(pairs[first : index + 1], key=opens_at))
        if too_deep:
            self._too_deep = True
            return ()
        depth = self._pairing.depth_at(start) + sum(opens_at(later) < start for later in pairs[index + 1 :])
        return build_spans(self._text, nested, depth=depth)[:1]
