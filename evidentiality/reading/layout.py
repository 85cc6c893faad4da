"""Finds the claims outside every label. Layout, titles, lead-ins and "not stated" are no claims."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from evidentiality.reading.titles import LONGEST, has_verb, is_title

_LETTER = re.compile(r"[^\W_]")
_LINE = re.compile(r"[^\r\n]+")
_MARKER = re.compile(
    r"(?>(?:[\ufeff\s>•·▪‣◦+]|[-*–—](?=\s)|\[[ xX]\]|(?:\d{1,3}(?:\.\d{1,2}){0,3}[.)、]|"
    r"\(?(?:[a-zA-Z]|[ivx]{2,4}|\d{1,2})\)|[a-zA-Z]\.|[IVX]{2,4}\.)(?=[\s*_]|\Z)|\*\*(?=\d{1,3}[.)]))*)"
)
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+) ?[\w+-]{0,20}\s*+")
_HEADING = re.compile(
    r"(?:#{1,6}\s|(?P<marks>\*\*|__|\*|_|={2,9}+|-{2,9}+).+(?P=marks)\s*+\Z|\[.+\]\s*+\Z|<(?:h\d|summary)>)"
)
_UNDERLINE = re.compile(r"\r?\n[ \t]*+(?:={3,}+|-{3,}+)[ \t]*+(?![^\r\n])")
_TABLE_RULE = re.compile(r"\r?\n(?=[^\n|]*+\|)[ \t>|:]*+-[ \t|:-]*+(?![^\r\n])")
_DECORATION = re.compile(
    r"</?(?:br|hr|p|b|i|em|strong|ul|ol|li|div|span|h\d|table|tr|td|th|details|summary) ?/?>|\[\^?\d{1,3}\]|&nbsp;|"
    r"[*_#`\[\]\ufeff\u200b]|={2,}|-{2,}|[-=]>"
)
_EDGE = re.compile(r"\A\W+")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b\w\.)(?<!Sept\.)(?<!\b[A-Z][a-z]\.)\s+(?=[A-Z])")

_LINK = (
    r"and|but|or|so|also|plus|then|yet|while|whereas|because|since|as|with|though|although|however|therefore|thus|"
    r"hence|meanwhile|additionally|furthermore|moreover|finally|first|second|third|next|lastly|overall|separately|"
    r"still|given|given that|in addition|in short|in summary|as a result|for reference|for context|note that|"
    r"versus|against|which means|that is|on the other hand|to summari[sz]e|y|et|und|и|а|но|和|而且|但是|因此|所以"
)
_CONNECTIVE = re.compile(rf"(?:(?:{_LINK})\b[ ,;:，]*+){{1,3}}", re.I)
_COURTESY = re.compile(
    r"(?:(?:hi|hello|dear|good (?:morning|afternoon|evening)|thanks|thank you)(?:,? (?:agent )?\w+)?|"
    r"sure|certainly|of course|understood|noted|okay|ok|(?:best |kind )?regards|end of (?:report|update|message))\W*+",
    re.I,
)
_PRESENTS = re.compile(
    r"(?:here(?: is| are|['’]s)|below (?:is|are)|(?:this is|these are) (?=my|our)|please (?:find|see)) ?(?P<topic>.+)|"
    r"(?P<subject>.+?) (?:(?:is|are) (?:as follows|below)|are|follows?)|"
    r"(?:i|we) (?:have |can )?(?:checked|found|verified|confirmed|confirm|report|note)(?: the following| this| these)?",
    re.I,
)
_RELATIVE = re.compile(r" (?:that )?(?:i|we|you) (?:have |could |can )?\w+(?: for)?\Z", re.I)
_CREDITS = re.compile(
    r"(?:according to|per|from|based on|as of|regarding|on|for) (?P<topic>.+)|"
    r"(?P<subject>.+?) (?:says|said|reports|reported|writes|wrote|notes|noted|adds|states|shows)(?: that)?",
    re.I,
)
_FIELD = re.compile(r"(?:from|to|cc|date|subject|re|author|round|agent) ?: ?(?P<value>.+)", re.I)
_KIND_OF_TEXT = re.compile(
    r"\b(?:report|update|summary|status|findings|notes|overview|briefing|memo|memorandum)\b", re.I
)
_GAP = r"not (?:yet )?(?:stated|given|provided|specified|reported)"
_WHERE = r"(?: (?:anywhere )?(?:in|by) (?P<place>[^,;:]+))?"
_NOT_STATED = re.compile(
    rf"(?:(?P<topic>.*?)(?:\b(?:is|are|was|were|remains?) )?[\"“(]?\b{_GAP}[\"”)]?{_WHERE}|"
    rf"{_GAP}(?: in the \w+)? ?[:—–-] ?(?P<list>.+))\W*+",
    re.I,
)
_BLANK_FIELD = re.compile(rf"[^.,;:!?]{{1,80}}(?::| [—–-]) ?{_GAP}\W*+", re.I)
_NO_VALUE = re.compile(r"n/?a|unknown", re.I)
_LONGEST_ASIDE = 2 * LONGEST


def unlabelled_claims(text: str, labelled: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The ranges of `text` that state something outside the `labelled` ranges, which come in order of their starts."""
    position = 0
    for start, end in (*labelled, (len(text), len(text))):
        if start > position and _LETTER.search(text, position, start):
            for line in _LINE.finditer(text, position, start):
                yield from _claims_in_line(text, *line.span())
        if end > position:
            position = end


