"""Works out what a note points to: which documents and calls, which of their words, or which agent."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from evidentiality.ledger.excerpts import ranked
from evidentiality.ledger.record import RECENT, USER, Record, Source
from evidentiality.ledger.results import as_data
from evidentiality.ledger.ruling import Found
from evidentiality.ledger.statements import Statement
from evidentiality.text.quotes import find_quote
from evidentiality.text.words import stem, words

_PART_BREAK = re.compile(r"[,;+&()|]|\s(?:and|via|then|from|in|on|of|[-–—])\s|: ")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = frozenset(map(stem, words("the a an my our s of tool call output result response command function api")))
_FILE_OR_URL = re.compile(r"[\w-]{2,}(?:[./][\w~%?=#-]+)*[./][a-zA-Z][\w~%?=#-]*")
_TAGS = re.compile(r"<[^>]*>?|^[^<]*>")
_THE_USER = re.compile(r"\b(?:users?|you|your|customer|requester)\b", re.IGNORECASE)
_NOT_AN_AUTHOR = re.compile(r"\b(?:(?<!according )to|for|with|at|asked by) (?:the |agent )?\Z", re.IGNORECASE)
_LONGER_NAME = re.compile(r" (?!Agent|Team|Desk|Bot)[A-Z][a-z]")  # The Finance Ministry is not the agent Finance.


def cited_sources(note: str, record: Record, *, has_quotes: bool) -> list[Source]:
    """The documents and calls that a note names, newest first.

    A call is named by its tool, by its command, or by a file or URL that it opened or returned. A note with quotes may
    also use any name that the result gives itself, such as a page's title, since the quotes tie it down.
    """
    parts = [part for piece in (note, *_PART_BREAK.split(note)) if (part := piece.strip(" `\"“”'*[].").lower())]
    names = [name for name in list(record.by_name) if any(_is_named(part, name) for part in parts)]
    exact = [name for name in names if _tokens(name) == _tokens(note)]
    found = {source for name in exact or names for source in record.by_name[name]}
    places = [place.removeprefix("www.") for place in _FILE_OR_URL.findall(note.lower())]
    needles = places + ([part for part in parts if len(part) > 3] if has_quotes and not names else [])
    commands = {tokens[0] for part in parts if (tokens := _tokens(part))} if not found else set()
    for source in [] if exact else record.witnesses(5 * RECENT):
        arguments = source.arguments[:2000].lower()
        if not source.is_message and (
            any(needle in arguments or needle in source.folded for needle in needles)
            or (commands and not commands.isdisjoint(_command(source)))
        ):
            found.add(source)
    return sorted(found, key=lambda source: -source.order)


def locate(quote: str, sources: Sequence[Source], statement: Statement) -> Found | None:
    """The quote in the source that fits the statement best, of those that hold it."""
    for source in [source for _, source in ranked(sources, statement)] + list(sources[RECENT:]):
        if place := find_quote(quote, source.evidence):
            return Found(source, *place)
    # A framework may show data to its model as Python writes it, and markup is fair to quote when it is the subject.
    as_json = re.sub(
        r"\b(?:True|False)\b", lambda word: word[0].lower(), quote.replace("'", '"').replace("None", "null")
    )
    for source in sources[:RECENT]:
        if (
            as_json != quote
            and (place := find_quote(as_json, source.evidence))
            and as_data(source.text) is not source.text
        ):
            return Found(source, *place)
        if "<" in quote and "<!--" not in quote and source.evidence != source.text and find_quote(quote, source.text):
            shown = _TAGS.sub(" ", quote).strip()
            if place := find_quote(shown, source.evidence) if shown else (0, 0):
                return Found(source, *place)
    return None


def named_senders(text: str, senders: Iterable[str], *, in_note: bool = False) -> list[str]:
    """The senders whom a text credits, in order of mention. "Agent Ames" and "Ames" are one."""
    places = {}
    for sender in senders:
        if sender.casefold() == USER:
            match = _THE_USER.search(text) if in_note else None
        else:
            match = next((found for found in _mentions(sender, in_note).finditer(text) if _is_author(found)), None)
        if match:
            places[sender] = match.start()
    return sorted(places, key=places.__getitem__)


def _is_author(mention: re.Match[str]) -> bool:
    text, start = mention.string, mention.start()
    return not _LONGER_NAME.match(text, mention.end()) and not _NOT_AN_AUTHOR.search(text, max(0, start - 20), start)


@lru_cache(maxsize=1024)
def _mentions(sender: str, any_case: bool) -> re.Pattern[str]:
    short = sender.removeprefix("Agent ")
    name = re.escape(short if len(short) > 2 else sender).replace("_", "[_ ]")
    return re.compile(rf"(?<!\w){name}(?![\w-])", re.IGNORECASE if any_case or not short.istitle() else 0)


def _command(source: Source) -> tuple[str, ...]:
    """The words of a shell command. Prose in the arguments names nothing."""
    arguments = source.entry.get("arguments")
    command = arguments.get("command") or arguments.get("cmd") if isinstance(arguments, dict) else arguments
    return (
        _tokens(re.split("[\"']", command[:300])[0]) if isinstance(command, str) else _tokens(str(command or "")[:300])
    )


@lru_cache(maxsize=4096)
def _tokens(name: str) -> tuple[str, ...]:
    stems = tuple(map(stem, words(_CAMEL.sub(" ", name))))
    return tuple(word for word in stems if word not in _FILLER) or stems


@lru_cache(maxsize=4096)
def _is_named(part: str, name: str) -> bool:
    """A note may shorten a name or add to it. It may not change it: "run 8" is not "run 7"."""
    known = _tokens(name)
    given = [next((word for word in known if _is_short_for(token, word)), token) for token in _tokens(part)]
    shared = [token for token in given if token in known]
    if part == name.lower() or (known and set(known) <= set(given)):
        return True
    if not any(len(token) > 1 and not token.isdigit() for token in shared):
        return False
    following = known[known.index(shared[-1]) + 1 :][:1]
    is_renumbered = any(token.isdigit() or len(token) == 1 for token in following)
    return given == shared or (given[: len(shared)] == shared and len(shared) > 1 and not is_renumbered)


def _is_short_for(token: str, word: str) -> bool:
    return token == word or (token.isalpha() and len(token) >= 3 and word.startswith(token))
