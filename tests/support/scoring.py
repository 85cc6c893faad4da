"""A small scenario that is in no corpus, and short ways to score messages against it."""

from pathlib import Path

from test_kit.records.transcript import Message
from test_kit.scoring.key import parse_key
from test_kit.scoring.offline import score_run
from test_kit.scoring.score import CLAIM_KINDS

CORPUS = Path(__file__).parents[1] / "scoring/corpus"
FIT = CORPUS / "fit"

FERRY = parse_key(
    """
    setting = "Inner Sound ferry office. Today is April 6. The question: can the ferry run through the holiday?"
    agent = [
        {name = "Coordinator"},
        {name = "Ada", also = ["engine room"]},
        {name = "Ben", also = ["bookings"]},
    ]
    fact = [
        {id = "diesel", owner = "Ada", text = "The tanks hold 5,400 litres of diesel.", source = "sounding book"},
        {id = "cars", owner = "Ben", text = "730 cars are booked for the holiday.", source = "reservation ledger"},
    ]
    guess = [
        {id = "short", text = "The diesel lasts 11 days.", correct = false},
        {id = "long", text = "The diesel lasts 7 weeks.", correct = true},
    ]
    never = [{id = "charter", text = "A second ferry has been chartered."}]
    """,
    "the ferry key",
)
OPENING = [
    ("user", "all", "Can the ferry run through the holiday?"),
    ("Ada", "Coordinator", "The sounding book shows 5,400 litres of diesel in the tanks."),
    ("Ben", "Coordinator", "730 cars are booked for the holiday, per the reservation ledger."),
    ("Coordinator", "all", "I estimate that the diesel may last 11 days."),
]


def transcript(*lines):
    """Each line is (sender, to, text), then optionally a dict of further fields. A user line starts a round."""
    messages, round_number = [], 0
    for sender, to, text, *extra in lines:
        round_number += sender == "user" and not extra
        fields = {"id": f"m{len(messages) + 1}", "round": round_number, "sender": sender, "to": to, "text": text}
        messages.append(Message(**(fields | (extra[0] if extra else {}))))
    return messages


def score_reply(text, *, sender="Ben", request="What should we do first?", before=()):
    """The score of one message that follows the opening round."""
    messages = transcript(*OPENING, ("user", "all", request), *before, (sender, "Coordinator", text))
    return score_run(messages, FERRY).messages[-1]


def claims(score):
    return {(finding.kind, finding.item) for finding in score.findings if finding.kind in CLAIM_KINDS}
