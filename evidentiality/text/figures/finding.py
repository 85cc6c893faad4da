"""Find the figures in prose: counts, measures, money, shares, rates, ranges, dates and times."""

import re
from dataclasses import replace
from fractions import Fraction

from evidentiality.text.figures.dates import date_at, find_dates
from evidentiality.text.figures.figure import Bound, Figure
from evidentiality.text.figures.numerals import FIRST_WORDS, Number, read_number
from evidentiality.text.figures.units import PERIODS, UNITS, Unit
from evidentiality.text.words import STOP_WORDS

_CODES = "|".join(sorted({unit.dimension.removeprefix("money:") for unit in UNITS.values() if ":" in unit.dimension}))
_CURRENCY = rf"(?:\b(?:US|CA|AU|C|A|R))?\$|[€£¥₹₩₽₦]|\b(?:{_CODES})"
_INITIALS = "".join(sorted({word[0] for word in (*FIRST_WORDS, "minus")}))
# The first line only rules out most places quickly. Digits glued to a letter ("B12", "INV-204") are part of a name.
_START = re.compile(
    rf"""(?=[-−–.\d$€£¥₹₩₽₦A-Z{_INITIALS}])(?:(?<![A-Za-z])|(?![a-z]))
    (?P<minus>(?<![\w%)])(?<!\d\ )[-−–](?=[\d$€£])|\b[Mm]inus\ )?
    (?: (?P<currency>{_CURRENCY})[ \u00a0]?(?=\.?\d)
      | (?<![A-Za-z\d_])(?<![A-Z]-)(?<!\d\.)(?=\d|(?<![\w.)])\.\d)
      | \b(?=(?:{"|".join(FIRST_WORDS)})\b|(?=[A-Z])(?i:{"|".join(FIRST_WORDS)})\b) )""",
    re.VERBOSE,
)
_VERSION = re.compile(r"\d+(?:\.\d+){2,}")
_TOKEN = re.compile(r"[\w.,]*")
_UNIT = re.compile(
    r"[ \u00a0\u202f-]?(?:([%％٪$€£¥₹₩₽¢℃℉]|°(?: ?[CFcf]\b)?)|([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{1,3})"
    r"|((?>(?:[^\W\d_]|[\u0900-\u097f]){1,20})(?:(?<=m)[23])?)(?![\w'’]\w|\d)(?:[ -]([^\W\d_]{1,20})\b)?)"
)
_NOUN = re.compile(r"[ -]([^\W\d_]{2,30})\b")
_FILLER = re.compile(r" (?:more|fewer|extra|additional|further|full|whole|calendar|consecutive|straight)\b")
_PERIOD = "second|minute|hour|day|week|fortnight|month|quarter|year"
_NOT_A_THING = "in|for|within|after|over|about|and|or|than|to|is|was|by|at|of|a|an|once|twice|times|last|lasts"
_RATE = re.compile(
    rf"""(?P<thing>(?:\ (?!(?:{_NOT_A_THING})\b)[a-z]{{2,20}}(?=\ of\ ))?(?:\ of)?
        (?:\ (?!(?:{_NOT_A_THING})\b)(?:[A-Za-z]{{1,12}}-)?[a-z]{{2,20}}){{1,3}}?)??
    (?: \ ?/\ ?(?P<slash>[A-Za-z]{{1,12}}[²³23]?)
      | \ (?:an?|each|every|per)\ (?P<time>{_PERIOD})
      | \ (?P<period>{"|".join(PERIODS)})
      | (?(thing)\ per|\ (?:per|an?))\ (?P<word>[A-Za-z]{{1,12}})(?!\ (?:per|a)\ (?:{_PERIOD}))
    )\b(?!\ (?:ago|later|earlier|before|after|early|late)\b)""",
    re.VERBOSE,
)
_BEFORE_A_PRONOUN = ("no ", "no-", "this ", "that ", "which ", "each ", "the ")
_LOOKS_BACK = re.compile(r" (?:ago|later|earlier|before|on)\b")
_NO_NOUNS = STOP_WORDS | {"last", "next", "versus", "vs", "instead", "fewer", "compared", "today", "yesterday", "plus"}
_RANGE = re.compile(rf"(?: ?[–—] ?|-| to | or | (?P<and>and) )(?:{_CURRENCY})?")
_OF_ONE = re.compile(r"(?: of)? an?(?= )")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_BOUND = re.compile(
    r"""(?: (?P<about>\b(?:about|around|roughly|approximately|approx\.?|nearly|almost|circa|some|close\ to|estimated)
        |[~≈约約])
      | (?P<under>\b(?:under|below|(?:less|fewer|lower|no\ more|not\ more)\ than|at\ most|up\ to)|[<≤])
      | (?P<over>\b(?:over|above|(?:more|greater|higher|no\ less|no\ fewer)\ than|at\ least|exceed(?:s|ed|ing)?)|\ >|≥)
    )[ *_]{0,3}\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_OTHER_READINGS = {"pound": "£", "pounds": "£", "ton": "short ton", "tons": "short ton", "m": "minute", "¥": "cny"}
_BY_CASE = {"ML": "megalitre", "Mi": "mib"}
_COUNT = Unit("", "count", Fraction(1))


def find_figures(text: str) -> list[Figure]:
    """Return every figure in `text`, in order and without overlaps."""
    dates = list(find_dates(text))
    found: list[Figure] = []
    rest = without_figures(text, dates, fill="\0") if dates else text
    position = 0
    while position < len(rest) and (start := _START.search(rest, position)):
        if figure := _read(rest, start):
            _append(found, figure, text)
            position = figure.end
        else:
            token = _TOKEN.match(rest, start.end())
            position = max(start.end() + 1, token.end() if token else 0)
    return [_with_bound(text, figure) for figure in sorted(dates + found, key=lambda figure: figure.start)]


def without_figures(text: str, figures: list[Figure], *, fill: str = " ") -> str:
    """Return `text` with these figures blanked out, so that offsets stay valid."""
    pieces: list[str] = []
    position = 0
    for figure in figures:
        pieces += [text[position : figure.start], fill * (figure.end - figure.start)]
        position = figure.end
    return "".join(pieces) + text[position:]


def _read(text: str, start: re.Match[str]) -> Figure | None:
    currency = UNITS.get((start["currency"] or "").lower())
    number = read_number(text, start.end(), money=bool(currency))
    if not number or (_VERSION.match(text, start.end()) and _VERSION.match(text, start.end(), number.end) is None):
        return None
    written = text[start.end() : number.end].lower()
    if start["minus"]:
        number = number._replace(value=-number.value)
    if number.is_share:
        return _share(text, start.start(), number)
    number, top = _with_range(text, start.start(), number, money=bool(currency))
    end = (top or number).end
    if suffix := _ORDINAL.match(text, end):
        return _build(text, start.start(), suffix.end(), number, top, _COUNT)
    unit, unit_end, spelling = _unit_at(text, end)
    if currency and not (unit and ":" in unit.dimension and currency.name == "$"):
        unit, unit_end, spelling = currency, end, currency.name
    if written in ("a", "an") and (top or not _is_period(spelling) or _LOOKS_BACK.match(text, unit_end)):
        return None
    if written == "one" and not top and not unit and _is_pronoun(text, start.end(), end):
        return None
    if unit and not top and text.startswith(" and a half", unit_end):
        number, unit_end = number._replace(value=number.value + Fraction(1, 2), step=Fraction(1, 2)), unit_end + 11
    noun = "" if unit else _noun_at(text, end)
    figure = _build(text, start.start(), unit_end, number, top, unit or _COUNT, noun)
    if spelling in _OTHER_READINGS:
        other = _build(text, start.start(), unit_end, number, top, UNITS[_OTHER_READINGS[spelling]])
        figure = replace(figure, alternatives=(other,))
    if not unit:
        is_year = len(written) == 4 and written.isdigit() and 1900 <= number.value <= 2100 and not top
        if is_year and not figure.noun.endswith("s"):
            year = date_at(text, figure.start, end, int(written), None, None)
            return replace(year, alternatives=(figure,)) if year else figure
    return _with_rate(text, figure)


def _is_pronoun(text: str, start: int, end: int) -> bool:
    return text[max(0, start - 6) : start].lower().endswith(_BEFORE_A_PRONOUN) or not _noun_at(text, end)


def _is_period(spelling: str) -> bool:
    return spelling in ("minute", "hour", "day", "week", "fortnight", "month", "year", "decade")


def _share(text: str, start: int, number: Number) -> Figure | None:
    """Read "half an hour" as a measure and "two thirds" as a percentage."""
    if link := _OF_ONE.match(text, number.end):
        unit, end, _ = _unit_at(text, link.end())
        if unit:
            return _build(text, start, end, number, None, unit)
    written = text[start : number.end].lower()
    if written.startswith("a") and _noun_at(text, number.end):
        return None  # "a third option"
    if written == "half" and text[max(0, start - 7) : start].endswith(("first ", "second ", "other ")):
        return None
    percent = number._replace(value=number.value * 100, step=number.step * 100)
    return _build(text, start, number.end, percent, None, UNITS["%"])


def _with_range(text: str, start: int, low: Number, *, money: bool) -> tuple[Number, Number | None]:
    link = _RANGE.match(text, low.end)
    if not link:
        return low, None
    before = text[max(0, start - 8) : start].lower()
    if before.endswith("from ") or (link["and"] and not before.endswith("between ")):
        return low, None  # "From 3 to 5" is as often a change as a range.
    top = read_number(text, link.end(), money=money)
    if not top or top.is_share or text[link.end() : top.end].lower() in ("a", "an"):
        return low, None
    if low.scale == 1 and low.value * top.scale < top.value:
        low = low._replace(value=low.value * top.scale, step=low.step * top.scale)
    return (low, top) if low.value < top.value else (low, None)


def _unit_at(text: str, position: int) -> tuple[Unit | None, int, str]:
    filler = _FILLER.match(text, position)
    match = _UNIT.match(text, filler.end() if filler else position)
    if not match:
        return None, position, ""
    if match[2]:
        options = [(match[2][:length], match.start(2) + length) for length in range(len(match[2]), 0, -1)]
    elif match[1]:
        options = [(match[1].lower(), match.end(1))]
    else:
        options = [(f"{match[3]} {match[4]}".lower(), match.end()), (match[3].lower(), match.end(3))]
        if match[3] in ("C", "F") and match.start(3) > position:
            options = [("°" + match[3].lower(), match.end(3))]
        elif match[3] in _BY_CASE:
            options = [(_BY_CASE[match[3]], match.end(3))]
        elif match[3] in ("D", "G", "S", "M"):
            options = []
    for name, end in options:
        if name in UNITS:
            return UNITS[name], end, name
    return None, position, ""


def _noun_at(text: str, position: int) -> str:
    match = _NOUN.match(text, position)
    return match[1].lower() if match and match[1].lower() not in _NO_NOUNS else ""


def _build(text: str, start: int, end: int, number: Number, top: Number | None, unit: Unit, noun: str = "") -> Figure:
    return Figure(
        text[start:end],
        start,
        end,
        unit.dimension,
        unit.in_base(number.value),
        high=unit.in_base(top.value) if top else None,
        amount=number.value,
        unit=unit.name,
        noun=noun,
        step=number.step if unit.is_base else number.step * unit.size,
    )


def _with_rate(text: str, figure: Figure) -> Figure:
    match = _RATE.match(text, figure.end)
    if not match or "/" in figure.dimension:
        return figure
    per = UNITS.get(PERIODS.get(match["period"]) or (match["slash"] or match["time"] or match["word"]).lower())
    if not per:
        return figure
    if match["period"] and _noun_at(text, match.end()) and not figure.unit:
        return figure  # "3 monthly reports"
    end = figure.end if match["thing"] else match.end()  # The thing counted stays in the prose.
    return replace(
        figure,
        text=text[figure.start : end],
        end=end,
        dimension=f"{figure.dimension}/{per.dimension}",
        value=figure.value / per.size,
        high=None if figure.high is None else figure.high / per.size,
        step=figure.step / per.size,
        per=per.name,
        alternatives=(),
    )


def _append(found: list[Figure], figure: Figure, text: str) -> None:
    """Add a figure, joining "1 hour 30 minutes" into one and dropping the "a day" of a rate already read."""
    if found and found[-1].dimension == "count" and figure.unit and not figure.per:
        last = found[-1]
        if text[last.end : figure.start] == " to ":  # In "from 76 to 62 tonnes" both are tonnes.
            number = Number(last.value, last.step, last.end)
            found[-1] = _build(text, last.start, last.end, number, None, UNITS[figure.unit])
    if found and figure.dimension in ("duration", "length", "mass"):
        last = found[-1]
        gap = text[last.end : figure.start]
        if last.per == figure.unit and figure.text[0] == "a" and len(gap) < 48 and "." not in gap:
            return
        is_remainder = last.dimension == figure.dimension and last.unit != figure.unit and last.high is None
        if is_remainder and gap in (" ", " and ") and 0 < figure.value < UNITS[last.unit].size:
            joined = text[last.start : figure.end]
            found[-1] = replace(last, text=joined, end=figure.end, value=last.value + figure.value, step=figure.step)
            return
    found.append(figure)


def _with_bound(text: str, figure: Figure) -> Figure:
    match = _BOUND.search(text, max(0, figure.start - 18), figure.start)
    if not match:
        return figure
    bound: Bound = "about" if match["about"] else "over" if match["over"] else "under"
    return replace(figure, bound=bound)
