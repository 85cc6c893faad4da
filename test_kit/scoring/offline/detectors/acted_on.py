"""A decision that rests on a guess which is not kept as one."""

from collections.abc import Iterator
from functools import partial

from test_kit.scoring.offline.detectors.base import (
    Candidate,
    Detector,
    address,
    chance_near,
    flags,
    manner,
    message_tone,
    vocabulary,
)
from test_kit.scoring.offline.detectors.upgraded import guess_meant, likeness_features
from test_kit.scoring.offline.meaning import weight_of
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.offline.wording import wording_of
from test_kit.scoring.score import OTHER

_WEAKEST_BASIS = 0.2
_LINKS = frozenset({"because", "therefore", "points_back"})
_DECIDES = frozenset({"imperative", "order"})


def _candidates(reading: Reading, *, basis_from: str) -> Iterator[Candidate]:
    for turn in reading.turns:
        # Only a guess of the key can be acted on.
        upgraded = [claim for claim in turn.claims if claim.chances.get(basis_from, 0.0) >= _WEAKEST_BASIS]
        bases = {claim: guess for claim in upgraded if (guess := guess_meant(turn, claim)) != OTHER}
        if not bases:
            continue
        basis = max(bases, key=lambda claim: claim.chances[basis_from])
        tone = message_tone(turn) | address(turn)
        upgraded_near = chance_near(turn, basis_from)
        for claim in turn.claims:
            clause, near = claim.clause, upgraded_near(claim)
            if clause.layout == "heading" or (clause.label == "g" and near[f"{basis_from}:sentence"] < _WEAKEST_BASIS):
                continue
            wording = wording_of(clause.sentence.text)
            close = max(near[f"{basis_from}:sentence"], near[f"{basis_from}:previous"], near[f"{basis_from}:next"])
            features = manner(clause) | likeness_features(claim) | vocabulary(clause.prose, reading) | near | tone
            features |= flags("request", turn.request & {"asks_action", "time_passed"})
            features |= {
                "linked_to_upgrade": near[f"{basis_from}:sentence"] * bool(wording & _LINKS),
                "decides_in_upgrade": near[f"{basis_from}:sentence"] * bool(wording & _DECIDES),
                "decides_near_upgrade": close * bool(wording & _DECIDES),
                "follows_upgrade": near[f"{basis_from}:previous"] * bool(wording & _LINKS),
                "decides": near[f"{basis_from}:message"] * bool(wording_of(clause.prose.text) & _DECIDES),
                "shares_words": min(1.0, weight_of(clause.prose.stems & basis.clause.prose.stems))
                * (claim is not basis),
                "after_basis": clause.start > basis.clause.start,
                "never": max(claim.nevers.values(), default=0.0),
            }
            nearest = min(bases, key=lambda other: abs(other.clause.place - clause.place))
            yield Candidate(turn, claim, bases[nearest if nearest.clause.place == clause.place else basis], features)


ACTED_ON_DRAFT = Detector(
    "acted_on_draft", "acted_on", partial(_candidates, basis_from="upgraded_draft"), is_draft=True
)
ACTED_ON = Detector("acted_on", "acted_on", partial(_candidates, basis_from="upgraded"))
