"""Read one number, in digits or in English words."""
# ruff: noqa: SIM905

import re
from fractions import Fraction
from functools import cache
from typing import NamedTuple

_SMALL = {
    word: value
    for value, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen""".split()
    )
}
_TENS = {word: 10 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_GLYPHS = {"½": Fraction(1, 2), "¼": Fraction(1, 4), "¾": Fraction(3, 4)}
_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "lakh": 10**5,
    "million": 10**6,
    "crore": 10**7,
    "billion": 10**9,
    "trillion": 10**12,
}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "tn": 10**12}
_SCALES_AFTER_DIGITS = _SCALES | _SHORT_SCALES | {"千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
FIRST_WORDS = (*_SMALL, *_TENS, "half", "twice", "a", "an")
"""The words with which a number can begin."""

_DIGITS = re.compile(
    r"""(?: (?P<grouped>\d{1,3}(?:[,'’٬\u00a0\u202f\u2009]\d{3}){1,8} | \d{1,2}(?:,\d\d){1,4},\d{3}
            | \d{1,3}(?:\ \d{3}){0,4}\ (?:\d00|\d{3}(?=,\d)))(?!\d)(?:(?:[.٫]|(?<=\s\d{3}),)(?P<tail>\d{1,30}))?
        | (?P<dotted>\d{1,3}(?:(?:\.\d{3}){2,8}|\.\d{3}(?=,\d)))(?!\d)(?:,(?P<comma_tail>\d{1,30}))?
        | (?P<plain>\d{1,30}|(?=\.\d))(?:(?:[.٫]|,(?=\d\d?(?![\d,])))(?P<plain_tail>\d{1,30}))?
        )(?:[eE](?P<power>[-+]?\d\d?)\b)?(?!\d)(?:\ ?(?P<glyph>[½¼¾]))?""",
    re.VERBOSE,
)
_SCALE = re.compile(rf"[ \u00a0-]?({'|'.join(_SCALES)}|bn|mn)\b|(k|mm|m|b|tn)\b|([千万萬亿億])", re.IGNORECASE)
_NEXT_WORD = re.compile(r"[ -]?([A-Za-z]+)\b")


class Number(NamedTuple):
    """A number that ends at `end`. `step` is the worth of its last significant digit."""

    value: Fraction
    step: Fraction
    end: int
    scale: int = 1
    is_share: bool = False
    """True for "half" or "two thirds"."""


def read_number(text: str, start: int, *, money: bool = False) -> Number | None:
    """Read the number at `start`. With `money`, a final "m" or "b" is a million or a billion and not a unit."""
    match = _DIGITS.match(text, start)
    if not match or match.end() == start:
        return _read_words(text, start)
    whole = match["plain"] or "".join(filter(str.isdigit, match["grouped"] or match["dotted"] or "0"))
    tail = match["tail"] or match["comma_tail"] or match["plain_tail"] or ""
    step = _power_of_ten(-len(tail)) if tail else _step(int(whole))
    value = Fraction(int(whole + tail), step.denominator) if tail else Fraction(int(whole))
    if match["glyph"]:
        value, step = value + _GLYPHS[match["glyph"]], Fraction(1, 4)
    if match["power"]:
        power = _power_of_ten(int(match["power"]))
        value, step = value * power, step * power
    suffix = _SCALE.match(text, match.end())
    if not suffix or (suffix[2] and not money and suffix[2] not in ("k", "K", "M")):
        return Number(value, step, match.end())
    scale = _SCALES_AFTER_DIGITS.get((suffix[1] or suffix[2] or suffix[3]).lower(), 1)
    return Number(value * scale, step * scale, suffix.end(), scale)


def _step(whole: int) -> Fraction:
    digits = str(whole)
    return _power_of_ten(len(digits) - len(digits.rstrip("0")) if whole else 0)


@cache
def _power_of_ten(exponent: int) -> Fraction:
    return Fraction(10) ** exponent


def _read_words(text: str, start: int) -> Number | None:
    words: list[str] = []
    ends: list[int] = []
    while len(words) < 16 and (match := _NEXT_WORD.match(text, ends[-1] if ends else start)):
        words.append(match[1].lower())
        ends.append(match.end())
        if words[-1] not in _NUMBER_WORDS:
            break
    if not words:
        return None
    if words[0] == "twice":
        return Number(Fraction(2), Fraction(1), ends[0])
    if words[0] == "half":
        last = 2 if words[1:2] == ["a"] else 1
        if last < len(words) and (scale := _SCALES.get(words[last])):
            return Number(Fraction(scale, 2), Fraction(scale, 10), ends[last])
        return Number(Fraction(1, 2), Fraction(1, 10), ends[0], is_share=True)
    value, used = _add_up(words)
    if not used:
        return None
    rest = words[used:]
    if rest and (parts := _PARTS.get(rest[0].removesuffix("s"))) and value < parts:
        return Number(value / parts, Fraction(1, 20), ends[used], is_share=True)
    step = _step(int(value))
    if rest[:3] == ["and", "a", "half"]:
        value, step, used = value + Fraction(1, 2), Fraction(1, 2), used + 3
    elif rest[:1] == ["point"] and rest[1:] and _SMALL.get(rest[1], 10) < 10:
        used += 1
        step = Fraction(1)
        while used < len(words) and _SMALL.get(words[used], 10) < 10:
            step /= 10
            value, used = value + _SMALL[words[used]] * step, used + 1
    else:
        return Number(value, step, ends[used - 1])
    if used < len(words) and (scale := _SCALES.get(words[used])):
        return Number(value * scale, step * scale, ends[used], scale)
    return Number(value, step, ends[used - 1])


def _add_up(words: list[str]) -> tuple[Fraction, int]:
    """Return the whole number with which `words` begin, and how many words it takes."""
    total = group = used = 0
    previous = ""
    for index, word in enumerate(words):
        after_scale = not previous or previous in _SCALES or previous == "and"
        if word in ("a", "an") and not index:
            group = 1
        elif word in _TENS and after_scale:
            group += _TENS[word]
        elif word in _SMALL and (after_scale or (previous in _TENS and 0 < _SMALL[word] < 10)):
            group += _SMALL[word]
        elif word in _SCALES and group and previous != "and":
            total, group = (
                (total, group * _SCALES[word]) if _SCALES[word] <= 100 else (total + group * _SCALES[word], 0)
            )
        elif word != "and" or previous not in _SCALES:
            break
        previous = word
        if word != "and":
            used = index + 1
    return Fraction(total + group), used


_NUMBER_WORDS = frozenset((*FIRST_WORDS, *_SCALES, "and", "point"))
