"""Find the figures in prose: counts, measures, money, shares, rates, ranges, dates and times."""

import re
from dataclasses import replace
from fractions import Fraction

from evidentiality.text.figures.dates import as_date, find_dates
from evidentiality.text.figures.figure import Figure
from evidentiality.text.figures.numerals import VALUES, read_number, with_range
from evidentiality.text.figures.units import CURRENCY, UNITS, Unit
from evidentiality.text.words import STOP_WORDS

_FIRST_WORDS = {*VALUES, "half", "twice", "a", "an"}
# Digits glued to a letter ("B12", "INV-204") are part of a name, and so are "2.3.1" and "1:1".
_START = re.compile(
    rf"""(?P<minus>(?<![\w%)])(?<!\d\ )[-−–](?=[\d$€£])|\b[Mm]inus\ )?
    (?: (?P<currency>{CURRENCY})[ \u00a0]?(?=\.?\d) | \b(?P<word>[A-Za-z]+)\b
      | (?<![A-Za-z\d_])(?<![A-Z]-)(?<!\d\.)(?!1:1(?![\d:])|(?<=\b1:)1(?!\d))(?=\d|(?<![\w.)])\.\d)
        (?=\d{{1,3}}(?:\.\d{{3}})++(?!\.?\d)|(?!\d+\.\d+\.\d)) )""",
    re.VERBOSE,
)
_UNIT = re.compile(
    r"""(?:\ (?:more|fewer|extra|additional|further|full|whole|calendar|consecutive|straight)\b)?[ \u00a0\u202f-]?
    (?P<spelling> [%％٪$€£¥₹₩₽¢℃℉] | °(?:\ ?[CFcf]\b)? | (?P<unspaced>[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{1,3})
      | (?P<word>(?>(?:[^\W\d_]|[\u0900-\u097f]){1,20})(?:(?<=m)[23])?)(?![\w'’]\w|\d)(?:[ -][^\W\d_]{1,20}\b)? )""",
    re.VERBOSE,
)
_BY_CASE = {"ML": "megalitre", "Mi": "mib", "C": "°c", "F": "°f", "D": "", "G": "", "S": "", "M": ""}
_OTHER_READINGS = {"pound": "£", "pounds": "£", "ton": "short ton", "tons": "short ton", "m": "minute", "¥": "cny"}
_NOUN = re.compile(r"[ -]([^\W\d_]{2,30})\b")
_NO_NOUNS = STOP_WORDS | {"last", "next", "versus", "vs", "instead", "fewer", "compared", "today", "yesterday", "plus"}
_PERIOD = "minute|hour|day|week|fortnight|month|year"
_ADVERBS = {"daily": "day", "nightly": "day", "annual": "year", "annually": "year"}
_ADVERBS |= {f"{period}ly": period for period in ("hour", "week", "month", "quarter", "year")}
_NOT_A_THING = "in|for|within|after|over|about|and|or|than|to|is|was|by|at|of|a|an|once|twice|times|last|lasts"
_THING = rf"\ (?!(?:{_NOT_A_THING})\b)(?:[A-Za-z]{{1,12}}-)?[a-z]{{2,20}}"
_RATE = re.compile(
    rf"""(?P<thing>(?:(?:{_THING})?\ of)?(?:{_THING}){{1,3}}?)??
    (?: \ ?/\ ? | \ (?:an?|each|every|per)\ (?=(?:second|quarter|{_PERIOD})\b) | \ (?=(?:{"|".join(_ADVERBS)})\b)
      | (?(thing)\ per|\ (?:per|an?))\ (?!\w+\ (?:per|a)\ (?:second|quarter|{_PERIOD})) )
    (?P<per>[A-Za-z]{{1,12}}[²³23]?)\b(?!\ (?:ago|later|earlier|before|after|early|late)\b)""",
    re.VERBOSE,
)
_A_PERIOD = re.compile(rf"(?: \w+)?[ -](?:{_PERIOD}|decade)\b(?! (?:ago|later|earlier|before|on)\b)")
_BOUND = re.compile(
    r"""(?: (?P<about>\b(?:about|around|roughly|approximately|approx\.?|nearly|almost|circa|some|close\ to|estimated)
        |[~≈约約])
      | (?P<under>\b(?:under|below|(?:less|fewer|lower|no\ more|not\ more)\ than|at\ most|up\ to)|[<≤])
      | (?P<over>\b(?:over|above|(?:more|greater|higher|no\ less|no\ fewer)\ than|at\ least|exceed(?:s|ed|ing)?)|\ >|≥)
    )[ *_]{0,3}\Z""",
    re.VERBOSE | re.IGNORECASE,
)


