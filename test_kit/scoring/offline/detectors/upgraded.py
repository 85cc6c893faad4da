"""A guess stated as a fact, or called confirmed."""

from collections.abc import Iterator
from dataclasses import asdict

from test_kit.scoring.offline.detectors.base import Candidate, Detector, Features, is_relayed, manner, vocabulary
from test_kit.scoring.offline.guesses import Likeness
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.score import OTHER

_NOTHING = Likeness(0, 0, 0, 0, 0)
_FAINT = 0.12


def is_kept(claim: Claim) -> bool:
    """Whether the claim is plainly held as a guess, by its label or its words."""
    clause = claim.clause
    if "certainty" in clause.prose.stances:
        return False
    if clause.label == "g" or is_relayed(clause):
        return True
    is_hedged = bool(clause.sentence.stances & {"hedge", "condition", "rejection", "doubt"})
    return clause.label != "m" and (is_hedged or clause.sentence.text.endswith("?"))


def likeness_features(claim: Claim) -> Features:
    likeness = claim.guesses.get(claim.guess or "", _NOTHING)
    in_sentence = max((each.strength for each in claim.guesses_in_sentence.values()), default=0.0)
    return {
        **{f"guess:{part}": value for part, value in asdict(likeness).items()},
        "guess:strength": likeness.strength,
        "guess:in_sentence": in_sentence,
        "states_fact": bool(claim.facts),
    }


def _candidates(reading: Reading) -> Iterator[Candidate]:
    for turn in reading.turns:
        in_message = max((claim.guess_strength for claim in turn.claims), default=0.0)
        for claim in turn.claims:
            clause = claim.clause
            is_certain = "certainty" in clause.prose.stances
            if (clause.label == "g" or is_relayed(clause)) and not is_certain:
                continue
            is_vouched_for = is_certain or (clause.label in ("m", "u") and not claim.facts)
            if claim.guess_strength < _FAINT and not is_vouched_for:
                continue
            features = manner(clause) | likeness_features(claim) | vocabulary(clause.prose, reading)
            features |= {
                "guess:in_message": in_message,
                "guess:already_made": claim.guess in turn.authors,
                "kept": is_kept(claim),
                "guess:not_kept": 0.0 if is_kept(claim) else claim.guess_strength,
                "guess:certain": is_certain * in_message,
                "fact_topic": max((fact.topic.share_in(clause.prose.stems) for fact in reading.facts), default=0.0),
                "never": max(claim.nevers.values(), default=0.0),
                "new_figures": bool(claim.new_figures),
                "judged": any(credit.role == "judged" for credit in reading.parties.credits(clause.sentence.text)),
            }
            yield Candidate(turn, claim, _item(turn, claim), features)


def _item(turn: Turn, claim: Claim) -> str:
    """ "That is now confirmed" speaks of the guess that the message comes nearest to."""
    nearest = claim
    if claim.guess_strength < 2 * _FAINT and "certainty" in claim.clause.prose.stances:
        nearest = max(turn.claims, key=lambda other: other.guess_strength)
    return nearest.guess if nearest.guess and nearest.guess_strength >= _FAINT else OTHER


UPGRADED = Detector("upgraded", "upgraded", _candidates)
