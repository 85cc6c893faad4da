"""Split a text into sentences, bullets and table rows, keeping each one's place and what stands over it."""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["prose", "bullet", "heading", "header", "row", "code"]

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_MARGIN = re.compile(r"[\s\ufeff>]*")
_BULLET = re.compile(r"(?:[-*+•‣◦–]|\d{1,3}[.)]|[a-z]\))\s+")
_HEADING = re.compile(r"#{1,6}\s+")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]{1,80}[^*_.!?)]\1:?")
_RULE = re.compile(r"[-*_=|:+\s]+")
_CELL_WALL = re.compile(r"(?<!\\)\|")
_CLOSING_TAG = r"[(（] {0,3}/ {0,3}[umgdUMGD]\b(?>(?:[^()（）\n]|[(（][^()（）\n]{0,200}[)）]){0,400})[)）]"
# A closing tag is matched whole, so that a stop inside its note is never seen, and stays with the sentence it closes.
_TRAILING_TAGS = rf"(?>(?: {{0,3}}[*_]{{0,3}}{_CLOSING_TAG}[*_]{{0,3}})*)"
_STOP_OR_TAG = re.compile(rf"{_CLOSING_TAG}|(?P<stop>[.!?…。！？؟।]++)[\"'”’」)\]*_]*+(?P<tags>{_TRAILING_TAGS})")
_LAST_WORD = re.compile(r"(?:[^\W\d_]+\.)*[^\W\d_]+\Z")
_NEXT_CHARACTER = re.compile(r"\s*(.?)")
_NEVER_LAST = frozenset("mr mrs ms dr prof st mt vs cf e.g i.e approx capt sgt lt col gen rev messrs incl excl".split())
_BEFORE_A_NUMBER = frozenset(
    """no nos fig p pp s sec art vol ch ca c est ref para ext tel
    jan feb mar apr jun jul aug sep sept oct nov dec""".split()
)


@dataclass(frozen=True, slots=True)
class Sentence:
    """One statement. `text` is exactly `original[start:end]`: tags stay in, bullet and heading marks stay out."""

    text: str
    start: int
    end: int
    kind: Kind = "prose"
    heading: str = ""
    """The nearest heading above."""
    lead_in: str = ""
    """The sentence ending in a colon that introduces this list or table, or a table's header row."""
    block: int = 0
    """Shared by the sentences of one paragraph, bullet or row."""


def split_sentences(text: str) -> list[Sentence]:
    """Return the statements of `text` in order. Blank lines, rules and fence marks yield nothing."""
    sentences: list[Sentence] = []
    heading = lead_in = ""
    for block, (kind, start, end) in enumerate(_blocks(text)):
        if kind == "heading":
            heading = lead_in = ""
        elif kind == "prose" and sentences and not _introduces(sentences[-1].text):
            lead_in = ""
        pieces = _pieces(text, start, end) if kind in ("prose", "bullet") else [(start, end)]
        sentences += [Sentence(text[left:right], left, right, kind, heading, lead_in, block) for left, right in pieces]
        last = sentences[-1].text
        if kind == "heading":
            heading = last.strip("*_: ")
        elif kind == "header" or _introduces(last):
            lead_in = last
    return sentences


def cells(row: str) -> list[str]:
    """Return the cells of a Markdown table row."""
    return [cell.strip() for cell in _CELL_WALL.split(row.strip().removeprefix("|").removesuffix("|"))]


def _introduces(sentence: str) -> bool:
    return sentence.rstrip("*_ ").endswith((":", "："))


def _blocks(text: str) -> list[tuple[Kind, int, int]]:
    blocks: list[tuple[Kind, int, int]] = []
    fenced = after_gap = False
    for line in _LINE.finditer(text):
        start = _skip(_MARGIN, text, line.start(), line.end())
        content = text[start : line.end()].rstrip()
        end = start + len(content)
        is_fence = content.startswith(("```", "~~~"))
        if is_fence or not content or _RULE.fullmatch(content):
            fenced ^= is_fence
            if "|" in content and blocks and not after_gap and "|" in text[blocks[-1][1] : blocks[-1][2]]:
                blocks[-1] = ("header", *blocks[-1][1:])
            else:
                after_gap = True
            continue
        in_table = bool(blocks) and not after_gap and blocks[-1][0] in ("header", "row")
        if fenced:
            blocks.append(("code", start, end))
        elif content.startswith("|") or (in_table and "|" in content):
            blocks.append(("row", start, end))
        elif _HEADING.match(content) or _BOLD_LINE.fullmatch(content):
            blocks.append(("heading", _skip(_HEADING, text, start, end), end))
        elif _BULLET.match(content):
            blocks.append(("bullet", _skip(_BULLET, text, start, end), end))
        elif blocks and not after_gap and _is_wrapped(text, blocks[-1], content):
            blocks[-1] = (*blocks[-1][:2], end)
        else:
            blocks.append(("prose", start, end))
        after_gap = False
    return blocks


def _is_wrapped(text: str, previous: tuple[Kind, int, int], line: str) -> bool:
    """Whether `line` carries on a hard-wrapped sentence, as opposed to starting a record of its own."""
    kind, start, end = previous
    if kind not in ("prose", "bullet") or end - start < 50 or ":" in line[:30] or "=" in line:
        return False
    return line[0].islower() or text[max(start, end - 5) : end].endswith(
        (",", " the", " a", " of", " to", " is", " and")
    )


def _skip(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    match = pattern.match(text, start, end)
    return match.end() if match else start


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in _STOP_OR_TAG.finditer(text, start, end):
        if match["stop"] and match.end() < end and _ends_sentence(text, match, end):
            yield start, match.end()
            start = match.end()
            while text[start].isspace():
                start += 1
    yield start, end


def _ends_sentence(text: str, match: re.Match[str], end: int) -> bool:
    if match["stop"][-1] in "。！？।":
        return True
    gap = _NEXT_CHARACTER.match(text, match.end(), end)
    following = gap[1] if gap else ""
    if match["tags"]:
        return following not in ",;.-–—"
    if not text[match.end()].isspace():
        return False
    if match["stop"] != ".":
        return not following.islower()
    last = _LAST_WORD.search(text[max(0, match.start() - 12) : match.start()])
    word = last[0] if last else ""
    if word.lower() in _NEVER_LAST or (word.lower() in _BEFORE_A_NUMBER and following.isdigit()):
        return False
    before = text[max(0, match.start() - 14) : max(0, match.start() - 1)].split()
    if (
        len(word) == 1
        and word.isupper()
        and (not before or before[-1].endswith((".", ",")) or before[-1] in ("by", "to"))
    ):
        return False  # An initial, as in "signed by J. Okafor", unlike "in bay C. The rest".
    return not (following.islower() and (len(word) <= 4 or "." in word))
