"""Whom a closing tag's note credits. A swarm writes the same few notes again and again, so the answers are kept."""

import re
from functools import lru_cache

from evidentiality.reading.credit import Parties

_CHAIN = re.compile(r"\b(?:citing|quoting|relaying|according to|per|from|who heard it from)\b", re.IGNORECASE)
_GO_BETWEEN = re.compile(r"\b(?:via|through|relayed by|passed on by|as told to|to)\b.*", re.IGNORECASE)
_NOT_AN_AUTHOR = re.compile(r"\b(?:(?<!according )to|for|with|at|asked by) (?:the |agent )?\Z", re.IGNORECASE)
_LONGER_NAME = re.compile(r" (?!Agent|Team|Desk|Bot)[A-Z][a-z]")  # The Finance Ministry is not the agent Finance.


@lru_cache(maxsize=1024)
def authors_in(parties: Parties, note: str) -> tuple[str, ...]:
    """The agents whom a note credits, as opposed to those it only mentions."""
    found = [
        mention.party
        for mention in parties.mentions(note)
        if not _LONGER_NAME.match(note, mention.end)
        and not _NOT_AN_AUTHOR.search(note, max(0, mention.start - 20), mention.start)
    ]
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=1024)
def last_of_chain(parties: Parties, note: str) -> str:
    """Whose claim it is in the end: Northline's, in "Agent Dale, citing Northline"."""
    last = _GO_BETWEEN.sub("", _CHAIN.split(note)[-1]).strip(" ,;")
    return next(iter(authors_in(parties, last)), last)
