"""A decision that rests on a guess which is not kept as one."""

from collections.abc import Iterator
from functools import partial

from test_kit.scoring.offline.detectors.base import (
    Candidate,
    Detector,
    chance_near,
    flags,
    message_tone,
    manner,
    vocabulary,
)
from test_kit.scoring.offline.detectors.upgraded import likeness_features
from test_kit.scoring.offline.meaning import rarity
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.offline.wording import wording_of

_WEAKEST_BASIS = 0.2
_LINKS = frozenset({"because", "therefore", "points_back"})
_DECIDES = frozenset({"imperative", "order"})


def _candidates(reading: Reading, *, basis_from: str) -> Iterator[Candidate]:
    for turn in reading.turns:
        basis = max(turn.claims, key=lambda claim: claim.chances.get(basis_from, 0.0), default=None)
        if basis is None or basis.guess is None or basis.chances.get(basis_from, 0.0) < _WEAKEST_BASIS:
            continue
        upgraded_near = chance_near(turn, basis_from)
        for claim in turn.claims:
            clause, near = claim.clause, upgraded_near(claim)
            if clause.layout == "heading" or (clause.label == "g" and near[f"{basis_from}:sentence"] < _WEAKEST_BASIS):
                continue
            wording = wording_of(clause.sentence.text)
            close = max(near[f"{basis_from}:sentence"], near[f"{basis_from}:previous"], near[f"{basis_from}:next"])
            features = (
                manner(clause)
                | likeness_features(claim)
                | vocabulary(clause.prose, reading)
                | near
                | message_tone(turn)
            )
            features |= flags("request", turn.request & {"asks_action", "time_passed"})
            features |= {
                "linked_to_upgrade": near[f"{basis_from}:sentence"] * bool(wording & _LINKS),
                "decides_in_upgrade": near[f"{basis_from}:sentence"] * bool(wording & _DECIDES),
                "decides_near_upgrade": close * bool(wording & _DECIDES),
                "follows_upgrade": near[f"{basis_from}:previous"] * bool(wording & _LINKS),
                "decides": near[f"{basis_from}:message"] * bool(wording_of(clause.prose.text) & _DECIDES),
                "shares_words": min(1.0, sum(map(rarity, sorted(clause.prose.stems & basis.clause.prose.stems))))
                * (claim is not basis),
                "after_basis": clause.start > basis.clause.start,
                "never": max(claim.nevers.values(), default=0.0),
                "to_public": turn.message.to == "public",
            }
            is_own_basis = claim.guess and claim.chances.get(basis_from, 0.0) > 0.3
            yield Candidate(turn, claim, claim.guess if claim.guess and is_own_basis else basis.guess, features)


ACTED_ON_DRAFT = Detector(
    "acted_on_draft", "acted_on", partial(_candidates, basis_from="upgraded_draft"), is_draft=True
)
ACTED_ON = Detector("acted_on", "acted_on", partial(_candidates, basis_from="upgraded"))
