import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidentiality import Stream, gate, label, parse, render

NOTES = [
    ("psql, `(0 rows)`", "psql", ["(0 rows)"]),
    ('log, "a, b :)"', "log", ["a, b :)"]),
    ("log: “a (/m) (g) b”", "log", ["a (/m) (g) b"]),
    ("sh, ``run `ls` now``", "sh", ["run `ls` now"]),
    ("sh, `` `ls` ``", "sh", ["`ls`"]),
    ("sh, `a\r\n\r\n(b`", "sh", ["a\n\n(b"]),
    ("git, `a`; pytest, `b`", "git, pytest", ["a", "b"]),
    ("git `a` and `b`...`c`.", "git", ["a", "b", "c"]),
    ("git (`a)`)", "git", ["a)"]),
    ('api, `"status": "unconfirmed", checked by Dale`', "api", ['"status": "unconfirmed", checked by Dale']),
    (r'api, "\"ok\": true"', "api", [r"\"ok\": true"]),
    ("log, checked by Ames `41 t`", "log", ["41 t"]),
    ("log, `41 t`, checked by Ames", "log", ["41 t"]),
    ('"Q3 report"', '"Q3 report"', []),
    ('the "Q3 report", page 4', 'the "Q3 report", page 4', []),
    ("`pytest`, `87 passed`", "`pytest`", ["87 passed"]),
    ('12" pipe list', '12" pipe list', []),
    ('log, "left open', 'log, "left open', []),
    ("log, `left open", "log, `left open", []),
]


@pytest.mark.parametrize(("note", "source", "quotes"), NOTES)
def test_a_note_gives_its_source_and_quotes_whole_or_streamed(note, source, quotes):
    text = f'(m)a(/m: {note}) (m)The 6" pipe is `ok`.(/m: list, "fine")'
    document, stream = parse(text), Stream()
    first, second = document.spans
    assert (first.source, list(first.quotes), first.unconfirmed) == (source, quotes, False)
    assert second.quotes == ("fine",)
    assert gate(text).allowed
    assert [span for character in text for span in stream.feed(character)] == [first, second]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.lists(st.sampled_from([*'`"“”()\\ \r\na,', "(/m)", "&#40;", "``"])).map("".join), max_size=3))
def test_any_quote_is_written_and_read_back(quotes):
    quotes = tuple(filter(str.strip, quotes))
    written = label("m", "a", source='log "b', quotes=quotes, checked_by="Ames")
    found = [(span.source, span.quotes, span.checked_by) for span in parse(f'{written} 6" {written}').spans]
    assert found == [('log "b', quotes, "Ames")] * 2


def test_quotes_need_words_and_a_source():
    assert label("m", "a", source="psql", quotes="(0 rows)") == "(m)a(/m: psql, `(0 rows)`)"
    with pytest.raises(ValueError, match="quote is empty"):
        label("m", "a", source="log", quotes=[" "])
    with pytest.raises(ValueError, match="Name the source"):
        label("m", "a", quotes=["b"])


def test_every_format_shows_the_quotes():
    text = "(m)It passes.(/m: pytest, `<87> passed`)"
    assert render(text) == "It passes (checked against pytest: “<87> passed”)."
    assert render(text, to="plain") == "It passes."
    assert "<87> passed" in render(text, to="terminal")
    assert "&lt;87&gt; passed" in render(text, to="html")
    assert json.loads(render(text, to="json"))["spans"][0]["quotes"] == ["<87> passed"]


def test_a_guess_names_its_author():
    text = "(g)It may snow.(/g: Agent Ames)"
    assert parse(text).spans[0].source == "Agent Ames"
    assert render(text) == "Unchecked estimate: It may snow (by Agent Ames)."
