"""Take a message apart into claims: each span's own words, and the sentences outside every span."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from evidentiality.notation.document import Document, Span
from evidentiality.notation.syntax import unescape
from evidentiality.reading.sentences import Sentence, cells, split_sentences
from evidentiality.reading.statements import Statement, read_statements

_LETTER = re.compile(r"[^\W_]")
_STRETCH = re.compile(r"[^\0]+")
_ONE_SENTENCE = re.compile(r"[A-Za-z][A-Za-z\d ,%$'/-]*+\.?")  # Most spans are, and need no splitting.
_TRIM = " \t\r\n*_|,;:-–—"
_LONGEST_SETTING = 300
_LONGEST_ROW = 5_000


@dataclass(frozen=True, slots=True)
class Claim:
    """What one label covers, or with no `span`, one stretch of unlabelled prose."""

    span: Span | None
    start: int
    end: int
    text: str
    statements: tuple[Statement, ...]
    setting: str = ""
    """The words around a claim too short to name its subject, as in "Rent is (m)$900(/m: lease)"."""


def find_claims(document: Document) -> list[Claim]:
    text = document.text
    bare = _blanked(text, 0, len(text), [span for span in document.spans if not span.depth])
    sentences = split_sentences(text) if _LETTER.search(bare) else []
    starts = [sentence.start for sentence in sentences]
    claims = [claim for sentence in sentences for claim in _unlabelled(bare, sentence)]
    for span, inner in zip(document.spans, _children(document.spans), strict=True):
        words = span.text
        if inner:
            own = unescape(" ".join(_blanked(text, span.body_start, span.body_end, inner).replace("\0", " ").split()))
            # (u) round nothing but other spans says who they came from.
            words = own if _LETTER.search(own) or span.label != "u" else span.text
        statements = _statements(words)
        setting = ""
        if sentences and sum(len(statement.terms) for statement in statements) < 2:
            sentence = sentences[max(0, bisect_right(starts, span.start) - 1)]
            setting = _setting(text, bare, sentence, span, has_subject=any(each.terms for each in statements))
        claims.append(Claim(span, span.start, span.end, words, statements, setting))
    return sorted(claims, key=lambda claim: claim.start)


def _children(spans: tuple[Span, ...]) -> list[list[Span]]:
    children: list[list[Span]] = []
    enclosing: list[list[Span]] = []
    for span in spans:
        del enclosing[span.depth :]
        if enclosing:
            enclosing[-1].append(span)
        children.append([])
        enclosing.append(children[-1])
    return children


def _blanked(text: str, start: int, end: int, spans: list[Span]) -> str:
    pieces = []
    for span in spans:
        pieces += [text[start : span.start], "\0" * (span.end - span.start)]
        start = span.end
    return "".join(pieces) + text[start:end]


def _statements(words: str) -> tuple[Statement, ...]:
    if _ONE_SENTENCE.fullmatch(words):
        return tuple(read_statements(words))
    sentences = [sentence for sentence in split_sentences(words) if sentence.kind != "header"]
    return tuple(
        statement
        for sentence in sentences
        if _LETTER.search(sentence.text)
        for statement in read_statements(_prose(sentence.text, sentence))
    )


def _prose(words: str, sentence: Sentence) -> str:
    """A table row is read as one clause."""
    return ": ".join(filter(None, cells(words))) if sentence.kind == "row" else words


def _unlabelled(bare: str, sentence: Sentence) -> list[Claim]:
    claims = []
    for stretch in _STRETCH.finditer(bare, sentence.start, sentence.end):
        words = stretch[0].strip(_TRIM)
        if _LETTER.search(words):
            start = stretch.start() + stretch[0].index(words)
            prose = unescape(_prose(words, sentence))
            statements = tuple(read_statements(prose))
            setting = "" if len(statements[0].terms) > 1 else _above(sentence)
            claims.append(Claim(None, start, start + len(words), prose, statements, setting))
    return claims


def _above(sentence: Sentence) -> str:
    return (sentence.heading if sentence.kind == "row" else sentence.lead_in or sentence.heading)[:_LONGEST_SETTING]


def _setting(text: str, bare: str, sentence: Sentence, span: Span, *, has_subject: bool) -> str:
    before = bare[max(sentence.start, span.start - _LONGEST_SETTING) : span.start]
    if sentence.kind == "row":
        column = text.count("|", sentence.start + 1, min(span.start, sentence.start + _LONGEST_ROW))
        row = bare[sentence.start : min(span.start, sentence.start + _LONGEST_SETTING)]
        label = row.lstrip("| ").partition("|")[0].replace("\0", "")
        return " ".join([label, *cells(sentence.lead_in[:_LONGEST_SETTING])[column : column + 1]]).strip()
    before = before.rpartition("\0")[2].strip(_TRIM)
    after = bare[span.end : min(sentence.end, span.end + _LONGEST_SETTING)].partition("\0")[0].strip(_TRIM + ".")
    return before or after or ("" if has_subject else _above(sentence))
