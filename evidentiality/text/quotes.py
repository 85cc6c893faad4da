"""Finds a quote in its source. White space, typesetting, JSON escaping and invisible characters are forgiven, and
nothing else: not letter case, not a changed or missing word, and not a part of a longer word or number."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_UNSEEN = (
    r"[\x00-\x08\x0e-\x1b\x7f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    r"\U000e0000-\U000e01ef]"
)
_CONTROLS = [chr(code) for code in (*range(9), *range(14, 28), 127)]
_COLOUR = r"(?:\x1b|\\u001b)\[[\d;]*+[mK]"
_INVISIBLE = re.compile(rf"{_COLOUR}|{_UNSEEN}")
_SPACE = r"\s|\\++[nrt]"
_EMPHASIS = rf"[*`]|{_COLOUR}"
_TYPESET = ("-‐‑‒–—−", "'‘’‚′", '"“”„″')
_LIGATURES = {"ffi": "ﬃ", "ffl": "ﬄ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "...": "…"}
_ESCAPE = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+|\\+(?=[\"/'])")
_TOKEN = re.compile(rf"(?P<space>(?:{_SPACE})+)|(?P<word>(?:[^\W_]|(?<=\d)[.,](?=\d))+)|\.\.\.|\\+|[^*`]")
_LETTER = re.compile(r"ff[il]?|f[il]|.")
_CUT_WORD = re.compile(r"(?<!\\[nrt])(?<=[^\W_\u0e00-\u0eff\u3040-\u9fff])[^\W_]|(?<=\d[.,])\d|(?<=(?<![\w-])[-−–])\d")
_CUT_END = re.compile(r"(?<=\d)(?:[\d²³]|,\d{3}\b|\.0*[1-9])|(?<=[a-z])[a-z]|(?<=n)['’]t\b")
_HASH_ENDS = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{6}\Z")


def visible(text: str) -> str:
    """Return `text` without colour codes and the characters that take no room on a screen."""
    is_plain = text.isascii() and "\\u001b" not in text and not any(map(text.__contains__, _CONTROLS))  # far quicker
    return text if is_plain else _INVISIBLE.sub("", text)


def says_something(quote: str) -> bool:
    """Whether a quote is more than punctuation, which any text has. An empty list says something."""
    return any(character.isalnum() for character in quote) or "[]" in quote or "{}" in quote


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Return the start and end of `quote` in `text`, or None. An empty quote is found nowhere."""
    return next(find_quotes(quote, text), None)


def find_quotes(quote: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each place where `quote` is in `text`, in order."""
    # Allowing for invisible characters between every two letters is slow, so it is done only where there are some.
    pattern = _pattern(quote, not text.isascii() and _INVISIBLE.search(text) is not None)
    position = 0
    while pattern and (match := pattern.search(text, position)):
        start, end = match.span()
        is_whole = _is_whole(text, start, end)
        if is_whole:
            yield start, end
        position = end if is_whole else start + 1


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether the match is more than "paid" in "unpaid", "can" in "can't", or "5" in "-5" or "5.2".

    A hash may be cut short.
    """
    before, found = _INVISIBLE.sub(_as_seen, text[max(0, start - 24) : start]), visible(text[start:end])
    seen = before + found + _INVISIBLE.sub(_as_seen, text[end : end + 24])
    if _CUT_WORD.match(seen, len(before)):
        return False
    return not _CUT_END.match(seen, len(before + found)) or bool(_HASH_ENDS.search(found[-6:]))


def _as_seen(invisible: re.Match[str]) -> str:
    return " " if len(invisible[0]) > 1 else ""  # A change of colour parts two words.


@lru_cache(maxsize=512)
def _pattern(quote: str, allow_invisible: bool) -> re.Pattern[str] | None:
    plain = unicodedata.normalize("NFC", visible(_ESCAPE.sub(_unescape, quote)))
    for letters, ligature in _LIGATURES.items():
        plain = plain.replace(ligature, letters)
    unseen = f"{_UNSEEN}*+" if allow_invisible else ""
    gap = rf"(?:{_SPACE}|{_EMPHASIS}|{_UNSEEN})" if allow_invisible else rf"(?:{_SPACE}|{_EMPHASIS})"
    pieces: list[str] = []
    after_word = False
    for token in _TOKEN.finditer(plain):
        if token["space"]:
            continue
        if pieces:  # Two words need something between them, or "4 12" would be found in "412".
            pieces.append(gap + ("++" if after_word and token["word"] else "*+"))
        after_word = bool(token["word"])
        pieces.append(unseen.join(map(_spellings, _LETTER.findall(token[0]) if after_word else [token[0]])))
    as_written = f"{re.escape(quote.strip())}|" if "\\u" in quote else ""  # The source may be about escapes.
    return re.compile(as_written + "".join(pieces)) if pieces else None


def _unescape(escape: re.Match[str]) -> str:
    return bytes.fromhex(escape[0].replace("\\", "").replace("u", "")).decode("utf-16-be", "replace")


def _spellings(piece: str) -> str:
    """A pattern for one character, in each way that it may be typeset or escaped."""
    if piece.startswith("\\"):
        return r"\\++"
    forms = {piece, _LIGATURES.get(piece, piece), *next((kin for kin in _TYPESET if piece in kin), "")}
    if piece.isascii() and piece.isalnum() and len(forms) == 1:
        return piece
    patterns = {re.escape(unicodedata.normalize(way, form)) for form in forms for way in ("NFC", "NFD")}
    for form in forms:
        if not form.isascii() or form in "<>&":
            digits = form.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
            patterns.add("".join(rf"\\++u(?i:{four})" for four in digits))
        elif form in "\"'/":
            patterns.add(rf"\\++{form}")
    return f"(?:{'|'.join(sorted(patterns))})"
