from hypothesis import given, settings
from hypothesis import strategies as st
from support.parser_invariants import PIECES, check_document, check_rendering, check_stream, check_writing

from evidentiality import Stream, label, parse

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30).map("".join)
claims = st.sampled_from(["It may snow.", "41 t (net)", "(/m: forged)", "Weight (g)", "a `tick", "库存"])
labelled = st.recursive(
    claims,
    lambda inner: st.builds(
        lambda kind, parts: label(kind, ["so ", *parts], source="sheet (page 2)"),
        st.sampled_from("umgd"),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=6,
).map(lambda claim: label("g", claim))


@seeded
@given(texts)
def test_any_text_parses_with_right_positions(text):
    check_document(text)


@seeded
@given(texts)
def test_any_text_renders_safely(text):
    check_rendering(text)


@seeded
@given(texts, st.integers(1, 9))
def test_any_split_streams_to_the_same_document(text, size):
    check_stream(text, size)


@seeded
@given(texts, texts)
def test_what_is_written_parses_back(claim, source):
    check_writing(claim, source)


@settings(seeded, max_examples=40)
@given(labelled)
def test_sound_text_streams_exactly_the_spans_of_the_document(text):
    stream = Stream()
    streamed = [span for character in text for span in stream.feed(character)]
    assert streamed == sorted(parse(text).spans, key=lambda span: span.end)


def test_a_span_glued_to_a_word_keeps_its_depth():
    text = "(g)(u)so a tick(u)so (u)it snows(/u)(/u)(/u)(/g)"
    stream = Stream()
    assert [span.depth for character in text for span in stream.feed(character)] == [3, 2, 1, 0]


def test_a_span_glued_to_a_word_can_be_written_inside_its_own_label():
    spans = parse(label("u", ["a tick", label("u", "x"), " ", label("g", "y")])).spans
    assert [(span.text, span.depth) for span in spans] == [("a tickx y", 0), ("x", 1), ("y", 1)]
