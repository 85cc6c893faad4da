"""Whether a clause states a fact of the key, and whether it names the fact's source."""

import re
from collections.abc import Set

from evidentiality.reading.likeness import STOP_WORDS, content_words, stem
from evidentiality.reading.quantities import Quantity, is_rounding, same
from test_kit.scoring.key import Fact
from test_kit.scoring.offline.clauses import Clause, Prose, read_prose
from test_kit.scoring.offline.meaning import Phrase, rarity

_CALENDAR = ("date", "time", "weekday")
_KINDS_OF_RECORD = content_words(
    "record log report sheet data file list history export system register ledger statement document book table entry"
)
_WORD_BEFORE = re.compile(r"([^\W\d_]+) #?$")
_SAYS_HOW_MANY = frozenset({"total", "totals", "reached", "hit", "numbered", "scored", "counted", "rated", "averaged"})


class KnownFact:
    """A fact, or what a tool returned, taken apart for matching."""

    def __init__(self, fact: Fact, *, common: Set[str], roles: Set[str]) -> None:
        """`common` holds stems that say nothing of which fact is meant, and `roles` those of the agents' names."""
        self.id, self.owner = fact.id, fact.owner
        self.prose = read_prose(fact.text)
        self.source = read_prose(fact.source)
        self.values = _values(self.prose)
        self.stems = self.prose.stems - common or self.prose.stems
        self.topic = Phrase({word: rarity(word) for word in self.stems})
        self._source_words = [w for w in self.source.words if w not in STOP_WORDS and stem(w) in self.source.stems]
        self._shared_words = self.prose.stems | roles

    def value_in(self, clause: Clause) -> Quantity | None:
        """The figure by which a clause gives this fact's value."""
        for figure in clause.prose.figures:
            for value in self.values:
                if is_copy(figure, value) and (_is_telling(figure, value) or self._is_topic_of(clause)):
                    return figure
        return None

    def is_stated_in(self, clause: Clause) -> bool:
        if self.values:
            return self.value_in(clause) is not None
        return self.topic.share_in(clause.prose.stems) >= 0.6

    def is_sourced_in(self, clause: Clause) -> bool:
        return self.is_named_in(clause.note, as_citation=True) or self.is_named_in(clause.item)

    def is_named_in(self, text: str, *, as_citation: bool = False) -> bool:
        """Whether a text names the source recognisably. In a citation, a word of the fact itself can do so."""
        if not text:
            return False
        prose = read_prose(text)
        written = {word.removesuffix("s") for word in prose.words}
        named = {stem(word) for word in self._source_words if word.removesuffix("s") in written}
        if not self._source_words:
            return self.source.text.casefold() in prose.text.casefold()
        telling = named - _KINDS_OF_RECORD - (set() if as_citation else self._shared_words)
        has_number = any(
            same(figure, own) and (own.dimension in _CALENDAR or _word_before(prose, figure) in self._source_words)
            for figure in prose.figures
            for own in self.source.figures
        )
        if len(named) + has_number >= 2 and (telling or named & _KINDS_OF_RECORD or has_number):
            return True
        if any(word == self._head or rarity(word) == 1 for word in telling) and self._is_noun_in(prose, telling):
            return True
        if self._head in named and self._head not in (stem("record"), stem("report"), *self._shared_words):
            return self._is_noun_in(prose, {self._head})
        return self._is_called_a_record(prose, named)

    @property
    def _head(self) -> str:
        """The noun that says what the source is: "contract" in "signed contract, section 4"."""
        first = read_prose(re.split(r",| of | for | from ", self.source.text)[0])
        nouns = [stem(word) for word in first.words if stem(word) in first.stems]
        return nouns[-1] if nouns else ""

    def _is_noun_in(self, prose: Prose, stems: Set[str]) -> bool:
        """A short word such as an acronym may only describe the next one."""
        return any(len(word) > 3 or word == self._head for word in stems)

    def _is_called_a_record(self, prose: Prose, named: Set[str]) -> bool:
        """ "The donation records" for the donor ledger: a word of the source or the fact, then a kind of record."""
        stems = [stem(word) for word in prose.words]
        return any(
            second in _KINDS_OF_RECORD and not word.endswith("ed") and (first in named or first in self.stems)
            for first, second, word in zip(stems, stems[1:], prose.words[1:], strict=False)
        )

    def _is_topic_of(self, clause: Clause) -> bool:
        others = sum(any(is_copy(figure, own) for figure in clause.sentence.figures) for own in self.prose.figures)
        return others > 1 or self.topic.weight_in(clause.sentence.stems) >= 0.5 or self.is_sourced_in(clause)


def is_copy(figure: Quantity, value: Quantity) -> bool:
    """Whether a figure repeats a value: exactly, rounded, converted, or with its unit left off."""
    figure, value = figure.without_rate(), value.without_rate()
    if value.date and figure.date:
        return same(figure, value) or (figure.date[1] is None and figure.date[2] == value.date[2])
    if figure.dimension == "count" and value.dimension not in ("count", *_CALENDAR):
        return figure.amount == value.amount and figure.high is None
    if figure.high is not None and value.high is None:
        return False
    return same(figure, value) or (is_rounding(figure, value) and bool(figure.bound or figure.step > value.step))


def is_name(prose: Prose, figure: Quantity) -> bool:
    """Whether a number names something ("berth 9", "release 5.2") and counts nothing."""
    before = _word_before(prose, figure)
    if figure.dimension != "count" or not figure.text[0].isdigit() or "," in figure.text:
        return False
    is_noun = bool(before) and before not in STOP_WORDS | _SAYS_HOW_MANY and not before.endswith(("ed", "s"))
    return is_noun and not figure.noun.endswith("s")


def _word_before(prose: Prose, figure: Quantity) -> str:
    match = _WORD_BEFORE.search(prose.text, max(0, figure.start - 30), figure.start)
    return match[1].lower() if match else ""


def _values(prose: Prose) -> list[Quantity]:
    """The figures that a fact is about. Its dates and names only say when and which, unless it has nothing else."""
    amounts = [f for f in prose.figures if f.dimension not in _CALENDAR and not is_name(prose, f)]
    measures = [f for f in amounts if f.unit or f.text[0].isdigit()]
    times = [f for f in prose.figures if f.dimension == "time"]
    days = [f for f in prose.figures if f.date and f.date[2]]
    return measures or amounts or times or days or [f for f in prose.figures if not is_name(prose, f)]


def _is_telling(figure: Quantity, value: Quantity) -> bool:
    """Whether a figure is unlikely to match by chance."""
    if not same(figure.without_rate(), value.without_rate()):
        is_bare_copy = figure.amount == value.amount and not figure.noun
        return (is_bare_copy and value.amount > 20) or (bool(value.noun) and stem(figure.noun) == stem(value.noun))
    if value.dimension == "count":
        return value.amount > 20 or (bool(value.noun) and stem(figure.noun) == stem(value.noun))
    return True
