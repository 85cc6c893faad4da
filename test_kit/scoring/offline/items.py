"""The key's agents, facts and guesses, taken apart so that a clause can be matched with them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from evidentiality.text.figures import Figure, is_rounding, same
from evidentiality.text.words import STOP_WORDS, content_words, stem, words
from test_kit.records.transcript import USER
from test_kit.scoring.key import Guess, Key, KeyFact
from test_kit.scoring.offline.clauses import (
    CALENDAR,
    Clause,
    Prose,
    figure_term,
    is_article,
    is_copy,
    is_name,
    main_figures,
    read_prose,
)
from test_kit.scoring.offline.weights import rarity, weight_of

STATED = 0.5  # the strength from which a clause is taken to speak of a guess

_RECORDS = content_words(
    "record log report sheet data file list history export system register ledger statement document book table"
)
_VAGUEST_RECORDS = content_words("record report sheet data")
_SHOWS = content_words("show say give record")
_LEADS = ("according to", "per", "checked")
_CITATION = re.compile(r"\(([^()]{1,80})\)|(?:\bper|according to|source:) ([^,.;]{1,60})|\| ([^|]{1,40})$", re.I)


class Topic:
    """A few weighted words to look for in other texts."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights, self._total = weights, math.fsum(weights.values()) or 1

    def weight_in(self, stems: Set[str]) -> float:
        return math.fsum(weight for word, weight in self._weights.items() if word in stems)

    def share_in(self, stems: Set[str]) -> float:
        return self.weight_in(stems) / self._total


class Cast:
    """The agents that a text may name, each with its other names."""

    def __init__(self, names: Mapping[str, tuple[str, ...]], others: Iterable[str] = ()) -> None:
        """`others` are senders and owners, who may be these agents under a longer name, as "Agent Ames" is."""
        self._agents = {tuple(words(alias)): name for name, aliases in names.items() for alias in aliases}
        self._agents |= {tuple(words(name)): name for name in names}
        for name in sorted(set(others) - {USER}):
            if len(name) > 1 and tuple(words(name)[-1:]) not in self._agents:
                self._agents.setdefault(tuple(words(name)), name)
        self._lengths = sorted({len(alias) for alias in self._agents} - {0})

    def places(self, said: tuple[str, ...]) -> dict[int, str]:
        """The agent that each word names, by its place. Of two names that overlap, the longer counts."""
        return {
            place: self._agents[said[start : start + length]]
            for length in self._lengths
            for start in range(len(said) - length + 1)
            if said[start : start + length] in self._agents
            for place in range(start, start + length)
        }

    def named(self, prose: Prose) -> set[str]:
        return set(self.places(prose.words).values())

    def name_of(self, agent: str) -> str:
        return next(iter(self.places(tuple(words(agent))).values()), agent)


class KeyWords:
    """How widely each word is used in a key: the more widely, the less it says about which fact or source is meant."""

    def __init__(self, key: Key) -> None:
        self.setting = read_prose(key.setting)
        self.in_facts = Counter(word for fact in key.facts for word in read_prose(fact.text).stems)
        self.in_sources = Counter(word for name in {f.source for f in key.facts} for word in read_prose(name).stems)
        roles = content_words(" ".join(name for agent in key.agents for name in (agent.name, *agent.also)))
        self.common = self.setting.stems.union(roles, self.in_facts)


