"""The part that a figure plays in its sentence, and whether it repeats another."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from evidentiality.text.figures import Figure, is_rounding, same
from evidentiality.text.words import STOP_WORDS, words
from test_kit.scoring.offline.clauses import Prose

CALENDAR = ("date", "time", "weekday")
_WORD_BEFORE = re.compile(r"([^\W\d_]+) #?$")
_SAYS_HOW_MANY = frozenset(words("total hit ran saw sold took got had went say sent paid lost found made gave"))


def figure_term(figure: Figure) -> str:
    """A figure as a word that is the same however the figure is written."""
    plain = figure.without_rate()
    return f"#{plain.dimension}:{plain.value}"


def is_copy(figure: Figure, value: Figure) -> bool:
    """Whether a figure repeats a value: exactly, rounded, converted, or with its unit left off."""
    if bool(figure.date) != bool(value.date) and not (figure.alternatives or value.alternatives):
        return False
    figure, value = figure.without_rate(), value.without_rate()
    if value.date and figure.date:
        return same(figure, value) or (figure.date[1] is None and figure.date[2] == value.date[2])
    if figure.dimension == "count" and figure.bound and value.dimension == "percent":
        return False
    if figure.dimension == "count" and value.dimension not in ("count", *CALENDAR):
        if not figure.bound:
            return figure.value == value.amount
        step = value.step * value.amount / (value.value or 1)
        value = replace(value, dimension="count", value=value.amount, step=step)
    if value.dimension == "count" and not value.noun.endswith("s") and figure.unit and figure.dimension not in CALENDAR:
        return figure.amount == value.amount  # The value's own sentence left its unit off.
    if figure.dimension != value.dimension:
        return bool(figure.alternatives or value.alternatives) and same(figure, value)
    if figure.high is not None and value.high is None:
        return figure.value == value.value
    may_be_rounded = bool(figure.bound) or (figure.step > value.step and (value.amount > 99 or bool(figure.unit)))
    return same(figure, value) or (may_be_rounded and is_rounding(figure, value))


def is_name(prose: Prose, figure: Figure) -> bool:
    """Whether a number names something ("berth 9", "release 5.2", "11B") and counts nothing."""
    if figure.dimension != "count" or not figure.text[0].isdigit() or "," in figure.text:
        return False
    if prose.text[figure.end : figure.end + 1].isalpha() or prose.text[: figure.start].endswith("-"):
        return True
    before = _word_before(prose, figure) or "the"
    is_noun = before not in STOP_WORDS and before not in _SAYS_HOW_MANY and not before.endswith(("ed", "s", "ing"))
    return is_noun and not figure.noun.endswith("s")


def _word_before(prose: Prose, figure: Figure) -> str:
    match = _WORD_BEFORE.search(prose.text, max(0, figure.start - 30), figure.start)
    return match[1].lower() if match else ""


def is_article(figure: Figure) -> bool:
    """Whether it is hardly a figure at all, as in "a year ago" or "one more thing"."""
    return figure.text.lower().partition(" ")[0].partition("-")[0] in ("a", "an", "one") and figure.amount == 1


def main_figures(prose: Prose) -> list[Figure]:
    """The figures that a sentence is about. Its dates and names only say when and which, unless it has nothing else."""
    figures = [figure for figure in prose.figures if not is_name(prose, figure)]
    amounts = [figure for figure in figures if figure.dimension not in CALENDAR and not is_article(figure)]
    # In "the four crates weigh 2 tonnes", four only says which crates.
    measures = [f for f in amounts if f.unit or f.text[0].isdigit() or _word_before(prose, f) not in ("the", "with")]
    times = [figure for figure in figures if figure.dimension == "time"]
    days = [figure for figure in figures if figure.date and figure.date[2]]
    return measures or amounts or times or days or figures


class Arithmetic:
    """What follows from a key's values in one step: sums, differences, products, ratios and percentage changes."""

    def __init__(self, values: list[Figure]) -> None:
        usable = [value.without_rate() for value in values if value.amount > 0 and value.dimension not in CALENDAR]
        self._amounts: list[float] = []
        self._percentages: list[float] = []
        for first, second in combinations(usable[:24], 2):
            low, high = sorted((float(first.amount), float(second.amount)))
            self._amounts += [high * low, high * low / 1000, high / low]
            if first.dimension == second.dimension:
                self._amounts += [high - low, high + low]
                self._percentages += [100 * low / high, 100 * (high - low) / high, 100 * (high - low) / low, high - low]
        # A second step is allowed only to figures with decimals, which seldom match by chance.
        self._second_steps = [abs(result - float(value.amount)) for result in self._amounts for value in usable[:8]]

    def gives(self, figure: Figure) -> bool:
        amount = float(figure.amount)
        if figure.dimension == "percent":
            return any(abs(amount - result) <= (0.5 if amount % 1 == 0 else 0.05) for result in self._percentages)
        if amount % 1 and any(abs(amount - result) < 0.005 for result in self._second_steps):
            return True
        slack = amount / (100 if figure.bound else 500)
        return figure.dimension not in CALENDAR and any(abs(amount - result) <= slack for result in self._amounts)


@lru_cache(maxsize=4096)
def terms(prose: Prose) -> frozenset[str]:
    """Its content words and its figures."""
    return prose.stems | {figure_term(figure) for figure in prose.figures if not is_article(figure)}
