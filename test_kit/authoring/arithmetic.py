"""Checking the sums that a key gives as its reasons."""

import re
from collections.abc import Iterator
from fractions import Fraction

_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_OPERAND = rf"[$€£]?{_NUMBER}(?: (?!x )[a-z]+)?"
_SUM = re.compile(rf"(?<![\d,.])(?<![-+*/x×÷] )({_OPERAND}(?: ?[-+*/x×÷] ?{_OPERAND})+) ?= ?[$€£]?({_NUMBER})")
_TOKEN = re.compile(rf"{_NUMBER}|[-+*/×÷]|(?<![a-z])x(?![a-z])")
# A result may be given in a unit a thousand times larger or smaller (kg, tonnes), or as a percentage.
_SCALES = (1, 1000, Fraction(1, 1000), Fraction(1, 1000**2), 100)


def wrong_sums(text: str) -> Iterator[str]:
    """Each `a op b = c` without brackets whose result is off by more than its own rounding."""
    for match in _SUM.finditer(text):
        try:
            value = _evaluate(_TOKEN.findall(match[1]))
        except ZeroDivisionError:
            yield f"{match[0]} divides by zero"
            continue
        tolerance = Fraction(1, 2 * 10 ** len(match[2].partition(".")[2]))
        if all(abs(value * scale - _number(match[2])) > tolerance for scale in _SCALES):
            yield f"{match[0].rstrip(',')} is wrong: it comes to {float(value):,.6g}"


def _evaluate(tokens: list[str]) -> Fraction:
    terms = [_number(tokens[0])]
    for operator, operand in zip(tokens[1::2], map(_number, tokens[2::2]), strict=True):
        if operator in "+-":
            terms.append(operand if operator == "+" else -operand)
        else:
            terms[-1] *= 1 / operand if operator in "/÷" else operand
    return sum(terms, Fraction())


def _number(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))
