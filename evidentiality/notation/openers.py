"""Tells a label from the prose that looks like one: `Weight (g)`, `12(g)`, `plot(g)`, a lettered list."""

import re

# How much an opener looks like a label. Only a CLEAR one is a fault when nothing closes it.
UNLIKELY, POSSIBLE, CLEAR = range(3)

_CLAIM_FOLLOWS = re.compile(r"""[*_~]{0,3}["'“‘«「\[`$€£¥#<≈+]{0,3}(?:[^\W_²³]|[-−.]\d|[(（][umgd][)）])""", re.I)
_NOTHING_FOLLOWS = re.compile(r"""[*_~]{0,3}[ \t]{0,8}(?:[|,.;:=?!)\]/，。；：]|["'”’](?!\w)|(?P<eol>[\r\n]|\Z))""")
_STARTS_LINE = re.compile(r"(?:\A|[\r\n])[\ufeff \t>#*_~+•-]*+(?:\d{1,3}[.)][ \t*_]*+)?\Z")
_ENDS_CLAUSE = re.compile(
    r"""(?:[.!?:;|。！？：；—–]["'”’]?|\s-|[(（] ?[/／][^()]*+[)）]|[(（][umgd][)）])[ \t*_~]*+\Z""", re.I
)
_CONTEXT = 120
_LIST_REACH = 600


def rank(text: str, label: str, start: int, end: int, next_tag: int) -> int:
    """Judge the opener at `text[start:end]`. Nothing past `next_tag` is read, so a stream judges it the same."""
    glued = start > 0 and text[start - 1].isalnum()
    if _CLAIM_FOLLOWS.match(text, end, next_tag + 3):
        tight_list = re.compile(rf"(?<!\w)[(（]{chr(ord(label) - 1)}[)）]\w")
        return POSSIBLE if glued or tight_list.search(text, max(0, start - _CONTEXT), start) else CLEAR
    if glued or _in_lettered_list(text, label, start, end, next_tag):
        return UNLIKELY
    before = text[max(0, start - _CONTEXT) : start]
    nothing_follows = _NOTHING_FOLLOWS.match(text, end, next_tag + 1)
    if _STARTS_LINE.search(before):
        return POSSIBLE if nothing_follows and nothing_follows["eol"] is None else CLEAR
    if nothing_follows:
        return UNLIKELY if nothing_follows["eol"] is None else POSSIBLE
    return CLEAR if _ENDS_CLAUSE.search(before) else POSSIBLE


def _in_lettered_list(text: str, label: str, start: int, end: int, next_tag: int) -> bool:
    before = text[max(0, start - _LIST_REACH) : start].lower()
    after = text[end : min(next_tag, end + _LIST_REACH)].lower()
    return _has_item(before, chr(ord(label) - 1)) or _has_item(after, chr(ord(label) + 1))


def _has_item(text: str, letter: str) -> bool:
    """Whether `letter` marks a list item here, as opposed to a unit such as `Volume (l)`."""
    if f"({letter})" not in text and f"（{letter}）" not in text:
        return False
    marker = rf"[(（]{letter}[)）]"
    neighbours = rf"[(（][{chr(ord(letter) - 1)}{chr(ord(letter) + 1)}][)）]"
    starts_item = re.search(rf"(?:^|[,;:.]|\band|\bor)[ \t*_>-]{{0,12}}{marker}", text, re.M)
    return bool(starts_item or re.search(neighbours, text))
