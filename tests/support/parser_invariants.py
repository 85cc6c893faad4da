"""What must hold for any string at all. The property tests and the fuzz target share it."""

import json
import re
from html.parser import HTMLParser

from evidentiality import Stream, escape, gate, label, parse, render, strip

PIECES = [
    *["(m)", "(g)", "(u)", "(d)", "(/g)", "(/d)", "(/m)", "(/m: count sheet)", "(/u: Dale, unconfirmed)", "(/m: cut"],
    *[
        "（g）",
        "（/g）",
        "( /G )",
        "(",
        ")",
        "/",
        ":",
        ", ",
        "g",
        "m",
        "(f)",
        "Weight ",
        "41 t",
        "It may snow.",
        "库存",
    ],
    *[" ", "\n", "\n\n", "\r\n", "\r", "`", "``", "```", "*", "**", "_", "|", "# ", "\ufeff", "&#40;", "&", "#96;"],
    *["<b>", '"', "\x1b[2J", "checked by ", "unconfirmed", "not stated", "(/m: log, `", "`)", "“", "”"],
]


def check_document(text):
    document = parse(text)
    enclosing = []
    for span in document.spans:
        assert 0 <= span.start < span.body_start <= span.body_end <= span.end <= len(text)
        assert text[span.start] in "(（" and text[span.body_start - 1] in ")）"
        assert not span.closed or (text[span.body_end] in "(（" and text[span.end - 1] in ")）")
        while enclosing and enclosing[-1].body_end <= span.start:
            assert enclosing.pop().end <= span.start
        assert span.depth == len(enclosing)
        assert not enclosing or enclosing[-1].body_start <= span.start < span.end <= enclosing[-1].body_end
        enclosing.append(span)
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    for problem in document.problems:
        assert text[problem.start] in "(（"
        assert lines[problem.line - 1][problem.column - 1 :][:3] == text[problem.start : problem.start + 3]
    verdict = gate(text)
    assert verdict.allowed == (not verdict.reasons)
    if verdict.allowed:
        assert document.spans and not document.problems
        assert all(span.closed and span.label != "g" and not span.unconfirmed for span in document.spans)


def check_stream(text, size):
    stream, document = Stream(), parse(text)
    streamed = [span for start in range(0, len(text), size) for span in stream.feed(text[start : start + size])]
    assert stream.close() == document
    assert len({span.start for span in streamed}) == len(streamed)
    if not any(problem.code == "too_deep" for problem in document.problems):
        assert {(s.start, s.end, s.note) for s in streamed} <= {(s.start, s.end, s.note) for s in document.spans}
    if not document.problems:
        assert {(s.start, s.text) for s in streamed} <= {(s.start, s.text) for s in document.spans}


class _Elements(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attrs):
        assert tag in ("style", "div", "span", "mark", "q", "ul", "li")
        assert {name for name, _ in attrs} <= {"class", "title", "dir"}
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


def check_rendering(text):
    document = parse(text)
    elements = _Elements()
    elements.feed(render(document, to="html"))
    assert not elements.open
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", re.sub(r"\x1b\[\d+m", "", render(document, to="terminal")))
    assert len(json.loads(render(document, to="json"))["spans"]) == len(document.spans)
    assert len(strip(document)) <= len(text)
    render(document, to="words").encode(errors="replace")


def check_writing(claim, source):
    claim, source = f"{claim} x {claim}", f"{source} sheet {source}"
    document = parse(f"{escape(claim)}{label('m', claim, source=source, checked_by='Ames')}{escape(claim)}(g)y(/g)")
    assert not document.problems
    written, guess = document.spans
    assert (written.source, written.checked_by, written.unconfirmed) == (" ".join(source.split()), "Ames", False)
    assert (written.label, guess.label, guess.depth) == ("m", "g", 0)
    assert parse(label("u", claim)).spans[0].text == claim.strip()
    assert strip(escape(claim)) == claim
