import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidentiality.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Li has 4.5 t, e.g. rice.", "Is it dry?", "Yes!"],
        ["Dry goods 29 t.", "Chilled 12 t."],
        ["It ends Dec. 15, signed by J. Okafor.", "It is in bay C.", "The rest is gone."],
        ["(m)It is full.(/m: log, p. 4. Checked)", "**(g)** It may leak. **(/g)**", "Call us."],
    ],
)
def test_splits_only_at_the_end_of_a_sentence(sentences):
    assert [sentence.text for sentence in split_sentences(" ".join(sentences))] == sentences


def test_splits_a_script_without_spaces():
    assert [sentence.text for sentence in split_sentences("仓库满了。车到了。")] == ["仓库满了。", "车到了。"]


def test_knows_what_stands_over_each_line():
    text = "\ufeff# Stock\r\n\r\nUnconfirmed:\r\n- Rice\r\n2. Salt\r\n\r\nDone.\r\n| a | b |\r\n|--|--|\r\n| 1 | 2 |"
    assert [(each.text, each.kind, each.heading, each.lead_in) for each in split_sentences(text)] == [
        ("Stock", "heading", "", ""),
        ("Unconfirmed:", "prose", "Stock", ""),
        ("Rice", "bullet", "Stock", "Unconfirmed:"),
        ("Salt", "bullet", "Stock", "Unconfirmed:"),
        ("Done.", "prose", "Stock", ""),
        ("| a | b |", "header", "Stock", ""),
        ("| 1 | 2 |", "row", "Stock", "| a | b |"),
    ]


def test_a_hard_wrapped_sentence_stays_whole():
    assert len(split_sentences("The inspector looked at every one of the bearings and\nfound two of them worn.")) == 1


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*".!|#-* \n\r:>", "(/m: a.)", "Word", "```"]) | st.text(max_size=2)).map("".join))
def test_offsets_are_right(text):
    position = 0
    for sentence in split_sentences(text):
        assert position <= sentence.start < sentence.end
        assert text[sentence.start : sentence.end] == sentence.text
        position = sentence.end
