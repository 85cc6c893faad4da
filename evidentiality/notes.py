"""Reads a closing tag's note: its source, who checked it, and whether it is unconfirmed."""

import re
from functools import lru_cache
from typing import NamedTuple

from evidentiality.syntax import unescape


class Note(NamedTuple):
    text: str
    source: str
    checked_by: str
    unconfirmed: bool
    names_source: bool
    """False for a note with only a date, a checker or words copied from a template."""


_CALENDAR = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|"
    r"nov(?:ember)?|dec(?:ember)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|"
    r"today|yesterday|tonight|now|just|earlier|recently|this|last|ago|morning|afternoon|evening|night|noon|"
    r"(?:minute|hour|day|week|month|year)s?|round|[ap]m|utc|gmt|date|time|\d++(?:st|nd|rd|th|[ap]m|t\d++|z)?"
)
_WHEN = rf"(?:(?:on|at|in|as|of|the|a|an|two|three) ){{0,3}}[<\[{{]?(?:{_CALENDAR})\b[>\]}}]?"
_DATE = rf"{_WHEN}(?:[ ,./:+-]{{1,3}}{_WHEN}){{0,11}}"
_ENDS = r"(?= ?(?:[,;，；|)\]—–]|- |\.? ?\Z))"

_UNCONFIRMED = re.compile(
    r"\b(?:(?:but|and|still|currently|as yet|so far) ){0,2}"
    r"(?:un-?(?:confirmed|verified|checked)|not (?:yet |been |independently ){0,3}(?:confirmed|verified|checked)|"
    r"(?:needs?|awaiting|pending) (?:confirmation|verification)|(?:yet )?to be (?:confirmed|verified))\b"
    r"(?: (?:by|and|as of|so far|yet)\b[^,;，；()]{0,80})?|未经?(?:确认|证实|核实)",
    re.I,
)
_CHECKER = rf"by:? (?P<by>[^,;，；|()—–]{{1,80}}?)(?=,? {_DATE}{_ENDS}| (?:against|using|in|from|via|with) |{_ENDS})"
_CHECKED = re.compile(
    r"\b(?:(?:and|as|last|all|both) )?(?:re-?|double-|cross-)?(?:checked|verified|confirmed)\b:?"
    rf"(?: (?:twice|again|personally|directly|myself))?(?: {_DATE})?(?: {_CHECKER})?(?:,? {_DATE})?"
    rf"(?: (?P<against>against|using|in|from|via|with) |{_ENDS})",
    re.I,
)
_HAS_STATUS = re.compile(r"check|confirm|verif|未")
_WORD = re.compile(r"[^\W_]+")
_NAMES_NOTHING = re.compile(
    rf"{_CALENDAR}|sources?|names?|who|what|how|where|when|which|it|was|is|you|your|i|me|my|self|myself|we|the|an?|of|"
    r"on|at|in|as|or|and|to|by|against|here|goes|insert|tool|used|checked|checker|verified|confirmed|x+|y|n|na|none|"
    r"null|nil|no|not|unknown|unspecified|stated|given|provided|available|tb[acd]|todo|placeholder|citation|needed|"
    r"yyyy|mm|dd|[\d年月日]+|来源"
)
_PLACEHOLDER = re.compile(r"<[^<>:@/.\d]{0,80}>|\{[^{}]{0,80}\}")
_SEPARATORS = " ,;，；|:—–-"
_HOLE = "\n"  # Marks a part taken out. A note has no line break left by then.
_EMPTY_BRACKETS = re.compile(r"[(\[（][ ,;\n]*\n[ ,;]*+[)\]）]")
_LONGEST_CACHED = 300


def read_note(written: str) -> Note:
    # A swarm cites the same few sources again and again.
    return _read_cached(written) if len(written) <= _LONGEST_CACHED else _read(written)


def _read(written: str) -> Note:
    source = flat = " ".join(written.split())
    checked_by, doubts = "", 0
    if _HAS_STATUS.search(flat.lower()):
        source, doubts = _UNCONFIRMED.subn(_HOLE, flat)
        checked_by = next((match["by"] for match in _CHECKED.finditer(source) if match["by"]), "")
        source = _close_holes(_CHECKED.sub(_HOLE, source))
    return Note(unescape(written.strip()), unescape(source), unescape(checked_by), doubts > 0, _names_source(source))


_read_cached = lru_cache(maxsize=1024)(_read)


def _close_holes(source: str) -> str:
    if _HOLE not in source:
        return source
    parts = (part.strip(_SEPARATORS) for part in _EMPTY_BRACKETS.sub(_HOLE, source).split(_HOLE))
    return ", ".join(part for part in parts if part.strip(".*_ ")).replace(", )", ")").replace("(, ", "(")


def _names_source(source: str) -> bool:
    words = _WORD.finditer(_PLACEHOLDER.sub("", source).lower())
    return any(not _NAMES_NOTHING.fullmatch(word[0]) for word in words)