def _claims_in_line(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """`text[start:end]` is a line, or the part of one that is before, between or after labels."""
    line = text[start:end]
    starts_line = start == 0 or text[start - 1] in "\r\n"
    leads_in = end < len(text) and text[end] not in "\r\n"
    if "|" in line:
        header = starts_line and bool(_TABLE_RULE.match(text, end))
        return list(_claims_in_row(line, start, header=header, starts_line=starts_line, leads_in=leads_in))
    underlined = starts_line and not leads_in and bool(_UNDERLINE.match(text, end))
    judge = _is_claim_cached if len(line) <= _LONGEST_ASIDE else _is_claim
    return [(start, end)] if judge(line, starts_line, leads_in, underlined) else []


def _is_claim(line: str, starts_line: bool, leads_in: bool, underlined: bool) -> bool:
    if starts_line and (marker := _MARKER.match(line)):
        line = line[marker.end() :]
    words = _words(line)
    if not words or _FENCE.fullmatch(line):
        return False
    if len(words) > _LONGEST_ASIDE:
        return True
    if starts_line and (underlined or _HEADING.match(line)) and is_title(_words(_MARKER.sub("", words, count=1))):
        return False
    *sentences, last = _SENTENCE_BREAK.split(words)
    return not (all(map(_is_aside, sentences)) and (_is_lead_in(last, leads_in) or _is_aside(last)))


# Agents repeat their headings and lead-ins in every message.
_is_claim_cached = lru_cache(maxsize=1024)(_is_claim)


def _claims_in_row(
    row: str, start: int, *, header: bool, starts_line: bool, leads_in: bool
) -> Iterator[tuple[int, int]]:
    cells = row.split("|")
    first = starts_line
    for number, cell in enumerate(cells, 1):
        if words := _words(cell):
            if header:
                claim = len(words.split()) > 3 and has_verb(words) and not words.endswith("?")
            elif leads_in and number == len(cells):
                claim = _is_claim(cell, starts_line=False, leads_in=True, underlined=False)
            else:
                claim = _is_value(words, first=first, before_label=leads_in)
            first = first and words.isdecimal()
            if claim:
                yield start, start + len(cell)
        start += len(cell) + 1


def _is_value(cell: str, *, first: bool, before_label: bool) -> bool:
    """Whether a cell says something. Those that number or name the row do not."""
    if len(cell) > _LONGEST_ASIDE:
        return True
    if first and (is_title(cell) or (cell.isdecimal() and len(cell) <= 2)):
        return False
    if before_label and is_title(cell) and not has_verb(cell):
        return False
    return not (_NO_VALUE.fullmatch(cell) or _is_aside(cell))


def _words(line: str) -> str:
    return _EDGE.sub("", " ".join(_DECORATION.sub(" ", line).split()))


def _is_lead_in(words: str, before_label: bool) -> bool:
    if before_label and _CONNECTIVE.fullmatch(words):
        return True
    bare = words.rstrip(' :：—–-→,("“')
    ending = words[len(bare) :].strip()[:1]
    if ending in (":", "：") or (before_label and ending in ("—", "–", "-", "→")):
        return is_title(bare) or _introduces(_PRESENTS, bare) or _introduces(_CREDITS, bare)
    return before_label and _introduces(_CREDITS, bare)


def _introduces(pattern: re.Pattern[str], words: str) -> bool:
    match = pattern.fullmatch(words)
    return match is not None and is_title(_RELATIVE.sub("", match["topic"] or match["subject"] or ""))


def _is_aside(words: str) -> bool:
    """Whether a sentence that stands by itself states nothing about the world."""
    if _COURTESY.fullmatch(words) or _BLANK_FIELD.fullmatch(words) or _introduces(_PRESENTS, words.rstrip(".!")):
        return True
    if gap := _NOT_STATED.fullmatch(words):
        return all(is_title(part.rstrip(".")) for part in gap.groups() if part)
    if field := _FIELD.fullmatch(words):
        return field["value"].isdecimal() or is_title(field["value"])
    return words[-1] not in ".!" and ":" not in words and bool(_KIND_OF_TEXT.search(words)) and is_title(words)
