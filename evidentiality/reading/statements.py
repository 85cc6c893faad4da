"""Read a sentence as clauses of terms and figures, the form in which two statements are compared."""
# ruff: noqa: SIM905

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import truediv

from evidentiality.reading.clauses import Clause, Token, split_clauses
from evidentiality.reading.quantities import Quantity, find_quantities
from evidentiality.reading.stance import cues
from evidentiality.reading.thesaurus import LIGHT, term
from evidentiality.reading.units import PERIODS, UNITS

__all__ = ["Clause", "Statement", "Token", "read_statement", "read_statements"]

_READABLE = re.compile(r".{1,600}\Z|.{200,600}[,;] |.{200,600} |.{600}", re.DOTALL)
_PREPOSITIONS = frozenset("in on at for as by from during after before since with under per".split())
_NO_KEYS: frozenset[str] = frozenset()
_EACH = frozenset(("each", "every", "per"))
_PERIOD_TERMS = {term(word): unit for word, unit in PERIODS.items()}


@dataclass(frozen=True)
class Statement:
    """A sentence, ready to be compared."""

    text: str
    clauses: tuple[Clause, ...]
    keys: frozenset[str]
    terms: frozenset[str]
    figures: tuple[Quantity, ...]
    search_keys: frozenset[str]
    """The keys, with the kind of each figure and its number, by which roundings and bare numbers are met."""

    @cached_property
    def cues(self) -> tuple[tuple[str, str, int], ...]:
        """The kind, words and place of each sign of stance. Few statements are asked, so they are found late."""
        return tuple((cue.kind, self.text[cue.start : cue.end].lower(), cue.start) for cue in cues(self.text))

    def has_cue(self, *kinds: str) -> bool:
        """Whether the sentence shows any of these kinds of stance."""
        return any(kind in kinds for kind, _, _ in self.cues)


def read_statements(sentence: str) -> list[Statement]:
    """Read a sentence of any length. One past 600 characters is cut up, since comparing takes quadratic time."""
    return [read_statement(piece.strip()) for piece in _READABLE.findall(sentence)]


@lru_cache(maxsize=4096)  # A swarm passes the same sentences round and round.
def read_statement(text: str) -> Statement:
    """Read one sentence, given without tags."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    figures = find_quantities(text)
    clauses = _joined(split_clauses(text, figures))
    keys = terms = _NO_KEYS
    for clause in clauses:
        _finish(clause, keys)
        keys, terms = keys | clause.keys, terms | clause.terms
    read = tuple([token.figure for clause in clauses for token in clause.figures if token.figure])
    wider = [key for figure in read for key in (f"#count {figure.amount!s}", f"#{figure.dimension}")]
    return Statement(text, tuple(clauses), keys, terms, read, keys.union(wider))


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
    tokens = clause.tokens
    clause.earlier = earlier
    clause.keys = frozenset([token.key for token in tokens])
    clause.terms = frozenset([token.key for token in tokens if not token.figure]) - LIGHT
    clause.glue = frozenset([word for token in tokens for word in token.glue])
    clause.figures = tuple([token for token in tokens if token.figure])
    period = _period(clause)
    for token in clause.figures:
        if figure := token.figure:
            token.figure = figure = _as_rate_too(figure, period) if period else figure
            token.kind = figure.dimension.partition("/")[0]
            token.numbers = _numbers(figure)
    stated = [token for token in clause.figures if not token.is_label]
    measures = [token for token in stated if not token.is_moment]
    clause.asserted = tuple([token for token in measures if not token.is_article] or measures or stated)


def _numbers(figure: Quantity) -> frozenset[float]:
    values = [figure.value] if figure.amount is figure.value else [figure.value, figure.amount]
    if figure.per:
        values.append(figure.without_rate().value)
    for other in figure.alternatives:
        values.append(other.value)
    if figure.dimension == "count" and figure.value.numerator < figure.value.denominator:
        values.append(figure.value * 100)
    return frozenset([truediv(*value.as_integer_ratio()) for value in values])


def _period(clause: Clause) -> str:
    """The unit of time that "monthly" or "each month" divides by, or ""."""
    if clause.glue.isdisjoint(_EACH) and clause.keys.isdisjoint(_PERIOD_TERMS):
        return ""
    for token in clause.tokens:
        if token.glue and token.glue[-1] in _EACH and token.word in PERIODS.values():
            return token.word
        if token.key in _PERIOD_TERMS:
            return _PERIOD_TERMS[token.key]
    return ""


def _as_rate_too(figure: Quantity, period: str) -> Quantity:
    """Let the $900 of "monthly rent is $900" also be read as $900 a month."""
    if figure.per or figure.date or figure.high is not None or figure.dimension in ("time", "weekday"):
        return figure
    size = UNITS[period].size
    rate = replace(
        figure, dimension=f"{figure.dimension}/duration", value=figure.value / size, step=figure.step / size, per=period
    )
    return replace(figure, alternatives=(*figure.alternatives, rate))