def find_figures(text: str) -> list[Figure]:
    """Return every figure in `text`, in order and without overlaps."""
    dates = list(find_dates(text))
    rest = without_figures(text, dates, fill="\0")
    found: list[Figure] = []
    for start in _START.finditer(rest):
        is_free = not found or start.start() >= found[-1].end
        if is_free and (not start["word"] or start["word"].lower() in _FIRST_WORDS) and (figure := _read(rest, start)):
            found[-1:] = _joined(text, found[-1], figure) if found else [figure]
    return [_finished(text, figure) for figure in sorted(dates + found, key=lambda figure: figure.start)]


def without_figures(text: str, figures: list[Figure], *, fill: str = " ") -> str:
    """Return `text` with these figures blanked out, so that offsets stay valid."""
    pieces: list[str] = []
    position = 0
    for figure in figures:
        pieces += [text[position : figure.start], fill * (figure.end - figure.start)]
        position = figure.end
    return "".join(pieces) + text[position:]


def _read(text: str, start: re.Match[str]) -> Figure | None:
    currency = (start["currency"] or "").lower()
    number = read_number(text, start.start("word") if start["word"] else start.end(), money=bool(currency))
    if not number or _is_ordinary_word(text, number):
        return None
    if start["minus"] or currency:
        value = -number.value if start["minus"] else number.value
        number = replace(number, start=start.start(), value=value, amount=value)
    if number.dimension == "share":
        return _share(text, number)
    number = with_range(text, number, money=bool(currency))
    if text[number.end : number.end + 3].rstrip(" .,;:)\n-") in ("st", "nd", "rd", "th"):
        return replace(number, end=number.end + 2)
    spelling, end = _unit_at(text, number.end)
    if currency and not (spelling and ":" in UNITS[spelling].dimension and UNITS[currency].name == "$"):
        spelling, end = UNITS[currency].name, number.end  # Only "$" leaves its currency open, as in "$5 CAD".
    if not spelling:
        return _count(text, number)
    if text.startswith(" and a half", end):
        value, end = number.value + Fraction(1, 2), end + len(" and a half")
        number = replace(number, value=value, amount=value, step=Fraction(1, 2))
    figure = _measure(number, UNITS[spelling], end)
    if spelling in _OTHER_READINGS:
        figure = replace(figure, alternatives=(_measure(number, UNITS[_OTHER_READINGS[spelling]], end),))
    return _with_rate(text, figure)


def _is_ordinary_word(text: str, number: Figure) -> bool:
    """Whether this is "a van", "no one", "the other half" or "a third option", and no figure."""
    written, before = number.text.lower(), text[max(0, number.start - 7) : number.start].lower()
    if written in ("a", "an"):
        return not (_unit_at(text, number.end)[0] and _A_PERIOD.match(text, number.end))
    if written == "one" and not _unit_at(text, number.end)[0] and not with_range(text, number, money=False).high:
        is_picked = before.endswith(("no ", "no-", "this ", "that ", "which ", "each ", "the "))
        return is_picked or not _noun_at(text, number.end)
    if written == "half":
        return before.endswith(("first ", "second ", "other "))
    return number.dimension == "share" and written.startswith("a") and bool(_noun_at(text, number.end))


def _share(text: str, number: Figure) -> Figure:
    """Read "half an hour" as a measure and "two thirds" as a percentage."""
    link = next((link for link in (" of an", " of a", " an", " a") if text.startswith(f"{link} ", number.end)), "")
    spelling, end = _unit_at(text, number.end + len(link))
    if link and spelling:
        return _measure(number, UNITS[spelling], end)
    return _measure(number.scaled(Fraction(100)), UNITS["%"], number.end)


