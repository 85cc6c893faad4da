"""From text to document: find the tags, mend them so that they balance, and let the grammar nest them."""

from collections.abc import Iterator

from lark import Token, Tree

from evidentiality.notation.document import Document, Span
from evidentiality.notation.edges import Edges, find_edges
from evidentiality.notation.notes import read_note
from evidentiality.notation.pairing import Pair, pair_tags
from evidentiality.notation.problems import find_problems
from evidentiality.notation.syntax import CLOSE, OPEN, find_tags, grammar, require_text, unescape


def parse(text: str) -> Document:
    """Read the labels in `text`. Faults come back as `.problems`.

    Raises:
        TextTooLongError: past 2,000,000 characters. No shorter string raises.
    """
    require_text(text)
    pairs, mended = pair_tags(text, find_tags(text))
    return Document(text, build_spans(text, pairs), find_problems(text, pairs, mended))


def build_spans(text: str, pairs: list[Pair], *, depth: int = 0) -> tuple[Span, ...]:
    """The spans of `pairs`, which nest properly and are in order of opening."""
    if not pairs:
        return ()
    parser = grammar().parse_interactive("", start="start")
    for terminal in _terminals(pairs):
        parser.feed_token(Token(terminal, ""))
    spans: list[Span] = []
    remaining = iter(pairs)
    for tree in _inner(parser.feed_token(Token("$END", ""))):
        spans += _read_span(text, tree, remaining, depth)[1]
    return tuple(spans)


def _terminals(pairs: list[Pair]) -> Iterator[str]:
    """The tags' terminals in the order of the text, where a tag that ends at an offset precedes one that starts."""
    tags = sorted((tag for pair in reversed(pairs) for tag in pair), key=lambda tag: (tag[2], tag[0] == OPEN, tag[3]))
    return (tag[0] for tag in tags)


def _inner(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree)]


def _read_span(text: str, tree: Tree[Token], pairs: Iterator[Pair], depth: int) -> tuple[Edges, list[Span]]:
    """The span of `tree`, followed by all those inside it."""
    (_, label, start, body_start, _), (terminal, _, body_end, end, written_note) = next(pairs)
    edges = find_edges(text, start, body_start, body_end, end)
    words: list[str] = []
    nested: list[Span] = []
    position = edges.claim_start
    for child in _inner(tree):
        inner, spans = _read_span(text, child, pairs, depth + 1)
        words += [unescape(text[position : inner.start]), inner.space_before, spans[0].text, inner.space_after]
        nested += spans
        position = inner.end
    words.append(unescape(text[position : edges.claim_end]))
    note = read_note(written_note)
    span = Span(
        label=label,
        text="".join(words).strip(),
        note=note.text,
        source=note.source,
        quotes=note.quotes,
        checked_by=note.checked_by,
        unconfirmed=note.unconfirmed,
        start=start,
        end=end,
        body_start=body_start,
        body_end=body_end,
        closed=terminal == CLOSE,
        depth=depth,
    )
    return edges, [span, *nested]
