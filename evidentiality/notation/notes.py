"""Reads a closing tag's note: its source, its quotes, who checked it, and whether it is unconfirmed."""

import re
from functools import lru_cache
from typing import NamedTuple

from evidentiality.notation.syntax import has_marks, terminals, unescape


class Note(NamedTuple):
    text: str
    source: str
    quotes: tuple[str, ...]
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

# "Could not be verified", "nobody has checked it". It must end its part of the note, unlike "no checked bags list".
_CHECK_DENIED = (
    r"(?:(?:I|we|it|this|is|was|are|were|has|have|had|can|could|did) ){0,2}"
    r"(?:not|cannot|[a-z]{2,6}n['’]t|never|no|nobody|no[ -]one|unable to|without) "
    r"(?:(?:be|been|has|have|had|yet|ever|able to|independent(?:ly)?) ){0,3}"
    r"(?:confirm(?:ed|ation)?|verif(?:y|ied|ication)|check(?:ed)?)(?: (?:it|this|that))?"
    rf"(?={_ENDS}| (?:by|and|as of|so far|yet|with|against|from)\b)(?: (?:with|against|from) [^,;，；()]{{0,80}})?"
)
_UNCONFIRMED = re.compile(
    r"\b(?:(?:but|and|still|currently|as yet|so far) ){0,2}"
    rf"(?:{_CHECK_DENIED}|un-?(?:confirmed|verified|checked)|"
    r"not (?:yet |been |independently ){0,3}(?:confirmed|verified|checked)|"
    r"(?:needs?|awaiting|pending) (?:confirmation|verification)|(?:yet )?to be (?:confirmed|verified))\b"
    r"(?: (?:by|and|as of|so far|yet)\b[^,;，；()]{0,80})?|未经?(?:确认|证实|核实)",
    re.I,
)
_PART = r"[^,;，；|()—–\n]"
_NAME_WORD = r"[^ ,;，；|()—–\n]+"
_PLACE = r"(?:against|using|in|from|via|with) "
_NAME = r"(?:agent )?(?-i:[A-Z])\w++"
_NAMES = rf"{_NAME}(?:, {_NAME}){{1,5}},? and {_NAME}|(?:agent )?{_NAME_WORD}?(?: {_NAME_WORD}?){{0,11}}?"
_CHECKER = rf"by:? (?P<by>{_NAMES})(?: \([^()]{{1,40}}\))?(?=,? {_DATE}{_ENDS}| {_PLACE}|{_ENDS})"
_CHECKED = re.compile(
    r"\b(?:(?:and|as|last|all|both) )?(?:re-?|double-|cross-)?(?:checked|verified|confirmed)\b:?"
    rf"(?: (?:twice|again|personally|directly|myself))?(?: {_DATE})?(?: {_CHECKER})?(?:,? {_DATE})?"
    rf"(?:{_ENDS}| {_PLACE}(?P<against>{_PART}++))",
    re.I,
)
_CHECKED_SOMEHOW = re.compile(rf"(?<=[,;] )checked {_PART}*+", re.I)
_MAY_BE_CHECKED = re.compile("checked|confirmed|verified")
_MAY_BE_UNCONFIRMED = re.compile("confirm|verif|un-?checked|not? |n['’]t |never |nobody |no-one |unable |without |未")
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
_ROUND_HOLE = re.compile(r"[(\[（][ ,;]*+\n[ ,;\n]*+[)\]）]|[*_]{1,3}(?:\n|, \n, )[*_]{1,3}")
_REFERENCE_END = re.compile(r"(&#\d{1,7});")
_QUOTE_JOIN = re.compile(r"\n(?:[ ,;.…/+&-]*+(?:and|or|then)?\n)++")
_LOCATOR = re.compile(r"\b(?:pages?|pp?|sections?|tables?|lines?|rows?|chapter|slide|paragraph|clause)\b", re.I)
_LONGEST_CACHED = 300


def read_note(written: str) -> Note:
    # A swarm cites the same few sources again and again.
    return _read_cached(written) if len(written) <= _LONGEST_CACHED else _read(written)


def _read(written: str) -> Note:
    # A quote is known by what follows it, which for the last one is the tag's bracket.
    found = list(terminals("QUOTE").finditer(written + ")")) if has_marks(written) else []
    note = _read_round(written, found)
    is_title = found and not names_source(_LOCATOR.sub("", note.source))  # Nothing but the first names the source.
    return _read_round(written, found[1:]) if is_title else note


def _read_round(written: str, quoted: list[re.Match[str]]) -> Note:
    source = " ".join(written.split())
    if quoted:
        starts, ends = [0, *(match.end() for match in quoted)], [*(match.start() for match in quoted), len(written)]
        source = _HOLE.join(" ".join(written[start:end].split()) for start, end in zip(starts, ends, strict=True))
        source = _QUOTE_JOIN.sub(_HOLE, source).replace(_HOLE, f", {_HOLE}, ")
    if "&#" in source:
        # A tab stands in for the ";" of a character reference, which must not be taken for a separator.
        source = _REFERENCE_END.sub("\\1\t", source)
    lowered, checked_by, doubts = source.lower(), "", 0
    if _MAY_BE_UNCONFIRMED.search(lowered):
        source, doubts = _UNCONFIRMED.subn(_HOLE, source)
    if _MAY_BE_CHECKED.search(lowered):
        source, checked_by = _without_checks(source)
    source, checked_by = unescape(_close_holes(source).replace("\t", ";")), unescape(checked_by.replace("\t", ";"))
    quotes = tuple(filter(str.strip, (_unquote(match[0]) for match in quoted)))
    return Note(unescape(written.strip()), source, quotes, checked_by, doubts > 0, names_source(source))


def _unquote(quoted: str) -> str:
    words = quoted.strip("`") if quoted[0] == "`" else quoted[1:-1]
    if quoted.startswith("``") and words[0] == words[-1] == " ":
        words = words[1:-1]  # As in Markdown, where the spaces keep a backtick apart from the marks.
    return unescape(words.replace("\r\n", "\n"))


_read_cached = lru_cache(maxsize=1024)(_read)


def _without_checks(note: str) -> tuple[str, str]:
    """The rest of the note, and the checker. In "checked against the log" alone, the log is the rest."""
    checks: list[re.Match[str]] = []

    def take_out(check: re.Match[str]) -> str:
        checks.append(check)
        return _HOLE

    rest = _CHECKED_SOMEHOW.sub(_HOLE, _CHECKED.sub(take_out, note))
    if not _WORD.search(rest):
        rest = next((check["against"] for check in checks if check["against"]), rest)
    return rest, next((check["by"] for check in checks if check["by"]), "")


def _close_holes(source: str) -> str:
    if _HOLE not in source:
        return source
    parts = (part.strip(_SEPARATORS) for part in _ROUND_HOLE.sub(_HOLE, source).split(_HOLE))
    return ", ".join(part for part in parts if part.strip(".*_ ")).replace(", )", ")").replace("(, ", "(")


def names_source(source: str) -> bool:
    words = _WORD.finditer(_PLACEHOLDER.sub("", source).lower())
    return any(not _NAMES_NOTHING.fullmatch(word[0]) for word in words)
