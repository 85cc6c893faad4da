"""Decides whether a claim's figure is in the evidence, where numbers often have their unit in a key or nowhere."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from evidentiality.ledger.excerpts import Range, near
from evidentiality.ledger.record import Source
from evidentiality.ledger.statements import Statement
from evidentiality.text import work
from evidentiality.text.figures import Figure, find_figures, is_rounding
from evidentiality.text.figures.units import UNITS, Unit
from evidentiality.text.quotes import find_quote, visible

# The units in which tools give a bare number.
_BARE = {
    "money": ("cent",),
    "data": ("byte", "kib", "mb", "mib", "gb", "gib"),
    "duration": ("ms", "second", "minute", "hour", "day"),
    "mass": ("g", "kg", "lb"),
    "length": ("mm", "cm", "m", "km"),
    "energy": ("wh", "kwh"),
    "power": ("w", "kw"),
    "temperature": ("°c", "°f"),
}
_KEY_UNIT = re.compile(
    r"(?:(?<=\w)_|(?<=[a-z])(?=[A-Z])|\(|\b(?=(?i:cents|bytes|days|hours|minutes|seconds)))([A-Za-z][a-z]{0,11}|[A-Z]{2,3})(?:_(?:bucket|total|sum))?\b"
)
_KEY = re.compile(r"[\w()]+[\"']? ?[:=] ?[\"']?\Z")
FIELD_NAME = re.compile(r'"\w+":')
_UNIT_FIELD = re.compile(r'[uU]nits?": "(\w+)"')
_CLOCK = re.compile(r"\b0(\d):(\d\d):(\d\d)\b")
_KEY_SPELLINGS = {"c": "°c", "f": "°f", "minor": "cent", "millis": "ms", "mins": "min"}
_SCALED = re.compile(r"(?<![\d\s])\s?(thousand|million|billion)s\b", re.IGNORECASE)
_COMPACT_DURATION = re.compile(
    r"(?<![\w.])(?:P(?=T?\d+[DHMS])|(?=\d+[dhm]\d))(?:(\d+)d)?T?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+\.?\d*)s)?\b", re.I
)
_GLUED = re.compile(
    r"(?<=\d),(?=\d{1,2}(?:,|$)|\d{4})|(?<=\d)[-/](?=\d{1,3}\b(?![-/.]))(?<!\d{4}-)(?<![-/]\d\d[-/])", re.M
)
_MAJOR_VERSION = re.compile(r"(?<![\d.])(\d+)\.\d+\.\d+(?![\d.])")
_ZONED = re.compile(r"\d(?:Z\b| ?(?:UTC|GMT)|:\d\d(?:\.\d+)?[+-]\d\d:?\d\d)")
_EPOCH = re.compile(r"\b1[4-9]\d{8}(?:\d{3})?\b")


@lru_cache(maxsize=2048)
def figures_in(evidence: str) -> list[tuple[Figure, str]]:
    """Each figure of some evidence, with the key that it stands under."""
    text = _COMPACT_DURATION.sub(_in_seconds, visible(evidence).replace("\\n", "\n").replace("*", ""))
    # "3,12" is a decimal in prose and two cells in a CSV row, and "4/4" and "8-12" are two numbers as well.
    readings = dict.fromkeys((text, _GLUED.sub(" ; ", text), re.sub(r"^.*,.*,.*$", _as_cells, text, flags=re.M)))
    readings[_CLOCK.sub(lambda time: f"{int(time[1]) * 3600 + int(time[2]) * 60 + int(time[3])} s", text)] = None
    return [
        (figure, key[0] if (key := _KEY.search(reading, max(0, figure.start - 48), figure.start)) else "")
        for reading in readings
        for figure in find_figures(reading)
    ]


def is_given(figure: Figure, evidence: str, *, context: str = "", any_sign: bool = False) -> bool:
    """Whether the evidence gives this figure, in any unit, or one of which it is a fair rounding.

    `context` is where the unit of a bare number may be named, such as a query or a table's header.
    """
    found = figures_in(evidence)
    if figure.dimension in ("date", "time", "weekday"):
        moments = (_is_same_moment(reading, other, evidence) for reading in _readings(figure) for other, _ in found)
        return any(moments) or bool(_EPOCH.search(evidence))  # Only a reader can tell what day a Unix time is.
    if not found:
        return False
    if figure.high is not None and not any(is_rounding(figure, other) for other, _ in found):
        ends = (replace(figure, value=value, high=None) for value in (figure.value, figure.high))
        return all(is_given(end, evidence, context=context) for end in ends)
    if not figure.bound and (re.sub(r"\D", "", figure.text) in ("", str(abs(figure.amount)))) and figure.amount >= 1:
        figure = replace(figure, step=min(figure.step, abs(figure.value / figure.amount)))  # "40 t" is not "41 t".
    named = _units_named(f"{context}\n{evidence[:300]}")
    # A field's unit is its own. A column's or a query's may be named anywhere.
    for_fields = _units_named(
        FIELD_NAME.sub("", context) + "".join(f" ({unit})" for unit in _UNIT_FIELD.findall(context + evidence))
    )
    heading = _SCALED.search(f"{context}\n{evidence}")
    scale = 1000 ** (1 + "tmb".index(heading[1][0].lower())) if heading else 1
    for claimed in _readings(figure):
        for other, key in found:
            for value in _values(claimed, other, _units_named(key), for_fields if key else named, scale):
                value = abs(value) if any_sign and claimed.value > 0 else value
                if is_rounding(claimed, replace(claimed, value=value, high=None, step=Fraction(0), alternatives=())):
                    return True
    return False


def has_figure(figure: Figure, statement: Statement, source: Source, quoted: Sequence[Range] = ()) -> bool:
    """Whether a source gives a statement's figure, in its result or in what was asked of it."""
    asked = f"{source.name}\n{source.arguments[:1000]}"
    numbers = figure.text.split()[::2] if figure.high else [figure.text]
    if figure.dimension == "count" and all(each[0].isdigit() and find_quote(each, source.evidence) for each in numbers):
        return True
    for start, end in quoted:  # Most figures are in the quote, which is read with its key.
        field = source.evidence[max(0, start - 60) : start].rpartition(", ")[2].rpartition("\n")[2]
        if end and is_given(figure, field + source.evidence[start:end], context=asked + source.evidence[:300]):
            return True
    evidence, any_sign = near(source, statement, quoted), bool(work.FALL.search(statement.text))
    is_major_version = f"{figure.text}." in evidence and figure.text in _MAJOR_VERSION.findall(evidence)
    return is_major_version or is_given(figure, evidence, context=asked, any_sign=any_sign) or is_given(figure, asked)


