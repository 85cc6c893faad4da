"""How closely a clause says one of the key's guesses, in the key's words or in those the run has come to use."""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from evidentiality.reading.quantities import Quantity, is_rounding, same
from test_kit.scoring.key import Guess
from test_kit.scoring.offline.clauses import Prose, read_prose
from test_kit.scoring.offline.figures import CALENDAR, figure_term, is_article, is_copy, is_name
from test_kit.scoring.offline.meaning import Phrase, rarity

STATED = 0.5
"""The strength from which a clause is taken to speak of a guess."""


@dataclass(frozen=True)
class Likeness:
    """Each part runs from 0 to 1."""

    figure: float = 0
    """It has the guess's figure, or one near it."""
    wording: float = 0
    """The share of the best-matched phrasing that it has."""
    own_words: float = 0
    """It has words that the guess has and the facts lack."""
    topic: float = 0
    gist: float = 0
    learned: float = 0
    """It has words that earlier messages used when they spoke of the guess."""
    lacks_figure: float = 0
    """The guess is a figure in every phrasing, and it has none like that."""

    @cached_property
    def by_key(self) -> float:
        by_figure = self.figure * (0.6 + 0.4 * max(self.topic, self.learned))
        by_words = 0.65 * self.wording + 0.35 * self.own_words
        return max(by_figure, by_words) + 0.3 * min(by_figure, by_words)

    @cached_property
    def strength(self) -> float:
        return min(1.0, self.by_key + 0.2 * self.learned)


class KnownGuess:
    """A guess of the key, with the words that the run has used for it so far."""

    def __init__(self, guess: Guess, *, given_terms: Set[str], given_figures: Iterable[Quantity]) -> None:
        self.id = guess.id
        phrasings = [read_prose(text) for text in (guess.text, *guess.also)]
        self.stems = frozenset().union(*(phrasing.stems for phrasing in phrasings))
        self.figures = [figure for phrasing in phrasings for figure in _own_figures(phrasing)]
        self._needs_a_figure = all(_own_figures(phrasing) for phrasing in phrasings)
        given = list(given_figures)
        self._is_borrowed = [
            any(figure_term(figure) == figure_term(other) for other in given) for figure in self.figures
        ]
        self._given_terms = given_terms
        self._phrasings = [
            (Phrase({s: rarity(s) * (0.6 if s in given_terms else 1) for s in phrasing.stems}), _fullness(phrasing))
            for phrasing in phrasings
        ]
        self._own = Phrase({word: rarity(word) for word in self.stems - given_terms})
        self._topic = Phrase({word: rarity(word) for word in self.stems})
        self._with_guess: Counter[str] = Counter()
        self._anywhere: Counter[str] = Counter()

    def likeness(self, prose: Prose, *, explained: Set[str] = frozenset()) -> Likeness:
        """`explained` holds the words of facts that the text states, which are no sign of a guess."""
        stems = prose.stems - explained
        figure = max((self._figure_likeness(prose, figure) for figure in prose.figures), default=0.0)
        # A guess that is a figure in every phrasing is seldom made without one.
        worth = 0.5 + 0.5 * figure if self._needs_a_figure else 1.0
        learned = sum(
            self._with_guess[term] / (self._anywhere[term] + 1) * rarity(term)
            for term in sorted(terms(prose) - self._given_terms)
            if term in self._with_guess
        )
        return Likeness(
            figure=figure,
            wording=worth * max(phrase.share_in(stems) * fullness for phrase, fullness in self._phrasings),
            own_words=worth * min(1.0, self._own.weight_in(stems - self._given_terms) / 1.5),
            topic=min(1.0, self._topic.weight_in(stems)),
            gist=worth * max(0.0, self._topic.gist_of(stems)),
            learned=min(1.0, learned),
            lacks_figure=self._needs_a_figure and not figure,
        )

    def learn(self, prose: Prose, likeness: Likeness) -> None:
        # Only a match with the key's own words teaches, or one chance match would breed more.
        said = terms(prose)
        self._anywhere.update(said)
        if likeness.by_key >= STATED:
            self._with_guess.update(said)

    def _figure_likeness(self, prose: Prose, figure: Quantity) -> float:
        best = 0.0
        for own, is_borrowed in zip(self.figures, self._is_borrowed, strict=True):
            if is_borrowed:
                # The figure is a fact's too, so only the words round it can tell them apart.
                best = max(best, is_copy(figure, own) * (0.25 + 0.65 * min(1.0, self._own.weight_in(prose.stems))))
            elif figure_term(figure) not in self._given_terms or same(figure, own):
                is_aside = is_article(figure) and prose.text[figure.end : figure.end + 3] not in ("'s ", " of")
                best = max(best, _nearness(figure, own) * (0.4 if is_aside else 1))
        return best


@lru_cache(maxsize=4096)
def terms(prose: Prose) -> frozenset[str]:
    return prose.stems | {figure_term(figure) for figure in prose.figures if not is_article(figure)}


def _own_figures(phrasing: Prose) -> list[Quantity]:
    figures = [figure for figure in phrasing.figures if not is_name(phrasing, figure)]
    return [figure for figure in figures if not is_article(figure)] or figures


def _nearness(figure: Quantity, own: Quantity) -> float:
    if own.date and figure.date:
        return 0.9 if same(figure, own) else 0.5 * (is_rounding(figure, own) or is_rounding(own, figure))
    is_small_count = figure.dimension == "count" and own.amount <= 12 and not (own.noun and figure.noun == own.noun)
    if same(figure, own):
        return 0.3 if is_small_count else 1.0
    if is_copy(figure, own) or (own.dimension == figure.dimension and is_rounding(own, figure)):
        return 0.2 if is_small_count else 0.8
    if figure.dimension == own.dimension and own.dimension not in CALENDAR and own.value > 0 and not is_small_count:
        return (0.7 if figure.bound else 0.35) * (0.8 <= figure.value / own.value <= 1.25)
    return 0.0


def _fullness(phrasing: Prose) -> float:
    """A phrasing that is mostly a figure is not matched by its other words alone."""
    return 1.0 if not phrasing.figures else min(0.9, len(phrasing.stems) / 3.5)
