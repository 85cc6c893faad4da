"""A figure read from prose, and the ways in which two figures can agree."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from evidentiality.text.figures.units import UNITS

Bound = Literal["", "about", "over", "under"]
DateParts = tuple[int | None, int | None, int | None]


@dataclass(frozen=True, slots=True)
class Figure:
    """A figure and its place: `text` is `original[start:end]`, without any "about" or "over" before it."""

    text: str
    start: int
    end: int
    dimension: str
    """"count", "percent", "mass", "duration", "date", "time", "weekday", "money:USD", a rate as "mass/duration"..."""
    value: Fraction
    """Exact, in the dimension's base unit. A time is minutes after midnight; a date is YYYYMMDD with 0 for a gap."""
    high: Fraction | None = None
    """The top of a range, whose bottom is `value`."""
    amount: Fraction = Fraction(0)
    """The number as written, before any conversion: 41 for "41 tonnes"."""
    unit: str = ""
    per: str = ""
    """The unit that a rate is divided by."""
    noun: str = ""
    """The word after a count: "households"."""
    step: Fraction = Fraction(0)
    """The worth of the last significant digit, in the base unit."""
    bound: Bound = ""
    date: DateParts | None = None
    """Year, month and day, as far as they are given."""
    alternatives: tuple["Figure", ...] = ()
    """Other readings of the same text: "5 pounds", "03/04/2026"."""

    def without_rate(self) -> "Figure":
        """Return "62 tonnes" for "62 tonnes a month"."""
        if not self.per:
            return self
        size = UNITS[self.per].size
        return replace(
            self,
            dimension=self.dimension.partition("/")[0],
            value=self.value * size,
            high=None if self.high is None else self.high * size,
            step=self.step * size,
            per="",
        )


def same(first: Figure, second: Figure) -> bool:
    """Whether two figures are exactly equal, whatever their spelling or unit. A date may leave out its year."""
    if first.alternatives or second.alternatives:
        # Only one side may be re-read, or 03/04 would equal 04/03.
        if first.alternatives and second.alternatives and first.dimension == second.dimension:
            return _equal(first, second)
        return any(_equal(a, b) for a in (first, *first.alternatives) for b in (second, *second.alternatives))
    return _equal(first, second)


def is_rounding(rounded: Figure, exact: Figure) -> bool:
    """Whether `rounded` is a fair, looser way to say `exact`: "about 40 t", "over 40 t" or "40-45 t" for 41 t.

    Equal figures count. A month is a rounding of a day in it.
    """
    if _is_far(rounded, exact):
        return False
    if same(rounded, exact):
        return True
    if rounded.dimension != exact.dimension:
        return False
    if rounded.date and exact.date:
        return all(part in (None, other) for part, other in zip(rounded.date, exact.date, strict=True))
    if rounded.dimension == "weekday":
        return False
    top = exact.value if exact.high is None else exact.high
    if rounded.high is not None:
        return rounded.value <= exact.value and top <= rounded.high
    if exact.high is not None:
        return False
    gap = exact.value - rounded.value
    if rounded.dimension == "time":
        return rounded.bound == "about" and abs(gap) <= 15
    size = abs(exact.value)
    if rounded.bound in ("over", "under"):
        return (gap > 0) == (rounded.bound == "over") and abs(gap) <= size / 4
    if rounded.bound == "about" and abs(gap) <= size / 20 and rounded.step > exact.step:
        return True
    return abs(gap) <= rounded.step / 2 and abs(gap) <= size / (5 if rounded.bound else 10)


def _is_far(first: Figure, second: Figure) -> bool:
    """Rules out most pairs with whole numbers, since arithmetic on fractions is slow."""
    if first.alternatives or second.alternatives or first.high is not None or second.high is not None:
        return False
    ours, theirs = first.value.numerator * second.value.denominator, second.value.numerator * first.value.denominator
    is_amount = first.dimension not in ("date", "time")
    return first.dimension != second.dimension or (is_amount and 3 * abs(ours - theirs) > abs(theirs))


def _equal(first: Figure, second: Figure) -> bool:
    if first.dimension != second.dimension:
        return False
    if first.date and second.date:
        finest = [max(index for index, part in enumerate(date) if part) for date in (first.date, second.date)]
        pairs = zip(first.date, second.date, strict=True)
        return finest[0] == finest[1] and all(a == b for a, b in pairs if a and b)
    return first.value == second.value and first.high == second.high
