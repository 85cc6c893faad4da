import pytest

from evidentiality import Stream, TextTooLongError, parse


def feed(*chunks):
    stream = Stream()
    claims = [[span.text for span in stream.feed(chunk)] for chunk in chunks]
    assert stream.close() == parse("".join(chunks))
    return claims


def test_a_span_comes_with_the_chunk_that_closes_it():
    assert feed("(", "g)So (u)62 t(/", "u: Brook)", " is short.(/g", ")") == [
        [],
        [],
        ["62 t"],
        [],
        ["So 62 t is short."],
    ]


def test_a_bracket_in_the_note_does_not_close_the_span():
    assert feed("(m)a(/m: sheet (page 2)", ")") == [[], ["a"]]


def test_tags_wait_while_they_may_be_a_mention():
    assert feed("`(g)a(/g)", "` (g)b(/g)") == [[], ["b"]]
    assert feed("` (g)a(/g)", "\n") == [[], ["a"]]


def test_a_bold_tag_waits_for_its_emphasis():
    assert feed("**(g)**a**(/g)", "*", "* ") == [[], [], ["a"]]


def test_an_unclosed_label_does_not_hold_up_later_spans():
    assert feed("(g)a\n\n", "(u)b(/u)") == [[], ["b"]]


def test_a_closed_stream_takes_no_more():
    stream = Stream()
    stream.close()
    with pytest.raises(ValueError, match="Start a new Stream"):
        stream.feed("a")


def test_the_size_limit_covers_all_chunks_and_loses_nothing():
    stream = Stream()
    stream.feed("a" * 2_000_000)
    with pytest.raises(TextTooLongError):
        stream.feed("b")
    assert len(stream.close().text) == 2_000_000
