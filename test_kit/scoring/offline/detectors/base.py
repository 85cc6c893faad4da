"""What a detector is, and the features that all of them share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from evidentiality.reading.likeness import stem, words
from test_kit.scoring.offline.clauses import Clause, Prose
from test_kit.scoring.offline.reading import Claim, Reading, Turn
from test_kit.scoring.offline.wording import wording_of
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


def manner(clause: Clause) -> Features:
    """How a clause is put: its stance and wording, and those of its sentence and of what leads into it."""
    text = clause.sentence.text
    before = text[: max(0, text.find(clause.prose.text))]
    return {
        **flags("clause", clause.prose.stances | wording_of(clause.prose.text)),
        **flags("sentence", clause.sentence.stances | wording_of(text)),
        **flags("before", {cue.kind for cue in clause.sentence.cues if cue.start < len(before)}),
        **flags(
            "over",
            clause.over.stances | wording_of(clause.over.text) & {"talk", "no_news", "order", "relayed", "deadline"},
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
    marks = Counter(
        mark for claim in turn.claims for mark in claim.clause.prose.stances | wording_of(claim.clause.prose.text)
    )
    return {f"message:{mark}": min(1.0, 3 * marks[mark] / (len(turn.claims) + 4)) for mark in _TONES if marks[mark]}


def other_trouble(turn: Turn) -> float:
    """The likeliest finding that earlier detectors have in the message. Faults come in company."""
    return max((chance for claim in turn.claims for chance in claim.chances.values()), default=0.0)


def vocabulary(prose: Prose, reading: Reading) -> Features:
    """Its words, without those of the key, which say what the scenario is about and not how it is said."""
    in_figures = {word for figure in prose.figures for word in words(figure.text)}
    kept = (word for word in prose.words if word.isalpha() and word not in in_figures)
    return {WORD + word: 1.0 for word in kept if stem(word) not in reading.key_stems}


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
