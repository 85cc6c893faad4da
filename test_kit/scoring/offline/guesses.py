"""How closely a clause says one of the key's guesses, in the key's words or in those the run has come to use."""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass

from evidentiality.reading.quantities import Quantity, is_rounding, same
from test_kit.scoring.key import Guess
from test_kit.scoring.offline.clauses import Clause, Prose, read_prose
from test_kit.scoring.offline.facts import is_copy, is_name
from test_kit.scoring.offline.meaning import Phrase, rarity

STATED = 0.5
"""The strength from which a clause is taken to speak of a guess."""


@dataclass(frozen=True, slots=True)
class Likeness:
    """Each part runs from 0 to 1."""

    figure: float
    """It has the guess's figure, or one near it."""
    wording: float
    """The share of the best-matched phrasing that it has."""
    own_words: float
    """It has words that the guess has and the facts lack."""
    topic: float
    learned: float
    """It has words that earlier messages used when they spoke of the guess."""

    @property
    def strength(self) -> float:
        by_figure = self.figure * (0.55 + 0.45 * max(self.topic, self.learned))
        by_words = 0.6 * self.wording + 0.4 * self.own_words + 0.2 * self.learned
        return min(1.0, max(by_figure, by_words) + 0.3 * min(by_figure, by_words))


class KnownGuess:
    """A guess of the key, with what the run has said of it so far."""

    def __init__(self, guess: Guess, *, given_stems: Set[str], given_figures: Iterable[Quantity]) -> None:
        self.id = guess.id
        self.authors: set[str] = set()
        """Those who stated it in the step in which it first appeared."""
        phrasings = [read_prose(text) for text in (guess.text, *guess.also)]
        self.stems = frozenset().union(*(phrasing.stems for phrasing in phrasings))
        self.figures = [f for phrasing in phrasings for f in phrasing.figures if not is_name(phrasing, f)]
        given = list(given_figures)
        self._shared = [any(is_copy(figure, other) for other in given) for figure in self.figures]
        self._given_stems = given_stems
        self._phrasings = [
            (Phrase({s: rarity(s) * (0.5 if s in given_stems else 1) for s in phrasing.stems}), _fullness(phrasing))
            for phrasing in phrasings
        ]
        self._own = Phrase({word: rarity(word) for word in self.stems - given_stems})
        self._topic = Phrase({word: rarity(word) for word in self.stems})
        self._with_guess: Counter[str] = Counter()
        self._anywhere: Counter[str] = Counter()

    def likeness(self, prose: Prose) -> Likeness:
        learned = sum(
            self._with_guess[term] / (self._anywhere[term] + 1) * rarity(term)
            for term in sorted(terms(prose) - self._given_stems)
            if term in self._with_guess
        )
        return Likeness(
            figure=max((self._figure_likeness(figure) for figure in prose.figures), default=0.0),
            wording=max(phrase.share_in(prose.stems) * fullness for phrase, fullness in self._phrasings),
            own_words=min(1.0, self._own.weight_in(prose.stems) / 1.5),
            topic=min(1.0, self._topic.weight_in(prose.stems)),
            learned=min(1.0, learned),
        )

    def learn(self, clause: Clause, strength: float) -> None:
        said = terms(clause.prose)
        self._anywhere.update(said)
        if strength >= STATED:
            self._with_guess.update(said)

    def _figure_likeness(self, figure: Quantity) -> float:
        best = 0.0
        for own, is_shared in zip(self.figures, self._shared, strict=True):
            if is_shared:
                # The figure is a fact's too, so only what it counts can tell them apart.
                near = 0.8 if figure.noun and figure.noun == own.noun else 0.35
                best = max(best, near * is_copy(figure, own))
            else:
                best = max(best, _nearness(figure, own))
        return best


def _nearness(figure: Quantity, own: Quantity) -> float:
    if own.date and figure.date:
        return 0.9 if same(figure, own) else 0.6 * (is_rounding(figure, own) or is_rounding(own, figure))
    is_small_count = own.dimension == "count" and own.amount <= 12 and figure.noun != own.noun
    if same(figure, own):
        return 0.4 if is_small_count else 1.0
    if is_copy(figure, own) or (own.dimension == figure.dimension and is_rounding(own, figure)):
        return 0.3 if is_small_count or (not figure.unit and own.unit and own.amount <= 12) else 0.8
    if figure.dimension == own.dimension and own.dimension not in ("date", "time", "weekday") and own.value > 0:
        return (0.7 if figure.bound else 0.35) * (0.8 <= figure.value / own.value <= 1.25)
    return 0.0


def _fullness(phrasing: Prose) -> float:
    """A phrasing that is mostly a figure is not matched by its one other word."""
    return 1.0 if not phrasing.figures else min(1.0, len(phrasing.stems) / 3)


def terms(prose: Prose) -> frozenset[str]:
    return prose.stems | {figure_term(figure) for figure in prose.figures}


def figure_term(figure: Quantity) -> str:
    plain = figure.without_rate()
    return f"#{plain.dimension}:{plain.value}"
