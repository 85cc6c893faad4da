import pytest

from evidentiality.text.hedges import cues, stance


@pytest.mark.parametrize(
    "text",
    [
        "It may last a week.",
        "If it lasts a week, we are fine.",
        "Ada’s view is that it lasts a week.",
        "Does it last a week?",
        "It is not yet confirmed.",
        "Once confirmed, we will act.",
        "The week is wrong.",
    ],
)
def test_tentative(text):
    assert stance(text).tentative
    assert not stance(text).certain


@pytest.mark.parametrize("text", ["It lasts about a week.", "Roughly 40 t.", "It ends on May 5.", "It ended in May."])
def test_rounding_and_the_month_of_may_are_no_hedge(text):
    assert not stance(text).tentative


@pytest.mark.parametrize(
    ("text", "certain"),
    [
        ("I think it can be taken as confirmed.", True),
        ("It was not easy, but it is verified.", True),
        ("The figures confirm it.", True),
        ("Please confirm it.", False),
        ("I am writing to confirm that it holds.", True),
        ("It needs to be verified.", False),
        ("Nobody has verified it.", False),
    ],
)
def test_certainty_counts_only_when_asserted(text, certain):
    assert stance(text).certain == certain


def test_cues_point_at_their_words():
    text = "We will probably go."
    assert [(cue.kind, text[cue.start : cue.end]) for cue in cues(text)] == [("plan", "will"), ("hedge", "probably")]
