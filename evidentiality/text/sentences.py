"""Split a text into sentences, bullets and table rows, keeping each one's place and what stands over it."""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["prose", "bullet", "heading", "header", "row", "code"]

_LINE = re.compile(r"(?:[^\S\r\n]|[\ufeff>])*(?P<content>[^\r\n]*)(?:\r\n?|\n|\Z)")
# What starts a bullet or a heading. A line all in bold is a heading too.
_MARK = re.compile(r"(?P<bullet>[-*+•‣◦–]|\d{1,3}[.)]|[a-z]\))\s+|#{1,6}\s+|(?=(\*\*|__)[^*_]{1,80}[^*_.!?)]\2:?\Z)")
_RULE = re.compile(r"[-*_=|:+\s]+")
_CLOSING_TAG = r"[(（] {0,3}/ {0,3}[umgdUMGD]\b(?>(?:[^()（）\n]|[(（][^()（）\n]{0,200}[)）]){0,400})[)）]"
# A closing tag is matched whole, so that a stop inside its note is never seen, and stays with the sentence it closes.
_TRAILING = rf"(?P<tags>(?>(?: {{0,3}}[*_]{{0,3}}{_CLOSING_TAG}[*_]{{0,3}})*))(?P<gap>\s*)"
_STOP_OR_TAG = re.compile(rf"{_CLOSING_TAG}|(?P<stop>[.!?…。！？؟।]++)[\"'”’」)\]*_]*+{_TRAILING}")
_LAST_WORD = re.compile(r"(?:[^\W\d_]+\.)*[^\W\d_]+\Z")
_INITIAL = re.compile(r"(?:\A|[.,]|\bby|\bto)\s*\b[A-Z]\Z")  # "Signed by J. Okafor", unlike "in bay C. The rest".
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


@dataclass(slots=True)
class _Block:
    kind: Kind
    start: int
    end: int


def split_sentences(text: str) -> list[Sentence]:
    """Return the statements of `text` in order. Blank lines, rules and fence marks yield nothing."""
    sentences: list[Sentence] = []
    heading = lead_in = ""
    for number, block in enumerate(_blocks(text)):
        kind, start, end = block.kind, block.start, block.end
        if kind == "heading":
            heading = lead_in = ""
        elif kind == "prose" and sentences and not _introduces(sentences[-1].text):
            lead_in = ""
        pieces = _pieces(text, start, end) if kind in ("prose", "bullet") else [(start, end)]
        sentences += [Sentence(text[left:right], left, right, kind, heading, lead_in, number) for left, right in pieces]
        last = sentences[-1].text
        if kind == "heading":
            heading = last.strip("*_: ")
        elif kind == "header" or _introduces(last):
            lead_in = last
    return sentences


def _introduces(sentence: str) -> bool:
    return sentence.rstrip("*_ ").endswith((":", "："))


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    fenced, above = False, None  # `above` is the block that ends on the line before.
    for line in _LINE.finditer(text):
        content = line["content"].rstrip()
        start, end = line.start("content"), line.start("content") + len(content)
        is_fence = content.startswith(("```", "~~~"))
        if is_fence or not content or _RULE.fullmatch(content):
            fenced ^= is_fence
            if above and "|" in content and "|" in text[above.start : above.end]:
                above.kind = "header"
            else:
                above = None
            continue
        if fenced:
            above = _Block("code", start, end)
        elif content.startswith("|") or ("|" in content and above and above.kind in ("header", "row")):
            above = _Block("row", start, end)
        elif mark := _MARK.match(content):
            above = _Block("bullet" if mark["bullet"] else "heading", start + mark.end(), end)
        elif above and _is_wrapped(text, above, content):
            above.end = end
            continue
        else:
            above = _Block("prose", start, end)
        blocks.append(above)
    return blocks


def _is_wrapped(text: str, above: _Block, line: str) -> bool:
    """Whether `line` carries on a hard-wrapped sentence, as opposed to starting a record of its own."""
    if above.kind not in ("prose", "bullet") or above.end - above.start < 50 or ":" in line[:30] or "=" in line:
        return False
    return line[0].islower() or text.endswith((",", " the", " a", " of", " to", " is", " and"), 0, above.end)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in _STOP_OR_TAG.finditer(text, start, end):
        if match["stop"] and match.end() < end and _ends_sentence(text, match):
            yield start, match.start("gap")
            start = match.end()
    yield start, end


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    following = text[match.end()]
    if match["stop"][-1] in "。！？।":
        return True
    if match["tags"]:
        return following not in ",;.-–—"
    if not match["gap"] or match["stop"] != ".":
        return bool(match["gap"]) and not following.islower()
    before = text[max(0, match.start() - 14) : match.start()]
    word = last[0].lower() if (last := _LAST_WORD.search(before)) else ""
    if word in _NEVER_LAST or (word in _BEFORE_A_NUMBER and following.isdigit()) or _INITIAL.search(before):
        return False
    return not (following.islower() and (len(word) <= 4 or "." in word))