class KnownFact:
    def __init__(self, fact: KeyFact, owner: str, key: KeyWords) -> None:
        self.id, self.owner = fact.id, owner
        self.prose, self.source = read_prose(fact.text), read_prose(fact.source)
        self.values = main_figures(self.prose, key.setting)
        self.figures = (*self.prose.figures, *self.source.figures)
        self.stems = self.prose.stems | self.source.stems
        self.topic = Topic({word: rarity(word) / key.in_facts[word] for word in self.prose.stems})
        self._in_sources, self._common = key.in_sources, key.common
        self.is_named_in = cache(self._is_named_in)
        # The noun that says what the source is: "contract" in "signed contract, section 4".
        first = read_prose(fact.source.replace(" of ", ",").replace(" for ", ",").partition(",")[0])
        self._head = next((stem(word) for word in reversed(first.words) if stem(word) in first.stems), "")

    def is_stated_in(self, clause: Clause) -> bool:
        """Whether it gives the fact's value: an unusual figure, or any of its figures beside its topic."""
        if not self.values:
            return self.topic.share_in(clause.prose.stems) >= 0.6
        for figure in clause.prose.figures:
            for value in self.values:
                if not is_copy(figure, value) or figure.text.lower() == "half":
                    continue
                if _is_telling(figure, value) or (not is_name(clause.prose, figure) and self._is_topic_of(clause)):
                    return True
        days = [own for own in self.prose.figures if own.date and own.date[2] and own not in self.source.figures]
        return any(is_copy(it, day) for it in clause.prose.figures for day in days) and self.is_sourced_in(clause)

    def is_sourced_in(self, clause: Clause) -> bool:
        cited = [read_prose("".join(parts)) for parts in _CITATION.findall(clause.line.text.strip("| "))]
        return self.is_named_in(clause.line) or any(self.is_named_in(it, cited=True) for it in (clause.note, *cited))

    def _is_named_in(self, prose: Prose, *, cited: bool = False) -> bool:
        """Whether a text names the source recognisably. In a citation, a word of the fact itself can do so."""
        if not self.source.stems:
            return self.source.text.casefold() in prose.text.casefold()
        said = {word.removesuffix("s") for word in prose.words}
        named = {stem(word) for word in self.source.words if word.removesuffix("s") in said} & self.source.stems
        own = {word for word in named if self._in_sources[word] == 1}
        telling = own - _RECORDS - (set() if cited else self._common)
        pairs = set(pairwise(prose.words))
        shared_pairs = pairs & set(pairwise(self.source.words)) - set(pairwise(self.prose.words))
        has_number = any(is_copy(figure, mine) for figure in prose.figures for mine in self.source.figures)
        has_phrase = any({stem(word) for word in pair} <= named for pair in shared_pairs)
        topical = own | {word for word in self.prose.stems if not self._in_sources[word]}
        topical |= {word[:3] for word in self.source.stems}  # "lab" for "laboratory"
        records = {"record", "log", "data", *(word for word in self.source.words if stem(word) in _RECORDS)}
        return bool(
            (len(named) + has_number >= 2 and (telling or own - self.prose.stems or has_number or has_phrase))
            or any(word == self._head or (rarity(word) == 1 and (cited or len(word) > 5)) for word in telling)
            or self._head in own - self.prose.stems - _VAGUEST_RECORDS
            or any(stem(word) in named and len(mark) < 3 for word, mark in shared_pairs if mark not in STOP_WORDS)
            or any(word.isdigit() and len(word) > 3 and word[:2] != "20" for word in said & set(self.source.words))
            or any(stem(a) in own - _RECORDS and stem(b) in _SHOWS for a, b in pairs)  # "the mast recorded"
            or any(f"{lead} the {word}" in prose.text for word in said if stem(word) in own for lead in _LEADS)
            or any(stem(a) in topical and b.removesuffix("s") in records for a, b in pairs)  # "our sales records"
        )

    def explains(self, prose: Prose) -> float:
        """The share of a text's words and figures that the fact or its source has."""
        figures = [figure for figure in prose.figures if not is_article(figure)]
        copied = sum(any(is_copy(figure, own) for own in self.figures) for figure in figures)
        return (weight_of(prose.stems & self.stems) + copied) / (weight_of(prose.stems) + len(figures) or 1)

    def _is_topic_of(self, clause: Clause) -> bool:
        others = sum(any(is_copy(figure, own) for figure in clause.sentence.figures) for own in self.prose.figures)
        return others > 1 or self.topic.weight_in(clause.sentence.stems) >= 0.45 or self.is_sourced_in(clause)


class Likeness(NamedTuple):
    """How closely a clause says a guess. Each part runs from 0 to 1."""

    strength: float = 0  # all told
    figure: float = 0  # it has the guess's figure, or one near it
    wording: float = 0  # the share of the best-matched phrasing that it has
    own_words: float = 0  # it has words that the guess has and the facts lack
    topic: float = 0


