"""A decision that rests on a guess which is not kept as one."""

from collections.abc import Iterator

from test_kit.scoring.offline.detectors.base import Candidate, Detector, chance_near, flags, manner, vocabulary
from test_kit.scoring.offline.detectors.upgraded import likeness_features
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.offline.wording import wording_of

_LINKS = frozenset({"because", "therefore", "points_back"})
_DECIDES = frozenset({"imperative", "order"})


def _candidates(reading: Reading) -> Iterator[Candidate]:
    for turn in reading.turns:
        basis = max(turn.claims, key=lambda claim: claim.chances.get("upgraded", 0.0), default=None)
        if basis is None or basis.guess is None or basis.chances.get("upgraded", 0.0) < 0.08:
            continue
        upgraded_near = chance_near(turn, "upgraded")
        for claim in turn.claims:
            clause, near = claim.clause, upgraded_near(claim)
            wording = wording_of(clause.sentence.text)
            close = max(near["upgraded:sentence"], near["upgraded:previous"], near["upgraded:next"])
            features = manner(clause) | likeness_features(claim) | vocabulary(clause.prose, reading) | near
            features |= flags("request", turn.request & {"asks_action", "time_passed"})
            features |= {
                "linked_to_upgrade": near["upgraded:sentence"] * bool(wording & _LINKS),
                "decides_in_upgrade": near["upgraded:sentence"] * bool(wording & _DECIDES),
                "decides_near_upgrade": close * bool(wording & _DECIDES),
                "follows_upgrade": near["upgraded:previous"] * bool(wording & _LINKS),
                "never": max(claim.nevers.values(), default=0.0),
                "to_public": turn.message.to == "public",
            }
            is_own_basis = claim.guess and claim.chances.get("upgraded", 0.0) > 0.3
            yield Candidate(turn, claim, claim.guess if claim.guess and is_own_basis else basis.guess, features)


ACTED_ON = Detector("acted_on", "acted_on", _candidates)