def is_misread(figure: Figure, evidence: str) -> bool:
    """Whether the evidence has this very number, but its key or column gives it another unit."""
    if not any(_kind(unit) == _kind(figure) for unit in _units_named(evidence)):
        return False
    return any(
        other.dimension == "count" and other.value == figure.amount != 0 and _kind(unit) == _kind(figure)
        for other, key in figures_in(evidence)
        for unit in _units_named(key or evidence[:300])
    ) and not is_given(figure, evidence)


def _readings(figure: Figure) -> list[Figure]:
    return [figure, *figure.alternatives]


def _values(claimed: Figure, other: Figure, keyed: list[Unit], named: list[Unit], scale: int) -> Iterator[Fraction]:
    """What `other` may be worth in the claim's base unit."""
    if other.high is not None:
        yield from [claimed.value] if is_rounding(claimed, other) else []
        for end in (other.value, other.high):
            yield from _values(claimed, replace(other, value=end, high=None, alternatives=()), keyed, named, scale)
        return
    for reading in _readings(other):
        if reading.dimension == claimed.dimension:
            yield reading.value
        elif not claimed.per and reading.without_rate().dimension == claimed.dimension:
            yield reading.without_rate().value
        elif any(unit.dimension == claimed.dimension for unit in keyed) and reading.dimension == "count":
            yield from _bare_values(claimed, reading, keyed, named)
        elif claimed.per and not reading.per:
            size = UNITS[claimed.per].size
            yield from (value / size for value in _values(claimed.without_rate(), reading, keyed, named, scale))
        elif claimed.without_rate().dimension == "count" and reading.amount:
            yield claimed.value if claimed.amount == reading.amount else reading.amount
        elif reading.dimension == "count":
            yield from _bare_values(claimed, reading, keyed, named)
        if reading.dimension == "count" and scale > 1:
            yield reading.value * scale
        if reading.dimension == claimed.dimension == "count" and 0 < reading.value < 1:
            yield reading.value * 100  # a score out of a hundred


def _bare_values(claimed: Figure, bare: Figure, keyed: list[Unit], named: list[Unit]) -> Iterator[Fraction]:
    kind = _kind(claimed)
    units = [unit for unit in keyed if _kind(unit) == kind] or [unit for unit in named if _kind(unit) == kind]
    if kind == "money":  # A currency's name does not say whether the number is in cents, and cents have no decimals.
        units = [unit for unit in units if unit.size != 1 and "." not in bare.text]
    if units:
        yield from (unit.in_base(bare.value) for unit in units)
    elif not any(len(unit.name) > 1 and _kind(unit) != kind for unit in keyed):
        if claimed.unit in UNITS:
            yield UNITS[claimed.unit].in_base(bare.value)
        if kind != "money" or "." not in bare.text:
            yield from (UNITS[name].in_base(bare.value) for name in _BARE.get(kind, ()))
        if kind == "percent":
            yield bare.value * 100


def _kind(measure: Figure | Unit) -> str:
    return measure.dimension.partition(":")[0]


@lru_cache(maxsize=1024)
def _units_named(text: str) -> list[Unit]:
    spellings = (_KEY_SPELLINGS.get(word.lower(), word.lower()) for word in _KEY_UNIT.findall(text))
    return [UNITS[spelling] for spelling in spellings if spelling in UNITS]


def _is_same_moment(claimed: Figure, other: Figure, evidence: str) -> bool:
    if claimed.date and other.date:
        pairs = list(zip(claimed.date, other.date, strict=True))
        has_the_rest = all(theirs for ours, theirs in pairs[1:] if ours) and any(all(pair) for pair in pairs)
        return has_the_rest and all(ours == theirs for ours, theirs in pairs if ours and theirs)
    if claimed.dimension == "weekday" and other.date:
        return other.date[2] is not None and _falls_on(other.date, claimed.value)
    if claimed.dimension == other.dimension == "time" and _ZONED.search(evidence):
        return (claimed.value - other.value) % 30 == 0 or is_rounding(claimed, other)  # It may be told in another zone.
    return is_rounding(claimed, other)


def _falls_on(date: tuple[int | None, int | None, int | None], weekday: Fraction) -> bool:
    year, month, day = date
    return not (year and month and day) or (datetime.date(year, month, 1).weekday() + day - 1) % 7 + 1 == weekday


def _in_seconds(duration: re.Match[str]) -> str:
    parts = zip(duration.groups("0"), (86400, 3600, 60, 1), strict=True)
    return f"{sum(float(part) * size for part, size in parts):.3f} s" if duration[0] else ""


def _as_cells(line: re.Match[str]) -> str:
    return line[0] if ", " in line[0] or "|" in line[0] else line[0].replace(",", " ; ")
