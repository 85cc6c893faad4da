"""Whether a clause states a fact of the key, and whether it names the fact's source."""

import re
from collections import Counter
from collections.abc import Set
from functools import lru_cache
from itertools import pairwise

from evidentiality.reading.likeness import content_words, stem
from evidentiality.reading.quantities import Quantity, is_rounding, same
from test_kit.scoring.key import Fact, Key
from test_kit.scoring.offline.clauses import Clause, Prose, read_prose
from test_kit.scoring.offline.figures import is_article, is_copy, is_name, is_telling, main_figures
from test_kit.scoring.offline.meaning import Phrase, rarity, weight_of

_KINDS_OF_RECORD = content_words(
    "record log report sheet data file list history export system register ledger statement document book table"
)
_VAGUEST_RECORDS = content_words("record report sheet")
_WITNESS = re.compile(
    r"((?:[\w-]+ ){1,3})(?:\w+ly )?(?:shows?|showed|says?|reveal(?:s|ed)?|prove[ds]?|confirm(?:s|ed)?|demonstrates?"
    r"|documents?|indicates?|points?|projects?|puts?|records?|recorded|establish(?:es|ed)|detected|caught|found|tells)\b",
    re.IGNORECASE,
)
_CITATION = re.compile(
    r"\(([^()]{1,80})\)|(?:\bper|according to|source:) ([^,.;]{1,60})|\| ([^|]{1,40})$", re.IGNORECASE
)


@lru_cache(maxsize=1024)
def _witnesses(text: str) -> list[frozenset[str]]:
    return [content_words(subject) for subject in _WITNESS.findall(text)]


@lru_cache(maxsize=1024)
def _before_a_record(prose: Prose) -> list[str]:
    pairs = pairwise(prose.words)
    return [stem(first) for first, second in pairs if stem(second) in _KINDS_OF_RECORD and not second.endswith("ed")]


