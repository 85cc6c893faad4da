"""Read one number or range of numbers, in digits or in English words."""
# ruff: noqa: SIM905

import re
from dataclasses import replace
from fractions import Fraction

from evidentiality.text.figures.figure import Figure
from evidentiality.text.figures.units import CURRENCY

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
VALUES = {word: n for n, word in enumerate(SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_GLYPHS = {"½": Fraction(1, 2), "¼": Fraction(1, 4), "¾": Fraction(3, 4)}
_SCALE_WORDS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
_SCALE_WORDS |= {"billion": 10**9, "trillion": 10**12, "mn": 10**6, "bn": 10**9}
_SCALES = _SCALE_WORDS | {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "tn": 10**12}
_SCALES |= {"千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}

# 1,234.5 and 1,23,456, then 1 234,5 and 1.234,5, then 1234.5 and 12,5.
_DIGITS = re.compile(
    r"""(?=\.?\d)(?P<whole>
        (?:\d{1,3}(?:[,'’٬\u00a0\u202f\u2009]\d{3}){1,8} | \d{1,2}(?:,\d\d){1,4},\d{3})(?!\d)
      | \d{1,3}(?:(?:\ \d{3}){0,4}\ (?:\d00|\d{3}(?=,\d)) | (?:\.\d{3}){2,8} | \.\d{3}(?=,\d))(?!\d)
      | \d{0,30}
    )(?:(?:[.٫] | ,(?=\d\d?(?![\d,])) | (?<=[\s.]\d{3}),)(?P<tail>\d{1,30}))?
    (?:[eE](?P<power>[-+]?\d\d?)\b)?(?!\d)(?:\ ?(?P<glyph>[½¼¾]))?""",
    re.VERBOSE,
)
_SCALE_WORD = rf"[ -](?:{'|'.join(_SCALE_WORDS)})\b"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(SMALL[1:10])}))?|{'|'.join(SMALL)})\b"
_WORDS = re.compile(
    rf"""(?P<whole>(?:{_BELOW_100}|an?\b)(?:{_SCALE_WORD}(?:(?:\ and)?[ -]{_BELOW_100})?){{0,6}})
        (?: [ -](?P<part>{"|".join(_PARTS)})s?\b
          | (?P<and_a_half>\ and\ a\ half)\b | \ point(?P<tail>(?:\ (?:{"|".join(SMALL[:10])})\b){{1,9}}) )?
    | (?P<twice>twice)\b | half(?:\ a)?(?={_SCALE_WORD}) | (?P<half>half)\b""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SCALE = re.compile(
    rf"[ \u00a0-]?(?ai:{'|'.join(_SCALE_WORDS)})\b|[kKM]\b|(?:(?<=\.\d)|(?<=\.\d\d))B\b|[千万萬亿億]"
    r"|(?P<of_money>(?ai:mm?|b|tn))\b"
)
_RANGE = re.compile(rf"(?: ?[–—] ?|-| to | or | (?P<and>and) )(?:{CURRENCY})?")


def read_number(text: str, start: int, *, money: bool) -> Figure | None:
    """Read the number at `start` as a "count", or as a "share" if it is "half" or "two thirds".

    With `money`, a final "m" or "b" is a million or a billion and not a unit.
    """
    if match := _DIGITS.match(text, start):
        value, step = _from_digits(match)
    elif match := _WORDS.match(text, start):
        value, step = _from_words(match)
        if match["part"] and value >= 1:  # "Eight quarters" are two years, and no share.
            value, end = value * _PARTS[match["part"].lower()], match.end("whole")
            return Figure(match["whole"], start, end, "count", value, amount=value, step=Fraction(1))
    else:
        return None
    end, is_share = match.end(), match.lastgroup in ("part", "half")
    if (suffix := _SCALE.match(text, end)) and (money or not suffix["of_money"]):
        scale = _SCALES[suffix[0].strip(" \u00a0-").lower()]
        value, step, end, is_share = value * scale, step * scale, suffix.end(), False
    return Figure(text[start:end], start, end, "share" if is_share else "count", value, amount=value, step=step)


def with_range(text: str, low: Figure, *, money: bool) -> Figure:
    """Extend a number to the range that it begins, if it begins one."""
    link = _RANGE.match(text, low.end)
    before = text[max(0, low.start - 8) : low.start].lower()
    if not link or before.endswith("from ") or (link["and"] and not before.endswith("between ")):
        return low  # "From 3 to 5" is as often a change as a range.
    top = read_number(text, link.end(), money=money)
    if not top or top.dimension == "share" or top.text.lower() in ("a", "an"):
        return low
    scale = _SCALES.get(re.split(r"[\d\s-]", top.text)[-1].lower(), 1)
    if low.value * scale < top.value:  # In "1-2 million" both are millions.
        low = replace(low, value=low.value * scale, amount=low.value * scale, step=low.step * scale)
    return replace(low, end=top.end, high=top.value) if low.value < top.value else low


def _from_digits(match: re.Match[str]) -> tuple[Fraction, Fraction]:
    """The number, and the worth of its last significant digit."""
    whole, tail = "".join(filter(str.isdigit, match["whole"])), match["tail"] or ""
    value, step = _decimal(whole, tail)
    if match["glyph"]:
        return value + _GLYPHS[match["glyph"]], Fraction(1, 4)
    power = Fraction(10) ** int(match["power"]) if match["power"] else None
    return (value * power, step * power) if power else (value, step)


def _from_words(match: re.Match[str]) -> tuple[Fraction, Fraction]:
    if not match["whole"]:
        return (Fraction(2), Fraction(1)) if match["twice"] else (Fraction(1, 2), Fraction(1, 10))
    total = group = 0
    for word in match["whole"].lower().replace("-", " ").split():
        if word not in _SCALE_WORDS:
            group += 1 if word in ("a", "an") else VALUES.get(word, 0)
        elif _SCALE_WORDS[word] <= 100:
            group *= _SCALE_WORDS[word]
        else:
            total, group = total + group * _SCALE_WORDS[word], 0
    tail = "".join(str(VALUES[word]) for word in (match["tail"] or "").lower().split())
    value, step = _decimal(str(total + group), tail)
    if match["part"]:
        return value / _PARTS[match["part"].lower()], Fraction(1, 20)
    return (value + Fraction(1, 2), Fraction(1, 2)) if match["and_a_half"] else (value, step)


def _decimal(whole: str, tail: str) -> tuple[Fraction, Fraction]:
    if tail:
        return Fraction(int(whole + tail), 10 ** len(tail)), Fraction(1, 10 ** len(tail))
    digits = str(int(whole))
    return Fraction(int(whole)), Fraction(10 ** (len(digits) - len(digits[0] + digits[1:].rstrip("0"))))
