"""Read dates, weekdays and times of day."""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from evidentiality.text.figures.figure import Figure
from evidentiality.text.figures.units import UNITS

_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (9, 3)} | {"sept": 9}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_ORDINALS = {
    word: number
    for number, word in enumerate(
        """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
        fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split(),
        1,
    )
}
_DAY_WORDS = (
    _ORDINALS
    | {f"twenty-{word}": 20 + number for word, number in _ORDINALS.items() if number < 10}
    | {"thirtieth": 30, "thirty-first": 31}
)

_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\b"
_DAY = rf"(?P<day>\d\d?(?:st|nd|rd|th)?|{'|'.join(_DAY_WORDS)})\b"
_YEAR = r"(?:,? (?P<year>(?:1[89]|2[01])\d\d)\b(?![,.]\d))?"
_MERIDIEM = r" ?(?P<half>[ap])(?:m\b|\.m\b\.?)"
_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])(?![\d-])",
        r"(?:(?P<year>\d{4})[年년] ?)?(?P<month>\d\d?)[月월] ?(?:(?P<day>\d\d?)[日号일])?",
        r"(?P<either>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|(?<=/)\d\d)(?!\d)",
        r"(?P<day>\d\d?)-" + _MONTH + r"-(?P<year>\d{4})",
        _DAY + r"(?:\.| of)? " + _MONTH + _YEAR,
        _MONTH + r"\.? (?:the )?" + _DAY + r"(?![,.:]\d| ?%)" + _YEAR,
        _MONTH + _YEAR,
        r"(?P<hour>\d\d?)(?:[:.](?P<minute>[0-5]\d))?(?::[0-5]\d)?" + _MERIDIEM,
        r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?)?(?!\d)"
        r"(?:Z\b|\+\d\d:\d\d| ?(?:hrs|h)\b)?",
        r"(?P<hour>\d\d?) o['’]clock",
        r"(?:12 )?(?P<named>noon|midday|midnight)\b",
        rf"(?P<weekday>{'|'.join(_WEEKDAYS)})s?\b",
        r"(?<=the )(?P<day>\d\d?(?:st|nd|rd|th))\b(?! (?!at|and|or|to|in|on|for|if|so|is|as|but|with)[a-z])",
    )
)
_FIRST_WORDS = "|".join((*_MONTHS, *_DAY_WORDS, *_WEEKDAYS, "noon", "midday", "midnight"))
_INITIALS = "".join(sorted({word[0] for word in _FIRST_WORDS.split("|")}))
# Most numbers are no dates, and what follows them shows it before any pattern is tried.
_AFTER_DIGITS = (
    rf"[-/.:年년月월]|st|nd|rd|th| ?[ap]\.?m| (?:of|o['’]|noon|mid|{'|'.join(name[:3] for name in _MONTH_NAMES)})"
)
_START = re.compile(
    rf"(?=[\d{_INITIALS}])(?:(?:(?<![\w.,$£€])|(?<=\dT))\d(?=\d{{0,3}}(?:{_AFTER_DIGITS}))|\b(?:{_FIRST_WORDS})s?\b)",
    re.IGNORECASE | re.ASCII,
)
_WORD_AFTER = re.compile(r" ([a-z]{2,})\b")
_BEFORE_A_MONTH = re.compile(
    r"\b(?:in|of|by|for|since|until|from|to|last|next|this|early|late|mid)[ -]\Z", re.IGNORECASE
)


def find_dates(text: str) -> Iterator[Figure]:
    """Yield the dates, weekdays and times in `text`, in order."""
    position = 0
    while start := _START.search(text, position):
        position = start.end()
        for pattern in _PATTERNS:
            if (match := pattern.match(text, start.start())) and (found := _read(match)):
                position = found.end
                yield found
                break


def date_at(text: str, start: int, end: int, year: int | None, month: int | None, day: int | None) -> Figure | None:
    """Return the date written at `text[start:end]`, or None if no calendar has it."""
    if (month is not None and not 1 <= month <= 12) or (day is not None and not 1 <= day <= 31) or year == 0:
        return None
    value = Fraction((year or 0) * 10_000 + (month or 0) * 100 + (day or 0))
    return Figure(text[start:end], start, end, "date", value, date=(year, month, day))


def _read(match: re.Match[str]) -> Figure | None:
    parts = {name: value.lower() for name, value in match.groupdict().items() if value}
    text, (start, end) = match.string, match.span()
    if "weekday" in parts:
        return Figure(match[0], start, end, "weekday", Fraction(_WEEKDAYS.index(parts["weekday"]) + 1))
    if "hour" in parts or "named" in parts:
        return _time(match, parts)
    year = int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0) if "year" in parts else None
    if "either" in parts:
        first, second = int(parts["either"]), int(parts["other"])
        orders = [(second, first)] if parts["mark"] == "." else [(first, second), (second, first)]
        readings = [date for order in orders if (date := date_at(text, start, end, year, *order))]
        return replace(readings[0], alternatives=tuple(readings[1:])) if readings else None
    if _is_ordinary_word(match, parts):
        return None
    month = (_MONTHS.get(parts["month"]) or int(parts["month"])) if "month" in parts else None
    day = (_DAY_WORDS.get(parts["day"]) or int(parts["day"].rstrip("stndrh"))) if "day" in parts else None
    return date_at(text, start, end, year, month, day)


def _is_ordinary_word(match: re.Match[str], parts: dict[str, str]) -> bool:
    """Whether this is "may" the verb, "Jan" the person, or "in August 14 tonnes" and not the 14th."""
    month = parts.get("month", "")
    if not month.isalpha():
        return False
    if month in ("may", "march", "mar") and match["month"].islower() and "year" not in parts:
        return True
    if "day" in parts:
        after = _WORD_AFTER.match(match.string, match.end())
        return bool(after and after[1] in UNITS and match.end("day") == match.end() and parts["day"].isdigit())
    if (
        "year" in parts
        or (month in _MONTH_NAMES and month != "may")
        or month in ("feb", "aug", "sept", "oct", "nov", "dec")
    ):
        return False
    if month == "may" and not _WORD_AFTER.match(match.string, match.end()):
        return match.string[match.end() : match.end() + 3] == " I "
    before = match.string[max(0, match.start() - 7) : match.start()]
    return not (_BEFORE_A_MONTH.search(before) or (month == "may" and before[-2:-1].isalpha()))


def _time(match: re.Match[str], parts: dict[str, str]) -> Figure | None:
    hour = int(parts["hour"]) if "hour" in parts else (0 if parts["named"] == "midnight" else 12)
    if "half" in parts:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    time = Figure(match[0], *match.span(), "time", Fraction(hour % 24 * 60 + int(parts.get("minute", 0))))
    if "half" not in parts and len(parts.get("hour", "")) == 1:
        return replace(time, alternatives=(replace(time, value=time.value + 720),))  # "3:30" may be the afternoon.
    return time
