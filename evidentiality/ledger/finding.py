"""Finds the evidence for a claim: the quotes that it gives, or else a passage that plainly says it."""

import re
from collections.abc import Sequence

from evidentiality.ledger.amounts import figures_in, is_given
from evidentiality.ledger.excerpts import near, needles_of, passages
from evidentiality.ledger.record import RECENT, Record, Source
from evidentiality.ledger.results import as_data
from evidentiality.ledger.ruling import Found
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.text import work
from evidentiality.text.figures import Figure, without_figures
from evidentiality.text.quotes import find_quote
from evidentiality.text.words import coverage

_NAME = re.compile(
    r"`([^`]+)`|(?<=[a-z,] )([A-Z][a-z]{2,})|\b(\w*(?:[A-Za-z][-_./]?\d|[a-z][_./][a-z]|[a-z][A-Z])[\w./-]*\w|[A-Z]\d)"
)
_EMPTY = re.compile(
    r"\A\W*(?:null|none)?\W*\Z|\(0 rows\)|\b(?:no|0) (?:\w+ )?(?:found|match\w*|results?|rows?|hits|records?|entries)\b"
    r"|\b(?:results|matches|items|rows|data|hits|events|records|messages|total|count)\W{1,3}(?:\[\]|0\b)",
    re.IGNORECASE,
)
_SHARE_WITH_FIGURE = 0.5
_SHARE_WITHOUT = 0.75
"""How many of a claim's words its source must have. A figure or a name in common makes chance less likely."""


def ranked(sources: Sequence[Source], statement: Statement) -> list[tuple[float, Source]]:
    """The sources with the share of the statement's words and numbers that each has, best and then newest first."""
    needles = needles_of([statement])
    scored = [
        (sum(needle in source.folded or needle in source.asked for needle in needles) / (len(needles) or 1), source)
        for source in sources[:RECENT]
    ]
    return sorted(scored, key=lambda pair: -pair[0])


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
        if ("<" in quote or '="' in quote) and source.evidence != source.text and find_quote(quote, source.text):
            return Found(source, 0, 0)
    return None


def stated_in(sources: Sequence[Source], statement: Statement, record: Record) -> Found | None:
    """A passage that plainly says the statement: in its words, with its figures and names, and no more doubt."""
    for share, source in ranked(sources, statement)[:3]:
        if source.test_run and source.test_run.passed and work.TESTS_PASS.search(statement.text):
            start = source.evidence.rfind(source.test_run.summary)
            if start >= 0 and not statement.stance.negated and _has_names(statement, source):
                return Found(source, start, start + len(source.test_run.summary))
        if work.NONE.search(statement.text) and source.is_call and (empty := _EMPTY.search(source.evidence[:2000])):
            if (
                share > 0
                and _has_names(statement, source)
                and coverage(statement.keys, keys_of(source.asked + source.folded[:300])) > 0.3
            ):
                return Found(source, *empty.span())
        elif (share >= 0.3 or statement.figures) and (passage := _passage(statement, source, record)):
            start = source.evidence.find(passage)
            return Found(source, start, start + len(passage))
    return None


def _passage(statement: Statement, source: Source, record: Record) -> str:
    text = near(source, statement)
    shown = text
    for echo in record.echoes(source):
        shown = re.sub(re.escape(echo), " ", shown, flags=re.IGNORECASE)
    # What was asked for can supply a claim's subject, but a whole sentence in the arguments supplies nothing.
    subject = source.arguments[:1000]
    for phrase in source.phrases:
        subject = subject.replace(phrase, " ") if "command" not in subject else subject
    own = keys_of(shown)
    known = own | keys_of(subject) | (keys_of(source.name) if not work.done_verbs(statement.text) else frozenset())
    is_anchored = bool(statement.figures or _NAME.search(statement.text))
    share = coverage(statement.keys, known) if statement.keys else float(is_anchored)
    if share < (_SHARE_WITH_FIGURE if is_anchored else _SHARE_WITHOUT) or not _has_names(statement, source):
        return ""
    if not statement.figures and statement.keys.isdisjoint(own):
        return ""
    measures = [figure for figure in statement.figures if figure.dimension != "count" or figure.text not in subject]
    candidates = sorted(passages(text), key=lambda passage: -len(statement.keys & keys_of(passage)))
    holders = [_holder(figure, candidates, source) for figure in measures] or candidates[:1]
    if not holders or not all(holders) or _has_rival(statement, holders, candidates):
        return ""
    return holders[0] if _is_as_firm(statement, holders) else ""


def _holder(figure: Figure, candidates: list[str], source: Source) -> str:
    context = f"{source.arguments[:300]}\n{source.evidence[:300]}"
    digits = (passage for passage in candidates[:60] if is_given(figure, passage, context=context))
    return next(digits, "")


def _has_names(statement: Statement, source: Source) -> bool:
    names = (
        next(filter(None, match.groups()))
        for match in _NAME.finditer(without_figures(statement.text, statement.figures))
    )
    return all(name.lower().removesuffix("()") in source.folded or name.lower() in source.asked for name in names)


def _has_rival(statement: Statement, holders: list[str], candidates: list[str]) -> bool:
    """Whether a word of the statement belongs to another row of the same kind, as when a figure is from the wrong one."""
    stray = statement.keys - keys_of(" ".join(holders))
    kinds = [[figure.dimension for figure, _ in figures_in(holder)] for holder in holders]
    for passage in candidates[:12]:
        if passage not in holders and stray & keys_of(passage):
            theirs = [figure.dimension for figure, _ in figures_in(passage)]
            is_sibling = any(abs(len(passage.split()) - len(holder.split())) <= 1 for holder in holders)
            shares_measure = any(
                figure.dimension in theirs for figure in statement.figures if figure.dimension != "count"
            )
            if shares_measure or (is_sibling and theirs in kinds and (theirs or not statement.figures)):
                return True
    return False


def _is_as_firm(statement: Statement, holders: list[str]) -> bool:
    """Whether the passage says as much as the statement: no "may" dropped, no plan told as done, no "all" added."""
    said = Statement(" ".join(holders))
    shared = statement.keys & said.keys
    if work.denies(statement.text, statement.keys) != work.denies(said.text, shared) and not work.admits_trouble(
        said.text
    ):
        return False
    if work.denies(said.text, shared) and not work.ABSENCE.search(statement.text):
        return False
    if (said.stance.hedged or said.stance.planned) and not (statement.stance.hedged or statement.stance.planned):
        return said.text.startswith("{")
    return bool(statement.figures or not work.ALL.search(statement.text) or work.ALL.search(said.text))
