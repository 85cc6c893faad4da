"""Loads labels.lark, and finds tags with its terminals."""

import re
import sys
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

if TYPE_CHECKING:
    from lark import Lark

Label = Literal["u", "m", "g", "d"]
LABEL_NAMES: dict[Label, str] = {"u": "given", "m": "checked", "g": "guess", "d": "decided"}
OPEN, CLOSE, CUT_OFF, MENDED = "OPEN", "CLOSE", "CUT_OFF", "MENDED"
MAX_LENGTH, MAX_DEPTH = 2_000_000, 64

# Each way to finish, or to spoil, a quote or a mention that is under way.
_ENDINGS = [f"{mark}))))))" for mark in ("", "x", "`", '"', "x`", "x``", 'x"', "x”")]
_REFERENCE = re.compile(r"&#([0-9]{1,7});")


class TextTooLongError(ValueError):
    """The text has more than 2,000,000 characters."""


@dataclass(slots=True)
class Tag:
    terminal: str
    label: Label
    start: int
    end: int
    note: str = ""
    depth: int = 0
    rank: int = 0  # how much an opener looks like a label


@cache
def grammar() -> "Lark":
    from lark import Lark  # Late, so that a program which meets no tag does not wait for it.

    source = Path(__file__).with_name("labels.lark").read_text(encoding="utf-8")
    return Lark(source, parser="lalr", lexer="basic", start=["start", "sought"])


@cache
def terminals(*names: str) -> re.Pattern[str]:
    """One pattern for the named terminals. Searching with it skips the prose that Lark's lexer would step through."""
    return re.compile("|".join(grammar().get_terminal(name).pattern.to_regexp() for name in names))


def find_tags(text: str, start: int = 0) -> list[Tag]:
    if text.find("(", start) < 0 and text.find("（", start) < 0:
        return []
    # Without MENTION every alternative starts with a bracket, which `re` finds several times faster.
    mentions = ["MENTION"] if text.find("`", start) >= 0 else []
    tags = []
    for match in terminals(OPEN, CLOSE, CUT_OFF, *mentions).finditer(text, start):
        opens, closes, note, cuts = match.groups("")
        if letter := opens or closes or cuts:
            start, end = match.span()
            tags.append(Tag(OPEN if opens else CLOSE if closes else CUT_OFF, _label(letter), start, end, note))
    return tags


@cache
def _label(letter: str) -> Label:
    return cast("Label", unicodedata.normalize("NFKC", letter).lower())


def has_marks(text: str) -> bool:
    """Whether a quote or a mention could start in `text`."""
    return "`" in text or '"' in text or "“" in text


def certain_tags(text: str) -> list[Tag]:
    """The tags of an unfinished text, without any closing tag that the rest of it could change."""
    tags = find_tags(text)
    for ending in _ENDINGS if has_marks(text) and CLOSE in (tag.terminal for tag in tags) else ():
        both = zip(tags, find_tags(text + ending), strict=False)
        tags = [tag for tag, _ in takewhile(lambda pair: pair[0] == pair[1], both)]
    return tags


def require_text(text: object, *, after: int = 0) -> None:
    """Refuse what cannot be parsed. `after` counts the characters that came before it in a stream."""
    if not isinstance(text, str):
        hint = ' Decode it first: text.decode("utf-8").' if isinstance(text, bytes) else ""
        raise TypeError(f"Expected the text as a str, not {type(text).__name__}.{hint}")
    if after + len(text) > MAX_LENGTH:
        size = f"The text has {after + len(text):,} characters and the limit is {MAX_LENGTH:,}."
        raise TextTooLongError(f"{size} Split it, and read one message at a time.")


def reference(character: str) -> str:
    """A character reference, as in Markdown and HTML. No reader of the labels takes it for part of a tag."""
    return f"&#{ord(character)};"


def unescape(text: str) -> str:
    return _REFERENCE.sub(_referenced, text) if "&#" in text else text


def _referenced(match: re.Match[str]) -> str:
    code = int(match[1])
    return match[0] if 0xD800 <= code <= 0xDFFF or code > sys.maxunicode else chr(code)
