"""The three ways to read a text: whole, as it arrives, and for a yes or no before an action."""

import re

from evidentiality.notation.document import Document, Span, Verdict
from evidentiality.notation.notes import read_note
from evidentiality.notation.pairing import Pairing, in_order, limit_depth, pair_tags
from evidentiality.notation.problems import as_reason, find_problems, quote
from evidentiality.notation.spans import build_spans
from evidentiality.notation.syntax import CLOSE, Tag, certain_tags, find_tags, require_text
from evidentiality.text.layout import unlabelled_claims

_SETTLES = frozenset(')）`"“”\r\n')
_UNFINISHED_EMPHASIS = re.compile(r"[*_]{0,2}\Z")
# Text that stays unsettled is read again with each chunk. This caps the rereading, as a multiple of the length.
_MOST_READINGS = 30


def parse(text: str) -> Document:
    """Read the labels in `text`. Faults come back as `.problems`, and only `TextTooLongError` is raised."""
    require_text(text)
    pairs, mended = pair_tags(text)
    return Document(text, build_spans(text, pairs), find_problems(text, pairs, mended))


def gate(text: str, allow_guesses: bool = False) -> Verdict:
    """Say whether `text` is fit to act on, by its form alone.

    It is when it has a labelled claim, and no problem, guess, unconfirmed claim or claim outside a label.
    `allow_guesses` lets `(g)` spans through and changes nothing else.

    The gate believes the labels: an `(m)` with an invented source passes. `Ledger` is what checks them.
    """
    require_text(text)
    pairs, mended = pair_tags(text)  # The tags say all that the gate needs, and spans would cost it much more.
    reasons = [as_reason(problem) for problem in find_problems(text, pairs, mended)]
    for opener, closer in pairs:
        if opener.label == "g" and not allow_guesses:
            reasons.append(f"{quote(text[opener.end : closer.start])} is a guess. Check it before acting on it.")
        elif closer.note and read_note(closer.note).unconfirmed:
            reasons.append(f"{quote(text[opener.end : closer.start])} is unconfirmed. Check it before acting on it.")
    strays = [(fault.tag.start, fault.tag.end) for fault in mended]  # Each has its own reason, and is no claim besides.
    for start, end in unlabelled_claims(
        text, sorted([(opener.start, closer.end) for opener, closer in pairs] + strays)
    ):
        reasons.append(f"{quote(text[start:end])} has no label. Label it (u), (m) or (g), or leave it out.")
    if not pairs:
        reasons.append("There is no labelled claim.")
    return Verdict(not reasons, tuple(reasons))


class Stream:
    """Takes a text in chunks, split anywhere, and gives each span once its closing tag is certain.

    Where the labels have a fault, or prose such as `Weight (g)` turns out to open a span, later text can change an
    earlier span's nesting. The document from `close` has the last word.
    """

    def __init__(self) -> None:
        self._text = ""
        self._settled = self._characters_read = 0
        self._may_close = self._must_look_again = self._too_deep = False
        self._waiting: list[Tag] = []
        self._pairing = Pairing()
        self._document: Document | None = None

    def feed(self, chunk: str) -> tuple[Span, ...]:
        """Add a chunk, and get the spans that it closed, inner before outer."""
        if self._document is not None:
            raise ValueError("This stream is closed. Start a new Stream for the next text.")
        require_text(chunk, after=len(self._text))
        text, self._text = self._text, ""
        text += chunk  # With only one reference to it, CPython grows the string in place.
        self._text = text
        self._may_close |= "/" in chunk or "／" in chunk
        self._must_look_again |= self._may_close and not _SETTLES.isdisjoint(chunk)
        if self._too_deep or not self._must_look_again or self._characters_read > _MOST_READINGS * len(text):
            return ()
        spans: list[Span] = []
        for tag in self._settle():
            made = len(self._pairing.pairs)
            self._waiting = self._pairing.take(text, [*self._waiting, tag], final=False)
            for index in range(made, len(self._pairing.pairs)):
                spans += self._closed_span(index)
        return tuple(spans)

    def close(self) -> Document:
        """End the text, and get the same document as `parse` gives, with every span and problem."""
        self._document = self._document or parse(self._text)
        return self._document

    def _settle(self) -> list[Tag]:
        """The new tags, up to the last closing tag that no later chunk can change."""
        text, start = self._text, self._settled
        self._characters_read += len(text) - start
        self._must_look_again = False
        for tag in certain_tags(text[start:]):
            if tag.terminal == CLOSE:
                if text[start + tag.start - 1] in "*_" and _UNFINISHED_EMPHASIS.match(text, start + tag.end):
                    self._must_look_again = True
                    break
                self._settled = start + tag.end
        self._may_close = any(text.find(slash, self._settled) >= 0 for slash in "/／")
        return [tag for tag in find_tags(text, start) if tag.end <= self._settled] if self._settled > start else []

    def _closed_span(self, index: int) -> tuple[Span, ...]:
        pairs, first = self._pairing.pairs, index
        opener, closer = pairs[index]
        if self._too_deep or closer.terminal != CLOSE:
            return ()
        while first and pairs[first - 1][0].start > opener.start:
            first -= 1
        nested, too_deep = limit_depth(in_order(pairs[first : index + 1]))
        self._too_deep = bool(too_deep)
        closed_since = sum(outer.start < opener.start for outer, _ in pairs[index + 1 :])
        depth = self._pairing.depth_at(self._text, opener.start) + closed_since
        return () if too_deep else build_spans(self._text, nested, depth=depth)[:1]
