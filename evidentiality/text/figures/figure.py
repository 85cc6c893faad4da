"""A figure read from prose, and the ways in which two figures can agree."""

from dataclasses import dataclass, replace
from fractions import Fraction

from evidentiality.text.figures.units import UNITS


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
    bound: str = ""
    """The sense of the words before it: "about", "over" or "under"."""
    date: tuple[int | None, int | None, int | None] | None = None
    """Year, month and day, as far as they are given."""
    alternatives: tuple["Figure", ...] = ()
    """Other readings of the same text: "5 pounds", "03/04/2026"."""

    def scaled(self, factor: Fraction) -> "Figure":
        return replace(self, value=self.value * factor, high=self.high and self.high * factor, step=self.step * factor)

    def without_rate(self) -> "Figure":
        """Return "62 tonnes" for "62 tonnes a month"."""
        if not self.per:
            return self
        return replace(self.scaled(UNITS[self.per].size), dimension=self.dimension.partition("/")[0], per="")


def same(first: Figure, second: Figure) -> bool:
    """Whether two figures are exactly equal, whatever their spelling or unit. A date may leave out its year."""
    if first.dimension == second.dimension and bool(first.alternatives) == bool(second.alternatives):
        return _equal(first, second)  # Only one side may be re-read, or 03/04 would equal 04/03.
    return any(_equal(a, b) for a in (first, *first.alternatives) for b in (second, *second.alternatives))


def is_rounding(rounded: Figure, exact: Figure) -> bool:
    """Whether `rounded` is a fair, looser way to say `exact`: "about 40 t", "over 40 t" or "40-45 t" for 41 t.

    Equal figures count. A month is a rounding of a day in it.
    """
    is_plain = not (
        rounded.alternatives or exact.alternatives or rounded.date or rounded.high or rounded.dimension == "time"
    )
    if is_plain and abs(float(rounded.value) - float(exact.value)) > abs(float(exact.value)) / 3:
        return False  # Most pairs are far apart, and exact arithmetic is slow.
    if same(rounded, exact):
        return True
    if rounded.dimension != exact.dimension or rounded.dimension == "weekday":
        return False
    if rounded.date and exact.date:
        return all(part in (None, other) for part, other in zip(rounded.date, exact.date, strict=True))
    if rounded.high is not None:
        return rounded.value <= exact.value and (exact.high or exact.value) <= rounded.high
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


def _equal(first: Figure, second: Figure) -> bool:
    if first.dimension != second.dimension:
        return False
    if first.date and second.date:
        finest = [max(index for index, part in enumerate(date) if part) for date in (first.date, second.date)]
        pairs = zip(first.date, second.date, strict=True)
        return finest[0] == finest[1] and all(a == b for a, b in pairs if a and b)
    return first.value == second.value and first.high == second.high
