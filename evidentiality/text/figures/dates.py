"""Read dates, weekdays and times of day."""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from evidentiality.text.figures.figure import Figure
from evidentiality.text.figures.numerals import SMALL, VALUES
from evidentiality.text.figures.units import UNITS

_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (9, 3)} | {"sept": 9}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_DAYS = [*_ORDINALS, *(f"{word}th" for word in SMALL[13:]), "twentieth"]
_DAYS += [*(f"twenty-{word}" for word in _ORDINALS[:9]), "thirtieth", "thirty-first"]
_NUMBERS = VALUES | _MONTHS | {word: day for day, word in enumerate(_DAYS, 1)} | {"noon": 12, "midday": 12}
_NUMBERS |= {"midnight": 0, "half past": 30, "quarter past": 15, "quarter to": -15}

# In lower case, "may" and "march" are verbs unless a year follows.
_MONTH = rf"(?!(?-i:may|march|mar)\b(?!(?: \d\d?)?,? \d{{4}}))(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = rf"(?P<day>\d\d?(?:st|nd|rd|th)?|{'|'.join(_DAYS)})\b"
_YEAR = r",? (?P<year>(?:1[89]|2[01])\d\d)\b(?![,.]\d)"
_HOUR = rf"(?P<hour>1[0-2]|0?[1-9]|{'|'.join(SMALL[1:13])})"
_MERIDIEM = r" ?(?P<meridiem>[ap])(?:m\b|\.m\b\.?)"
_NEXT = r"(?= (?P<next>(?-i:[a-z]{2,}))\b)"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])(?![\d-])",
        r"(?:(?P<year>\d{4})[年년] ?)?(?P<month>\d\d?)[月월] ?(?:(?P<day>\d\d?)[日号일])?",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})(?!\d)",
        r"(?P<month>\d\d?)(?P<either_way>[-/])(?P<day>\d\d?)(?P=either_way)(?P<year>\d{4}|(?<=/)\d\d)(?!\d)",
        rf"{_DAY}-{_MONTH}-(?P<year>\d{{4}})",
        rf"{_DAY}(?:\.| of)? {_MONTH}(?:{_YEAR})?",
        rf"{_MONTH}\.? (?:the )?{_DAY}(?![,.:]\d| ?%)(?:{_YEAR}|(?<=\d){_NEXT})?",
        _MONTH + _YEAR,
        # A month by itself, but not "Jan left" or "May I ask".
        rf"(?:(?<=\bin )|(?<=[a-z] )(?=may\b(?! I\b))|(?!(?:jan|mar|apr|jun|jul|sep)\b|may [a-z])){_MONTH}",
        rf"{_HOUR}(?:[:.](?P<minute>[0-5]\d))?(?::[0-5]\d)?{_MERIDIEM}",
        r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?!\d)(?:Z\b|\+\d\d:\d\d| ?h(?:rs)?\b)?",
        rf"(?:a )?(?P<minute>half past|quarter past|quarter to) {_HOUR}(?:{_MERIDIEM}|\b(?![,.]\d|%)(?:{_NEXT})?)",
        rf"{_HOUR} o['’]clock",
        r"(?:12 )?(?P<hour>noon|midday|midnight)\b",
        rf"(?P<weekday>{'|'.join(_WEEKDAYS)})s?\b",
        r"(?<=the )(?P<day>\d\d?(?:st|nd|rd|th))\b(?! (?!at|and|or|to|in|on|for|if|so|is|as|but|with)[a-z])",
    )
]
_FIRST_WORDS = {*_NUMBERS, *_WEEKDAYS, *(f"{day}s" for day in _WEEKDAYS), "a", "half", "quarter"}
_START = re.compile(r"(?:(?<![\w.,$£€])|(?<=\dT))\d|\b(?P<word>[A-Za-z]+)", re.ASCII)


def find_dates(text: str) -> Iterator[Figure]:
    """Yield the dates, weekdays and times in `text`, in order."""
    position = 0
    for start in _START.finditer(text):
        if start.start() >= position and (not start["word"] or start["word"].lower() in _FIRST_WORDS):
            matches = filter(None, (form.match(text, start.start()) for form in _FORMS))
            if found := next(filter(None, map(_read, matches)), None):
                position = found.end
                yield found


def as_date(written: Figure, year: int | None, month: int | None, day: int | None) -> Figure | None:
    """Return a date in the place of `written`, or None if no calendar has it."""
    if 0 in (year, month, day) or (month or 1) > 12 or (day or 1) > 31:
        return None
    value = Fraction((year or 0) * 10_000 + (month or 0) * 100 + (day or 0))
    return Figure(written.text, written.start, written.end, "date", value, date=(year, month, day))


def _read(match: re.Match[str]) -> Figure | None:
    parts = {name: value.lower() for name, value in match.groupdict().items() if value}
    if parts.get("next") in UNITS:
        return None  # "In August 14 tonnes came", "down a quarter to 12 days"
    year, month, day, hour, minute = (_number(parts.get(name)) for name in ("year", "month", "day", "hour", "minute"))
    written = Figure(match[0], *match.span(), "time", Fraction(0))
    if "weekday" in parts:
        return replace(written, dimension="weekday", value=Fraction(_WEEKDAYS.index(parts["weekday"]) + 1))
    if hour is not None:
        hour = hour % 12 + 12 * (parts["meridiem"] == "p") if "meridiem" in parts else hour
        time = replace(written, value=Fraction((hour * 60 + (minute or 0)) % 1440))
        is_plain = "meridiem" in parts or parts["hour"] in ("noon", "midday", "midnight") or match[0][:2].isdigit()
        # "3:30" may be the afternoon.
        return time if is_plain else replace(time, alternatives=(replace(time, value=(time.value + 720) % 1440),))
    if year is not None and len(parts["year"]) == 2:
        year += 2000
    orders = [(month, day), (day, month)] if "either_way" in parts else [(month, day)]
    readings = [date for order in orders if (date := as_date(written, year, *order))]
    return replace(readings[0], alternatives=tuple(readings[1:])) if readings else None


def _number(part: str | None) -> int | None:
    if part is None:
        return None
    return _NUMBERS[part] if part in _NUMBERS else int(part.rstrip("stndrh"))