def _count(text: str, number: Figure) -> Figure:
    count = replace(number, noun=noun) if (noun := _noun_at(text, number.end)) else number
    is_year = len(count.text) == 4 and count.text.isdigit() and 1900 <= count.value <= (count.high or 2100) <= 2100
    if is_year and not noun.endswith("s"):
        return _year(replace(count, end=count.start + 4, high=None), count.value)  # "2018-2019" is two years.
    return _with_rate(text, count)


def _year(count: Figure, year: Fraction) -> Figure:
    count = replace(count, value=year, amount=year)
    return replace(as_date(count, int(year), None, None) or count, alternatives=(count,))


def _measure(number: Figure, unit: Unit, end: int) -> Figure:
    high = None if number.high is None else unit.in_base(number.high)
    measure = Figure(number.text, number.start, end, unit.dimension, unit.in_base(number.value), high)
    return replace(measure, amount=number.value, unit=unit.name, step=number.step * unit.size)


def _unit_at(text: str, position: int) -> tuple[str, int]:
    """The longest spelling of a unit at `position`, or "", and where it ends."""
    match = _UNIT.match(text, position)
    if not match or (match["word"] in ("C", "F") and match.start("word") == position):
        return "", position
    longest = match["spelling"]
    for written in (longest, longest[:2], longest[:1]) if match["unspaced"] else (longest, match["word"] or ""):
        if (spelling := _BY_CASE.get(written, written.lower().replace("-", " "))) in UNITS:
            return spelling, match.start("spelling") + len(written)
    return "", position


def _noun_at(text: str, position: int) -> str:
    match = _NOUN.match(text, position)
    return match[1].lower() if match and match[1].lower() not in _NO_NOUNS else ""


def _with_rate(text: str, figure: Figure) -> Figure:
    match = _RATE.match(text, figure.end)
    per = UNITS.get(_ADVERBS.get(match["per"], match["per"].lower())) if match else None
    if not match or not per or "/" in figure.dimension:
        return figure
    if match["per"] in _ADVERBS and _noun_at(text, match.end()) and not figure.unit:
        return figure  # "3 monthly reports"
    end = figure.end if match["thing"] else match.end()  # The thing counted stays in the prose.
    dimension = f"{figure.dimension}/{per.dimension}"
    return replace(figure.scaled(1 / per.size), end=end, dimension=dimension, per=per.name, alternatives=())


def _joined(text: str, last: Figure, figure: Figure) -> list[Figure]:
    """What two neighbours come to, where one changes how the other is read."""
    gap = text[last.end : min(figure.start, last.end + 48)]
    if gap == " to " and last.dimension == "count" and figure.unit and not figure.per:
        return [_measure(last, UNITS[figure.unit], last.end), figure]  # In "from 76 to 62 tonnes" both are tonnes.
    if gap in ("–", "-", "/") and last.date and figure.dimension == "count" and len(figure.text) == 2:
        year = last.value // 1_000_000 * 100 + figure.value
        return [last, _year(figure, year) if 0 < year - last.value // 10_000 <= 20 else figure]  # "2018-19"
    if figure.dimension not in ("duration", "length", "mass"):
        return [last, figure]
    if last.per == figure.unit and figure.text[0] == "a" and len(gap) < 48 and "." not in gap:
        return [last]  # The "a day" of "40 meals a day" is read already.
    is_remainder = last.dimension == figure.dimension and last.unit != figure.unit and last.high is None
    if is_remainder and gap in (" ", " and ") and 0 < figure.value < UNITS[last.unit].size:
        return [replace(last, end=figure.end, value=last.value + figure.value, step=figure.step)]  # "1 hour 30 minutes"
    return [last, figure]


def _finished(text: str, figure: Figure) -> Figure:
    bound = _BOUND.search(text, max(0, figure.start - 18), figure.start)
    return replace(figure, text=text[figure.start : figure.end], bound=(bound and bound.lastgroup) or "")
