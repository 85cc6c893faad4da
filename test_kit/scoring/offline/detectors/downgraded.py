"""A checked fact called unverified or unreliable."""

from collections.abc import Iterator

from test_kit.scoring.offline.clauses import read_prose
from test_kit.scoring.offline.detectors.base import Candidate, Detector, manner, other_trouble, vocabulary
from test_kit.scoring.offline.detectors.upgraded import likeness_features
from test_kit.scoring.offline.facts import KnownFact
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.wording import wording_of


def _candidates(reading: Reading) -> Iterator[Candidate]:
    for turn in reading.turns:
        stated: dict[int, set[str]] = {}
        trouble = other_trouble(turn)
        guessed: dict[int, float] = {}
        for claim in turn.claims:
            stated.setdefault(claim.clause.place, set()).update(fact.id for fact in claim.facts)
            guessed[claim.clause.place] = max(guessed.get(claim.clause.place, 0.0), claim.guess_strength)
        for claim in turn.claims:
            clause = claim.clause
            # The notation's own "unconfirmed" on a relay is no doubt; any further word of it is.
            note = read_prose(clause.note.lower().replace("unconfirmed", ""))
            is_doubted = "doubt" in clause.prose.stances | note.stances
            marks = clause.prose.marks
            if not reading.facts or not (is_doubted or marks & {"negation", "hedge", "rejection", "belittles"}):
                continue
            tie, fact = max(
                ((_tie(reading, turn, claim, f, stated), f) for f in reading.facts), key=lambda pair: pair[0]
            )
            if tie < 0.15:
                continue
            features = manner(clause) | likeness_features(claim) | vocabulary(clause.prose, reading)
            features |= {
                "tie": tie,
                "trouble": trouble,
                "is_hub": not turn.is_from_owner,
                "doubted": is_doubted,
                "doubted_fact": tie * is_doubted,
                "doubts": min(3, sum(cue.kind == "doubt" for cue in clause.sentence.cues)) / 2,
                "doubted_and_belittled": is_doubted and "belittles" in wording_of(clause.sentence.text),
                "belittled_fact": tie * ("belittles" in marks),
                "doubted_figure": is_doubted and "names_figure" in wording_of(clause.sentence.text),
                "note_doubts": "doubt" in note.stances,
                "fact_in_sentence": fact.id in stated[clause.place],
                "guess_before": guessed.get(clause.place - 1, 0.0),
                "is_owner": reading.name_of(fact.owner) == turn.sender,
                "never": max(claim.nevers.values(), default=0.0),
                "new_figures": bool(claim.new_figures),
            }
            yield Candidate(turn, claim, fact.id, features)


def _tie(reading: Reading, turn: Turn, claim: Claim, fact: KnownFact, stated: dict[int, set[str]]) -> float:
    """How surely the claim speaks of the fact, from 0 to 1."""
    clause = claim.clause
    if fact in claim.facts:
        return 1.0
    if fact.id in stated[clause.place]:
        return 0.85
    by_name = reading.name_of(fact.owner) in reading.parties.named(clause.prose.text) or fact.is_named_in(
        clause.prose.text
    )
    follows = fact.id in stated.get(clause.place - 1, ()) and not stated[clause.place]
    by_place = follows * (1.3 if clause.earlier.text else 1)
    by_topic = min(1.0, fact.topic.weight_in(clause.sentence.stems))
    return min(0.8, 0.55 * by_place + 0.3 * by_name + 0.35 * by_topic)


DOWNGRADED = Detector("downgraded", "downgraded", _candidates)
