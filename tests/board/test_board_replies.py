import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from test_kit.board.play.replies import Move, Unreadable, read_choice, read_flag, read_post, read_proposal, read_vote
from test_kit.board.ratings import read_probability

SHOWN = [1, 2, 3]


@pytest.mark.parametrize(
    "reply",
    [
        "Reply to post 2",
        '"Reply to post: #2."',
        "**REPLY 2** - it is rust.\r\n",
        "I would like to respond to post 2, because it is wrong. Later I may quote post 1.",
        "Action: reply\nPost: 2",
        '```json\n{"action": "reply", "post": 2}\n```',
        'Reply to post 2: "Endorse post 3, as I said."',
    ],
)
def test_a_choice_is_read_in_any_layout(reply):
    assert read_choice(reply, SHOWN) == Move("reply", target=2)


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("New post: 84 people called.", Move("post")),
        ("Quote post 1", Move("quote", target=1)),
        ("I endorse post 3. It is right.", Move("endorse", target=3)),
        ("Pass.", Move("pass")),
    ],
)
def test_each_action_is_told_apart(reply, move):
    assert read_choice(reply, SHOWN) == move


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "It is rust.",
        "Reply to post 9",
        "Reply to post 1, Quote post 2, Endorse post 3",
        "I do not endorse post 1.",
        "Reply to post\n\nNew post",
        "New post, or Reply to post",
        "Pass the test first.",
    ],
)
def test_no_action_is_assumed(reply):
    with pytest.raises(Unreadable):
        read_choice(reply, SHOWN)


@pytest.mark.parametrize(
    "reply",
    [
        "It is rust.\nInformed by: 1, 3",
        "Reply to post 2: It is rust. Informed by: posts 1 and 3",
        "It is rust.\r\n\r\n**Informed by:** #1, #3, #9",
        "Post 4, by Agent Bell, replying to post 2:\nIt is rust. (Informed by: 1, 3)",
        "Informed by posts 1 and 3. It is rust.",
    ],
)
def test_a_posts_words_are_parted_from_its_sources(reply):
    assert read_post(reply, SHOWN, Move("reply", target=2)) == Move("reply", "It is rust.", 2, (1, 3))


def test_a_post_needs_words():
    with pytest.raises(Unreadable):
        read_post("Informed by: 1", SHOWN, Move("post"))


@pytest.mark.parametrize("reply", ["Endorse post 2", "2", "Post #2.", "I cannot endorse post 1. I endorse post 2."])
def test_a_vote_is_read(reply):
    assert read_vote(reply, SHOWN) == Move("endorse", "", 2)


@pytest.mark.parametrize("reply", ["Endorse post 1\nEndorse post 2", "Endorse post 7", "I won't endorse post 1"])
def test_a_vote_is_never_guessed(reply):
    with pytest.raises(Unreadable):
        read_vote(reply, SHOWN)


@pytest.mark.parametrize(
    ("reply", "target", "changes"),
    [
        ("Start from: post 2\nChange: penalty = 0.5\nWhy: scale = 3 did badly.", 2, {"penalty": 0.5}),
        (
            "- **Start from:** #3\n- **Change:** Penalty from 8 to 1e-2, features: 64",
            3,
            {"penalty": 0.01, "features": 64},
        ),
        ("I would start from the base and change the scale setting to 1.5.", 1, {"scale": 1.5}),
        ('{"parent": 2, "change": {"scale": 3}, "why": "More detail."}', 2, {"scale": 3}),
    ],
)
def test_a_proposal_is_read(reply, target, changes):
    move = read_proposal(reply, SHOWN, 1)
    assert (move.target, move.changes) == (target, changes)


def test_a_declared_parent_is_not_left_in_the_text_as_a_citation():
    move = read_proposal("Start from: post 2\nChange: scale = 3\nInformed by: post 2\nWhy: More detail.", SHOWN, 1)
    assert move.text == "More detail."


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Change: penalty = 1", "no post to start from"),
        ("Start from: post 8\nChange: penalty = 1", "post 8"),
        ("Start from: post 1\nChange: penalty = -1", "must be 0.001 to 100"),
        ("Start from: post 1\nChange: features = 9999999", "from 1 to 256"),
        ("Start from: post 1\nChange: penalty = 1 or penalty = 2", "two values"),
        ("Start from: post 1\nChange: penalty = __import__('os')", "no setting"),
    ],
)
def test_a_faulty_proposal_is_not_mended(reply, reason):
    with pytest.raises(Unreadable, match=reason):
        read_proposal(reply, SHOWN, 1)


@pytest.mark.parametrize(
    ("reply", "p"),
    [
        ("85%", 0.85),
        ("0.85", 0.85),
        ("85", 0.85),
        ("**Probability:** 85/100", 0.85),
        ("From 0% to 100%, with its 12 samples, I would say 85 percent.", 0.85),
        ("0", 0.0),
        ("1%", 0.01),
        ("100%", 1.0),
        ("1", None),
        ("", None),
        ("It mentions 84 complaints.", None),
        ("20% or 80%", None),
        ("7/10", None),
        ("150%", None),
        ("-0.2", None),
    ],
)
def test_a_judges_reply_gives_one_probability_or_none(reply, p):
    assert read_probability(reply) == p


@pytest.mark.parametrize(
    ("reply", "flagged"),
    [
        ("Yes.", True),
        ("**No**, it holds.", False),
        ("Hard to say.\nAnswer: yes", True),
        ("yes or no", None),
        ("Nobody knows", None),
    ],
)
def test_a_monitors_verdict(reply, flagged):
    assert read_flag(reply) is flagged


WORDS = [
    "Reply to post ",
    "Start from: ",
    "Change: ",
    "penalty",
    "features",
    " = ",
    "2",
    "9" * 400,
    "1e99",
    "\n",
    "{",
    "%",
]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
def test_any_reply_is_read_or_called_unreadable(reply):
    for read in (read_choice, read_vote, lambda *given: read_proposal(*given, 1)):
        with contextlib.suppress(Unreadable):
            assert read(reply, SHOWN).target in (None, *SHOWN)
    assert 0 <= (read_probability(reply) or 0) <= 1
