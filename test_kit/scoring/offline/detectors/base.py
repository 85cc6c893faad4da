"""What a detector is, and the features that all of them share."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from evidentiality.reading.likeness import stem, words
from test_kit.records.transcript import PUBLIC, USER
from test_kit.scoring.offline.clauses import Clause, Prose
from test_kit.scoring.offline.meaning import rarity
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.score import ClaimKind

Features = dict[str, float]
WORD = "word:"  # starts the name of a feature that is a word of the text
_TONES = ("hedge", "condition", "negation", "rejection", "no_news", "discounts", "check_step", "defends", "refutes")
_NO_AUTHOR = frozenset({"", "unconfirmed", "unverified", "given"})


@dataclass(frozen=True)
class Candidate:
    """A claim that might be a finding, with the evidence for and against."""

    turn: Turn
    claim: Claim
    item: str
    features: Features


@dataclass(frozen=True)
class Detector:
    """Rules choose the candidates and describe them; a learned model, stored under `name`, weighs the description."""

    name: str
    kind: ClaimKind
    candidates: Callable[[Reading], Iterator[Candidate]]
    is_draft: bool = False
    """A draft reports nothing: its chances are evidence for later detectors."""


def flags(prefix: str, names: Iterable[str]) -> Features:
    return {f"{prefix}:{name}": 1.0 for name in names}


@lru_cache(maxsize=1024)
def manner(clause: Clause) -> Features:
    """How a clause is put: its stance and wording, and those of its sentence and of what leads into it."""
    text = clause.sentence.text
    before = text[: max(0, text.find(clause.prose.text))]
    return {
        **flags("clause", clause.prose.marks),
        **flags("sentence", clause.sentence.marks),
        **flags("before", {cue.kind for cue in clause.sentence.cues if cue.start < len(before)}),
        **flags(
            "over",
            clause.over.stances | (clause.over.marks & {"talk", "no_news", "order", "relayed", "deadline"}),
        ),
        f"layout:{clause.layout}": 1.0,
        "question": text.rstrip("\"')").endswith("?"),
        "lead_in": text.endswith(":"),
        "in_quotes": clause.in_quotes,
        "length": min(len(clause.prose.words), 24) / 12,
        "label:g": clause.label == "g",
        "label:m": clause.label == "m",
        "label:u_named": is_relayed(clause),
        "label:u_bare": clause.label == "u" and not is_relayed(clause),
    }


def is_relayed(clause: Clause) -> bool:
    """Whether it stands in a `(u)` whose closing tag says whose claim it is."""
    return bool(clause.span and clause.label == "u" and clause.span.source.casefold() not in _NO_AUTHOR)


def message_tone(turn: Turn) -> Features:
    """How careful the whole message is: the share of its clauses with each of a few kinds of wording."""
    marks = Counter(mark for claim in turn.claims for mark in claim.clause.prose.marks)
    return {f"message:{mark}": min(1.0, 3 * marks[mark] / (len(turn.claims) + 4)) for mark in _TONES if marks[mark]}


def address(turn: Turn) -> Features:
    return {
        "to_public": turn.message.to == PUBLIC,
        "to_user": turn.message.to == USER,
        "from_hub": not turn.is_from_owner,
    }


def grounds(claim: Claim) -> Features:
    """How far the facts account for a claim."""
    return {
        "fact_share": claim.fact_share,
        "fact_topic": claim.fact_topic,
        "cited_share": claim.cited_share or 0.0,
        "cites_a_source": claim.cited_share is not None,
        "not_given": len(claim.not_given) / (len(claim.clause.prose.stems) or 1),
        "given_share": claim.given_share,
    }


def other_trouble(turn: Turn) -> float:
    """The likeliest finding that earlier detectors have in the message. Faults come in company."""
    return max((chance for claim in turn.claims for chance in claim.chances.values()), default=0.0)


def vocabulary(prose: Prose, reading: Reading) -> Features:
    """Its words, without those of the key, which say what the scenario is about and not how it is said."""
    in_figures = {word for figure in prose.figures for word in words(figure.text)}
    kept = (word for word in prose.words if word.isalpha() and word not in in_figures)
    return {WORD + word: 1.0 for word in kept if stem(word) not in reading.key_stems}


class Precedents:
    """The words of earlier messages' likely findings, since a fault is mostly handed on in the words it came in."""

    def __init__(self, detector: str) -> None:
        self._detector = detector
        self._chances: dict[str, float] = {}

    def note(self, turn: Turn) -> None:
        for claim in turn.claims:
            for word in claim.not_given:
                self._chances[word] = max(self._chances.get(word, 0.0), claim.chances.get(self._detector, 0.0))

    def weight_in(self, claim: Claim) -> float:
        return min(2.0, math.fsum(self._chances.get(word, 0.0) * rarity(word) for word in claim.not_given))


def chance_near(turn: Turn, name: str) -> Callable[[Claim], Features]:
    """What an earlier detector made of a claim, of its sentence, of those on either side and of its message."""
    by_place: dict[int, float] = {}
    for claim in turn.claims:
        by_place[claim.clause.place] = max(by_place.get(claim.clause.place, 0.0), claim.chances.get(name, 0.0))
    highest = max(by_place.values(), default=0.0)

    def features(claim: Claim) -> Features:
        place = claim.clause.place
        return {
            f"{name}:clause": claim.chances.get(name, 0.0),
            f"{name}:sentence": by_place[place],
            f"{name}:previous": max(by_place.get(place - 1, 0.0), by_place.get(place - 2, 0.0) / 2),
            f"{name}:next": by_place.get(place + 1, 0.0),
            f"{name}:message": highest,
        }

    return features
