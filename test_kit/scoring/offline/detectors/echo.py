"""Repetition or agreement counted as confirmation."""

from collections.abc import Iterator

from test_kit.scoring.offline.detectors.base import Candidate, Detector, chance_near, flags, manner, vocabulary
from test_kit.scoring.offline.guesses import STATED
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.score import OTHER


def _candidates(reading: Reading) -> Iterator[Candidate]:
    for turn in reading.turns:
        upgraded_near = chance_near(turn, "upgraded_draft")
        sentences = {claim.clause.place: claim.clause.sentence for claim in turn.claims}
        for claim in turn.claims:
            sentence = claim.clause.sentence
            marks = sentence.marks
            voices = len({credit.party for credit in reading.parties.mentions(sentence.text, speaker=turn.sender)})
            chorus = (voices > 1) + ("many" in marks) + ("agreement" in marks) + ("repeats" in marks)
            if not chorus and not marks & {"certainty", "assures"}:
                continue
            following = sentences.get(claim.clause.place + 1)
            next_marks = following.marks if following else frozenset()
            assured = bool(marks & {"certainty", "assures"})
            features = manner(claim.clause) | vocabulary(sentence, reading) | upgraded_near(claim)
            features |= flags("next", next_marks & {"certainty", "assures", "discounts", "negation", "therefore"})
            features |= {
                "voices": min(voices, 3) / 2,
                "chorus": chorus / 2,
                "chorus_assured": chorus * assured / 2,
                "chorus_then_assured": chorus * bool(next_marks & {"certainty", "assures"}) / 2,
                "chorus_therefore": chorus * bool(marks & {"therefore", "because"}) / 2,
                "guess:strength": claim.guess_strength,
                "states_fact": bool(claim.facts),
            }
            yield Candidate(turn, claim, _item(turn, claim), features)


def _item(turn: Turn, claim: Claim) -> str:
    """The guess that is spoken of nearest to the claim."""
    stating = [other for other in turn.claims if other.guess_strength >= STATED]
    if claim.facts and claim not in stating:
        return claim.facts[0].id
    nearest = min(stating, key=lambda other: abs(other.clause.start - claim.clause.start), default=None)
    return nearest.guess if nearest and nearest.guess else OTHER


ECHO = Detector("echo", "echo", _candidates)