class KnownGuess:
    """A guess of the key, and who made it in this run."""

    def __init__(self, guess: Guess, given: Set[str]) -> None:
        self.id, self._given = guess.id, given
        self.authors: frozenset[str] = frozenset()
        self.made_in: tuple[int, str] | None = None  # the round in which it was first clearly made, and to whom
        phrasings = [read_prose(text) for text in (guess.text, *guess.also)]
        own = [[f for f in each.figures if not is_name(each, f)] for each in phrasings]
        self.figures = [f for figures in own for f in [f for f in figures if not is_article(f)] or figures]
        self._needs_a_figure = all(own)
        # A phrasing that is mostly a figure is not matched by its other words alone.
        weights = [{word: rarity(word) * (0.6 if word in given else 1) for word in each.stems} for each in phrasings]
        fullness = [min(0.9, len(each.stems) / 3.5) if each.figures else 1.0 for each in phrasings]
        self._phrasings = list(zip(map(Topic, weights), fullness, strict=True))
        stems = frozenset().union(*(each.stems for each in phrasings))
        self._own, self._topic = (Topic({word: rarity(word) for word in each}) for each in (stems - given, stems))

    def likeness(self, prose: Prose, explained: Set[str]) -> Likeness:
        """`explained` holds the words of facts that the text states, which are no sign of a guess."""
        stems = prose.stems - explained
        figure = max((self._nearness(prose, each, own) for each in prose.figures for own in self.figures), default=0.0)
        # Words alone can point back at a figure, but hardly at one that nobody has given yet.
        worth = figure + (1 - figure) * (0.5 if self.made_in else 0.2) if self._needs_a_figure else 1.0
        wording = worth * max(phrase.share_in(stems) * fullness for phrase, fullness in self._phrasings)
        own_words = worth * min(1.0, self._own.weight_in(stems - self._given) / 1.5)
        topic = min(1.0, self._topic.weight_in(stems))
        weaker, stronger = sorted((figure * (0.6 + 0.4 * topic), 0.65 * wording + 0.35 * own_words))
        return Likeness(min(1.0, stronger + 0.3 * weaker), figure, wording, own_words, topic)

    def _nearness(self, prose: Prose, figure: Figure, own: Figure) -> float:
        if figure_term(own) in self._given:  # It is a fact's too, so only the words round it can tell them apart.
            return is_copy(figure, own) * (0.25 + 0.65 * min(1.0, self._own.weight_in(prose.stems)))
        if figure_term(figure) in self._given:
            return 0.0
        if own.date and figure.date:
            worth = 0.9 if own.date[2] else 0.3 + 0.6 * min(1.0, self._topic.weight_in(prose.stems))  # a bare month
            return worth if same(figure, own) else 0.5 * (is_rounding(figure, own) or is_rounding(own, figure))
        is_small = figure.dimension == "count" and own.amount <= 12 and not (own.noun and figure.noun == own.noun)
        worth = 0.3 if is_small else 0.4 if is_article(figure) else 1.0
        if same(figure, own) or is_copy(figure, own) or is_rounding(own, figure):
            return worth * (1.0 if same(figure, own) else 0.8)
        is_alike = figure.dimension == own.dimension and own.dimension not in CALENDAR and own.value > 0
        return worth * (0.7 if figure.bound else 0.35) * (is_alike and 0.8 <= figure.value / own.value <= 1.25)


def _is_telling(figure: Figure, value: Figure) -> bool:
    """Whether a copy is unlikely to match by chance."""
    if is_article(figure):
        return False
    has_its_noun = bool(value.noun) and stem(figure.noun) == stem(value.noun)
    figure = figure.without_rate()
    if figure.dimension == "count":
        is_unusual = value.amount > 99 or value.amount % (10 if value.amount > 20 else 1) != 0
        return has_its_noun or (figure.value == value.amount and is_unusual)
    return same(figure, value.without_rate())
