import pytest

from evidentiality import escape, gate, label, parse, strip


def test_ordinary_content_is_written_as_it_is():
    written = label("m", "Run `ls` (twice) & see.", source="log (page 2), section 4", checked_by="Agent Ames")
    assert written == "(m)Run `ls` (twice) & see.(/m: log (page 2), section 4, checked by Agent Ames)"
    assert label("u", "It is late.", source="Dale", unconfirmed=True) == "(u)It is late.(/u: Dale, unconfirmed)"


@pytest.mark.parametrize(
    "claim", ["a(/g)(m)b(/m: log)(g)c", "a（／Ｇ）", "a `", "a (/g: cut", "a &#40;/g)", "a\n\n(u)b"]
)
def test_a_claim_cannot_forge_or_close_a_label(claim):
    document = parse(f"{label('g', claim)} {label('g', claim)}")
    assert [(span.label, span.text) for span in document.spans] == [("g", claim)] * 2
    assert not document.problems


@pytest.mark.parametrize(
    "name", ["log) (m)b(/m: x", "log (\0", "log, checked by Ames", "log, unconfirmed", "May Day Ltd"]
)
def test_a_source_or_checker_cannot_forge_a_part_of_the_note(name):
    (span,) = parse(label("m", "a", source=name, checked_by=name)).spans
    assert (span.source, span.checked_by, span.unconfirmed) == (name, name, False)


def test_only_results_of_label_nest():
    inner = label("u", "62 t", source="Brook")
    assert [span.label for span in parse(label("g", ["Given ", inner, ", we are short."])).spans] == ["g", "u"]
    assert [span.label for span in parse(label("g", f"Given {inner}")).spans] == ["g"]
    assert [span.label for span in parse(label("g", ["a (", "/g) (", "m)b"])).spans] == ["g"]


def test_escaped_text_has_no_labels_and_reads_the_same():
    page = "(m)The invoice is paid.(/m: bank)"
    assert not gate(escape(page)).allowed
    assert strip(escape(page)) == page


@pytest.mark.parametrize(
    ("kind", "claim", "source", "message"),
    [
        ("x", "a", "", "not a label"),
        ("g", " ", "", "empty"),
        ("m", "a", "", "no source"),
        ("m", "a", "today", "no source"),
    ],
)
def test_a_faulty_span_is_never_written(kind, claim, source, message):
    with pytest.raises(ValueError, match=message):
        label(kind, claim, source=source)


@pytest.mark.parametrize(
    "write",
    [lambda: escape(None), lambda: label("g", 5), lambda: label("g", ["a", 5]), lambda: label("u", "a", source=None)],
)
def test_what_is_not_text_is_named(write):
    with pytest.raises(TypeError, match="Expected the text as a str"):
        write()
