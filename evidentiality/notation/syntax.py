"""Loads labels.lark, and finds tags with its terminals."""

import re
import sys
from functools import cache
from importlib.resources import files
from itertools import takewhile

from lark import Lark

from evidentiality.notation.document import MAX_LENGTH, Label, TextTooLongError

OPEN, CLOSE, CUT_OFF, MISSING = "OPEN", "CLOSE", "CUT_OFF", "MISSING"

# Terminal, label, start, end, note. A plain tuple: a class would cost more than finding the tag does.
Tag = tuple[str, Label, int, int, str]

_SPELLINGS: dict[Label, str] = {"u": "uUｕＵ", "m": "mMｍＭ", "g": "gGｇＧ", "d": "dDｄＤ"}
_LABELS = {letter: label for label, letters in _SPELLINGS.items() for letter in letters}
# Each way to finish, or to spoil, a quote or a mention that is under way.
_ENDINGS = [f"{mark}))))))" for mark in ("", "x", "`", '"', "x`", "x``", 'x"', "x”")]
_REFERENCE = re.compile(r"&#([0-9]{1,7});")


@cache
def grammar() -> Lark:
    source = files(__package__).joinpath("labels.lark").read_text(encoding="utf-8")
    return Lark(source, parser="lalr", lexer="basic", start=["start", "quote"])


@cache
def terminals(*names: str) -> re.Pattern[str]:
    """One pattern for the named terminals. Searching with it skips the prose that Lark's lexer would step through."""
    return re.compile("|".join(grammar().get_terminal(name).pattern.to_regexp() for name in names))


def tag_pattern(*, mentions: bool) -> re.Pattern[str]:
    # Without MENTION every alternative starts with a bracket, which `re` finds several times faster.
    return terminals(OPEN, CLOSE, CUT_OFF, "MENTION") if mentions else terminals(OPEN, CLOSE, CUT_OFF)


def find_tags(text: str, start: int = 0, end: int = sys.maxsize) -> list[Tag]:
    tags: list[Tag] = []
    for match in tag_pattern(mentions=text.find("`", start, end) >= 0).finditer(text, start, end):
        opens, closes, note, cuts = match.groups()
        if opens:
            tags.append((OPEN, _LABELS[opens], match.start(), match.end(), ""))
        elif closes:
            tags.append((CLOSE, _LABELS[closes], match.start(), match.end(), note))
        elif cuts:
            tags.append((CUT_OFF, _LABELS[cuts], match.start(), match.end(), ""))
    return tags


def certain_tags(text: str) -> list[Tag]:
    """The tags at the start of an unfinished text that stay the same however it goes on."""
    tags = find_tags(text)
    for ending in _ENDINGS if any(mark in text for mark in '`"“') else ():
        same = takewhile(lambda both: both[0] == both[1], zip(tags, find_tags(text + ending), strict=False))
        tags = [tag for tag, _ in same]
    return tags


def require_text(text: object, *, after: int = 0) -> None:
    """Refuse what cannot be parsed. `after` counts the characters that came before it in a stream."""
    if not isinstance(text, str):
        hint = ' Decode it first: text.decode("utf-8").' if isinstance(text, bytes) else ""
        raise TypeError(f"Expected the text as a str, not {type(text).__name__}.{hint}")
    if after + len(text) > MAX_LENGTH:
        raise TextTooLongError(
            f"The text has {after + len(text):,} characters and the limit is {MAX_LENGTH:,}. "
            "Split it, and read one message at a time."
        )


def reference(character: str) -> str:
    """A character reference, as in Markdown and HTML. No reader of the labels takes it for part of a tag."""
    return f"&#{ord(character)};"


def unescape(text: str) -> str:
    return _REFERENCE.sub(_referenced, text) if "&#" in text else text


def _referenced(match: re.Match[str]) -> str:
    code = int(match[1])
    return match[0] if 0xD800 <= code <= 0xDFFF or code > sys.maxunicode else chr(code)
