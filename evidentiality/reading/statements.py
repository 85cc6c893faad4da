"""Read a sentence as clauses of terms and figures, the form in which two statements are compared."""
# ruff: noqa: SIM905

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from evidentiality.reading.clauses import Clause, Token, split_clauses
from evidentiality.reading.quantities import Quantity, find_quantities
from evidentiality.reading.stance import cues
from evidentiality.reading.thesaurus import LIGHT, term
from evidentiality.reading.units import PERIODS, UNITS

__all__ = ["Clause", "Statement", "Token", "read_statement", "read_statements"]

_READABLE = re.compile(r".{1,600}\Z|.{200,600}[,;] |.{200,600} |.{600}", re.DOTALL)
_PREPOSITIONS = frozenset("in on at for as by from during after before since with under per".split())
_PERIOD_TERMS = {term(word): unit for word, unit in PERIODS.items()}


@dataclass(frozen=True)
class Statement:
    """A sentence, ready to be compared."""

    text: str
    clauses: tuple[Clause, ...]
    keys: frozenset[str]
    terms: frozenset[str]
    figures: tuple[Quantity, ...]

    @cached_property
    def cues(self) -> tuple[tuple[str, str, int], ...]:
        """The kind, words and place of each sign of stance. Few statements are asked, so they are found late."""
        return tuple((cue.kind, self.text[cue.start : cue.end].lower(), cue.start) for cue in cues(self.text))

    def has_cue(self, *kinds: str) -> bool:
        """Whether the sentence shows any of these kinds of stance."""
        return any(kind in kinds for kind, _, _ in self.cues)


def read_statements(sentence: str) -> list[Statement]:
    """Read a sentence of any length. One past 600 characters is cut up, since comparing takes quadratic time."""
    return [read_statement(piece[0].strip()) for piece in _READABLE.finditer(sentence)]


@lru_cache(maxsize=4096)  # A swarm passes the same sentences round and round.
def read_statement(text: str) -> Statement:
    """Read one sentence, given without tags."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    figures = find_quantities(text)
    clauses = _joined(split_clauses(text, figures))
    keys: frozenset[str] = frozenset()
    for clause in clauses:
        _finish(clause, keys)
        keys |= clause.keys
    terms = frozenset().union(*(clause.terms for clause in clauses))
    read = tuple(token.figure for clause in clauses for token in clause.figures if token.figure)
    return Statement(text, tuple(clauses), keys, terms, read)


def _joined(clauses: list[Clause]) -> list[Clause]:
    """Join a fragment such as "In 2024," or "Research and" to the clause that it opens."""
    joined: list[Clause] = []
    for clause in clauses:
        if joined and _is_fragment(joined[-1], is_first=len(joined) == 1):
            joined[-1].tokens += clause.tokens
            joined[-1].negations = max(joined[-1].negations, clause.negations)
            joined[-1].end = clause.end
        elif clause.tokens:
            joined.append(clause)
    return joined


def _is_fragment(clause: Clause, *, is_first: bool) -> bool:
    first = clause.tokens[0]
    if len(clause.tokens) == 1 and first.figure is None:
        return is_first
    is_setting = all(not token.figure or token.figure.date or token.is_label for token in clause.tokens)
    return is_first and is_setting and len(clause.tokens) <= 3 and not _PREPOSITIONS.isdisjoint(first.glue[:1])


def _finish(clause: Clause, earlier: frozenset[str]) -> None:
    clause.earlier = earlier
    clause.keys = frozenset(token.key for token in clause.tokens)
    clause.figures = tuple(token for token in clause.tokens if token.figure)
    clause.terms = frozenset(key for key in clause.keys if key[0] != "#") - LIGHT
    for period in [period for token in clause.tokens if (period := _period(token))][:1]:
        for token in clause.figures:
            token.figure = token.figure and _as_rate_too(token.figure, period)
    for token in clause.figures:
        if figure := token.figure:
            token.kind = figure.dimension.partition("/")[0]
            values = [figure.amount, figure.without_rate().value, *(each.value for each in figure.alternatives)]
            if figure.dimension == "count" and figure.value < 1:
                values.append(figure.value * 100)
            token.numbers = frozenset(value.numerator / value.denominator for value in (figure.value, *values))


def _period(token: Token) -> str:
    """The unit of time that "monthly" or "each month" divides by, or ""."""
    if token.glue[-1:] in (("each",), ("every",), ("per",)) and token.word in PERIODS.values():
        return token.word
    return _PERIOD_TERMS.get(token.key, "")


def _as_rate_too(figure: Quantity, period: str) -> Quantity:
    """Let the $900 of "monthly rent is $900" also be read as $900 a month."""
    if figure.per or figure.date or figure.high is not None or figure.dimension in ("time", "weekday"):
        return figure
    size = UNITS[period].size
    rate = replace(
        figure, dimension=f"{figure.dimension}/duration", value=figure.value / size, step=figure.step / size, per=period
    )
    return replace(figure, alternatives=(*figure.alternatives, rate))
