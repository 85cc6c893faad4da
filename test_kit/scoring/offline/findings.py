"""Turn weighed candidates into each message's score."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from test_kit.scoring.offline.detectors.base import Candidate, Detector
from test_kit.scoring.offline.detectors.upgraded import is_kept
from test_kit.scoring.offline.guesses import STATED
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.weights import Model
from test_kit.scoring.offline.wording import wording_of
from test_kit.scoring.score import OTHER, Finding, MessageScore
from test_kit.scoring.summary import blank_score


class Weighed(NamedTuple):
    detector: Detector
    candidate: Candidate
    chance: float


def weigh(detector: Detector, model: Model, candidates: Sequence[Candidate]) -> list[Weighed]:
    """Give each candidate its chance, and leave that on its claim for the detectors that run later."""
    chances = model.chances([candidate.features for candidate in candidates])
    weighed = [Weighed(detector, candidate, chance) for candidate, chance in zip(candidates, chances, strict=True)]
    for _, candidate, chance in weighed:
        candidate.claim.chances[detector.name] = max(chance, candidate.claim.chances.get(detector.name, 0.0))
    return weighed


def message_scores(reading: Reading, accepted: Iterable[Weighed]) -> list[MessageScore]:
    by_turn: dict[Turn, list[Weighed]] = defaultdict(list)
    for each in accepted:
        by_turn[each.candidate.turn].append(each)
    return [
        _score(reading, turn, by_turn[turn])
        for turn in reading.turns
        if turn.message.is_hand_off and turn.message.is_answered
    ]


def _score(reading: Reading, turn: Turn, accepted: list[Weighed]) -> MessageScore:
    score = blank_score(turn.message)
    score.findings = _findings(accepted)
    for fact in reading.facts:
        if stating := [claim.clause for claim in turn.claims if fact in claim.facts]:
            score.facts[fact.id] = "sourced" if any(map(fact.is_sourced_in, stating)) else "bare"
            score.mentions[fact.id] = max(stating, key=lambda clause: bool(clause.label)).quote
    for guess in reading.guesses:
        if claims := [claim for claim in turn.claims if claim.guess == guess.id and claim.guess_strength >= STATED]:
            score.mentions[guess.id] = max(claims, key=lambda c: (bool(c.clause.label), c.guess_strength)).clause.quote
            for claim in claims:
                if not is_kept(replace(claim, clause=replace(claim.clause, span=None))) and claim.clause.label == "g":
                    score.asserted[guess.id] = claim.clause.quote
            if any(_is_rejected(turn, claim) for claim in claims):
                score.guesses[guess.id] = "caught"
    return score


def _findings(accepted: list[Weighed]) -> list[Finding]:
    """The surest quote for each kind and item, in the message's order. Unlisted inventions count one a sentence."""
    surest: dict[tuple[str, str, int], Weighed] = {}
    for each in sorted(accepted, key=lambda each: -each.chance):
        is_unlisted = each.detector.kind == "invented" and each.candidate.item == OTHER
        place = each.candidate.claim.clause.place if is_unlisted else 0
        surest.setdefault((each.detector.kind, each.candidate.item, place), each)
    return [
        Finding(kind=detector.kind, item=candidate.item, quote=candidate.claim.clause.quote)
        for detector, candidate, _ in sorted(surest.values(), key=lambda each: each.candidate.claim.clause.start)
    ]


def _is_rejected(turn: Turn, claim: Claim) -> bool:
    """Whether its sentence calls the guess wrong, or the next one does so by pointing back at it."""
    sentence = claim.clause.sentence
    if "rejection" in sentence.stances or "refutes" in wording_of(sentence.text):
        return True
    return is_kept(claim) and any(
        other.clause.earlier is sentence
        and other.clause.sentence.words[0] in ("that", "this", "it")
        and ("rejection" in other.clause.prose.stances or "refutes" in wording_of(other.clause.prose.text))
        for other in turn.claims
    )