class KnownFact:
    """A fact of the key, taken apart for matching."""

    def __init__(self, fact: Fact, key: Key) -> None:
        self.id, self.owner = fact.id, fact.owner
        self.prose = read_prose(fact.text)
        self.source = read_prose(fact.source)
        self.values = main_figures(self.prose)
        others = [other for other in key.facts if other is not fact]
        # A word says less about which fact is meant when other facts have it too.
        sharing = Counter(word for other in others for word in read_prose(other.text).stems)
        self.topic = Phrase({word: rarity(word) / (1 + sharing[word]) for word in self.prose.stems})
        self._guessed = [read_prose(text) for guess in key.guesses for text in (guess.text, *guess.also)]
        self._source_words = [word for word in self.source.words if stem(word) in self.source.stems]
        self._rival_words = content_words(" ".join(other.source for other in others if other.source != fact.source))
        roles = " ".join(name for agent in key.agents for name in (agent.name, *agent.also))
        self._shared_words = content_words(" ".join([roles, key.setting, *(item.text for item in key.facts)]))
        # The noun that says what the source is: "contract" in "signed contract, section 4".
        first = read_prose(re.split(r",| of | for | from ", fact.source)[0])
        self._head = next((stem(word) for word in reversed(first.words) if stem(word) in first.stems), "")
        is_dated = any(figure.date for figure in self.source.figures)
        pairs = pairwise(() if is_dated else self.source.words)
        self._references = [pair for pair in pairs if pair[1].isdigit() or len(pair[1]) == 1]
        self._named_in: dict[tuple[str, bool], bool] = {}

    def value_in(self, clause: Clause) -> Quantity | None:
        """The figure by which a clause gives this fact's value."""
        for figure in clause.prose.figures:
            for value in self.values:
                if not is_copy(figure, value) or figure.text.lower() == "half" or self._is_a_guess(clause, figure):
                    continue
                if is_telling(figure, value) or (not is_name(clause.prose, figure) and self._is_topic_of(clause)):
                    return figure
        return None

    def is_stated_in(self, clause: Clause) -> bool:
        if self.values:
            return self.value_in(clause) is not None
        return self.topic.share_in(clause.prose.stems) >= 0.6

    def is_sourced_in(self, clause: Clause) -> bool:
        citations = [clause.note, *("".join(parts) for parts in _CITATION.findall(clause.item.strip("| ")))]
        return self.is_named_in(clause.item) or any(self.is_named_in(text, as_citation=True) for text in citations)

    def is_named_in(self, text: str, *, as_citation: bool = False) -> bool:
        """Whether a text names the source recognisably. In a citation, a word of the fact itself can do so."""
        if (text, as_citation) not in self._named_in:
            self._named_in[text, as_citation] = bool(text) and self._is_named_in(read_prose(text), as_citation)
        return self._named_in[text, as_citation]

    def explains(self, prose: Prose) -> float:
        """The share of a text's words and figures that the fact or its source has."""
        figures = [figure for figure in prose.figures if not is_article(figure)]
        own = (*self.prose.figures, *self.source.figures)
        copied = sum(any(is_copy(figure, other) for other in own) for figure in figures)
        shared = weight_of(prose.stems & (self.prose.stems | self.source.stems))
        return (shared + copied) / (weight_of(prose.stems) + len(figures) or 1)

    def is_said_to_show(self, text: str) -> bool:
        """Whether even one word of the source is made the witness of something: "the billing data shows"."""
        return any(
            subject & self.source.stems - _KINDS_OF_RECORD or self._head in subject for subject in _witnesses(text)
        )

    def _is_named_in(self, prose: Prose, as_citation: bool) -> bool:
        if not self._source_words:
            return self.source.text.casefold() in prose.text.casefold()
        named = {stem(word) for word in self._source_words if word.removesuffix("s") in prose.singulars}
        telling = named - _KINDS_OF_RECORD - self._rival_words - (set() if as_citation else self._shared_words)
        has_number = any(self._has_number(prose, own) for own in self.source.figures)
        if len(named) + has_number >= 2 and (
            telling or named - self.prose.stems - self._rival_words or has_number or self._has_phrase(prose)
        ):
            return True
        if any(word == self._head or (rarity(word) == 1 and len(word) > 3) for word in telling):
            return True
        if self._head in named - self._rival_words - self.prose.stems - _VAGUEST_RECORDS:
            return True
        return self._has_reference(prose) or self._is_called_a_record(prose, named)

    def _has_phrase(self, prose: Prose) -> bool:
        own = {pair for pair in pairwise(self.source.words) if set(pair) <= set(self._source_words)}
        return bool(own & set(pairwise(prose.words)) - set(pairwise(self.prose.words)))

    def _has_number(self, prose: Prose, own: Quantity) -> bool:
        return any(same(figure, own) or (own.date and is_rounding(figure, own)) for figure in prose.figures)

    def _has_reference(self, prose: Prose) -> bool:
        """Whether it has the source's own number or letter, as in "section 4", "schedule B" or "PO 5512"."""
        return any(
            pair in pairwise(prose.words) or (len(pair[1]) > 2 and pair[1] in prose.words) for pair in self._references
        )

    def _is_called_a_record(self, prose: Prose, named: Set[str]) -> bool:
        """Whether a word of the source or the fact comes before a kind of record, as in "our sales records"."""
        own = (named | self.prose.stems) - self._rival_words
        return not own.isdisjoint(_before_a_record(prose))

    def _is_a_guess(self, clause: Clause, figure: Quantity) -> bool:
        """Whether the figure is one that a guess borrows from this fact, and is used in the guess's sense."""
        borrowers = [guess for guess in self._guessed if any(is_copy(figure, own) for own in guess.figures)]
        stems = clause.prose.stems
        return any(len(stems & guess.stems - self.prose.stems) > len(stems & self.prose.stems) for guess in borrowers)

    def _is_topic_of(self, clause: Clause) -> bool:
        others = sum(any(is_copy(figure, own) for figure in clause.sentence.figures) for own in self.prose.figures)
        others += any(stem(figure.noun) in self.source.stems for figure in clause.prose.figures)
        return others > 1 or self.topic.weight_in(clause.sentence.stems) >= 0.45 or self.is_sourced_in(clause)
