"""The grammar that constrains decoding in the `forced` arm. Whatever it allows, `evidentiality.parse` finds sound."""

import string
from functools import cache
from importlib.resources import files

from evidentiality.notation.syntax import CLOSE, certain_tags

__all__ = ["gbnf_grammar", "lark_grammar", "whole_spans"]

# Words that `parse` does not take for a source, alone or as part of "still not confirmed" and the like.
_VAGUE = """
    jan january feb february mar march apr april may jun june jul july aug august sep sept september oct october nov
    november dec december mon monday tue tues tuesday wed wednesday thu thur thurs thursday fri friday sat saturday sun
    sunday today yesterday tonight now just earlier recently this last ago morning afternoon evening night noon minute
    minutes hour hours day days week weeks month months year years round am pm utc gmt date time yyyy mm dd
    source sources name names who what how where when which it was is you your i me my self myself we the a an of on at
    in as or and to by against here goes insert tool used check checker x y n na none null nil no not unknown
    unspecified stated given provided available tba tbc tbd todo placeholder citation needed
    but still currently yet so far been independently need needs awaiting pending be all both re un double cross
"""
# Beginnings that may not come before the source is named, since what follows them is a checker or a date.
_BARRED = """
    checked verified confirmed rechecked reverified reconfirmed unchecked unverified unconfirmed confirmation
    verification xx
"""
_OTHER_LETTERS = "À-ÖØ-öø-įΑ-Ρα-ωΣ-ΩА-я"


@cache
def lark_grammar() -> str:
    """For llguidance."""
    return f"{_read('forced.lark')}VAGUE_WORD: /{_vague_word()}/\nNAMING_WORD: /{_naming_word()}/\n"


@cache
def gbnf_grammar() -> str:
    """For llama.cpp and vLLM."""
    return f"{_read('forced.gbnf')}vague-word ::= {_vague_word()}\nnaming-word ::= {_naming_word()}\n"


def whole_spans(text: str) -> str:
    """A constrained reply without the span that the token cap left open.

    Closing that span instead would hand on half a claim, and for `(m)` would mean inventing its source.
    """
    return text[: max((tag.end for tag in certain_tags(text) if tag.terminal == CLOSE), default=0)]


def _read(name: str) -> str:
    return files("test_kit.models").joinpath(name).read_text(encoding="utf-8")


# The patterns below use only classes, groups and "|", which mean the same in a regular expression and in GBNF.


def _vague_word() -> str:
    return "|".join("".join(map(_either_case, word)) for word in _VAGUE.split())


def _naming_word(begun: str = "") -> str:
    """The start of a word, up to the letter where it parts from every listed word. GBNF has no "not" to say so."""
    barred = _BARRED.split()
    listed = {word[len(begun)] for word in _VAGUE.split() + barred if word.startswith(begun) and word != begun}
    parting = "".join(letter for letter in string.ascii_lowercase if letter not in listed)
    choices = [f"[{parting}{parting.upper()}{'0-9' if begun else ''}{_OTHER_LETTERS}]"]
    for letter in sorted(listed):
        if begun + letter not in barred:
            choices.append(f"{_either_case(letter)}({_naming_word(begun + letter)})")
    return "|".join(choices)


def _either_case(letter: str) -> str:
    return f"[{letter}{letter.upper()}]"
