"""Decides whether a source plainly says a claim that has no quote. When in doubt, the answer is no."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from evidentiality.ledger.amounts import figures_in, is_given
from evidentiality.ledger.excerpts import near, passages, ranked
from evidentiality.ledger.record import Record, Source
from evidentiality.ledger.ruling import Found, place_of
from evidentiality.ledger.statements import NAME, Statement, keys_of
from evidentiality.text import work
from evidentiality.text.figures import Figure
from evidentiality.text.words import coverage, stem, words

_TAG = re.compile(r"\b[A-Za-z]+[ =]([A-Z]|\d+(?:\.\d+){2,})\b|\b[A-Z][a-z]+ (\d+)\b(?![.,:]\d)")
_EMPTY = re.compile(
    r"\A\W*(?:null|none)?\W*\Z|\(0 rows\)|\b(?:no|0) (?:\w+ )?(?:found|match\w*|results?|rows?|hits|records?|entries)\b"
    r"|\b(?:results|matches|items|rows|data|hits|events|records|messages|total|count)\W{1,3}(?:\[\]|0\b)",
    re.IGNORECASE,
)
_FIELD = re.compile(r'"?([\w-]+)"?(?:": ?|=)("(?:[^"\\]|\\.)*"|[^\s,{}\[\]]+)')
_CELL_WALL = re.compile(r"\s*[|\t]\s*| {2,}|,(?=\S)(?!\d{3}\b(?!,))|;(?=\S)")
_CLAUSE_BREAK = re.compile(r"(?<=[.!?]) |;|,? (?:and|but|while) (?=\S+ \S+ \S)")
_PHRASE_BREAK = re.compile(r", |; | (?:and|but|while) | of (?=\d)| \(")


class Cell(NamedTuple):
    """The smallest part of a source that has a meaning of its own: a field, a table cell or a phrase."""

    passage: str
    text: str
    about: frozenset[str]
    """The words that say what it is: its own, its column's, and those that name its row."""


def stated_in(sources: Sequence[Source], statement: Statement, record: Record) -> list[Found]:
    """For each clause of the statement, a passage that says it. Empty if any clause has none."""
    best = [
        source
        for share, source in ranked(sources, statement)[: 3 if statement.span else 2]
        if share > 0.25 or statement.figures
    ]
    if whole := _first(_verbatim(statement, source) or _outcome(statement, source) for source in best):
        return [whole]
    found = []
    for clause in map(Statement, _CLAUSE_BREAK.split(statement.text, maxsplit=20)):
        if clause.keys or clause.figures:
            found.append(_first(_said_by(source, clause, statement, record) for source in best))
            if not found[-1]:
                return []
    return list(dict.fromkeys(filter(None, found)))


def _first(places: Iterable[Found | None]) -> Found | None:
    return next(filter(None, places), None)


def _verbatim(statement: Statement, source: Source) -> Found | None:
    sentence = statement.text.rstrip(".")
    start = source.evidence.find(sentence) if len(statement.keys) > 1 else -1
    end = start + len(sentence)
    before, after = source.evidence[max(0, start - 2) : start].strip(" ")[-1:], source.evidence[end : end + 1]
    return Found(source, start, end) if start >= 0 and before in '.!\n"' and after in '.!\r\n"' else None


def _outcome(statement: Statement, source: Source) -> Found | None:
    """Tests that passed, a call that failed or a result that is empty, reported as such."""
    text, run = statement.text, source.test_run
    if not source.is_call or not _has_names(statement, source):
        return None
    if run:
        is_short = len(statement.keys) < 7 and all(
            f"{each.value} pass" in run.summary for each in statement.figures[:1]
        )
        says_passed = work.TESTS_PASS.search(text) and not statement.stance.negated
        return place_of(run.summary, source) if run.passed and says_passed and is_short else None
    keys, topic = (
        statement.keys - work.LIGHT,
        keys_of(f"{source.asked} {source.folded[:300]} call run attempt result empty"),
    )
    if source.trouble and source.trouble.code == "call_failed" and not work.ABSENCE.search(text):
        is_only_that = "fail" in keys and keys - topic <= {"fail"} and not statement.figures
        return place_of(source.trouble.words, source) if is_only_that else None
    empty = _EMPTY.search(source.evidence[:2000]) if work.NONE.search(text) or "empty" in text else None
    return Found(source, *empty.span()) if empty and coverage(keys, topic) > 0.3 else None


def _said_by(source: Source, clause: Statement, statement: Statement, record: Record) -> Found | None:
    """The cell that says a clause: the source has its words and names, and its figures where those words are."""
    text, subject, echoes = near(source, statement), source.arguments[:1000], record.echoes(source)
    counts = (each.text for each in clause.figures if each.text.isdigit() and not each.bound and not statement.span)
    if any(not re.search(rf"(?<![\d.]){count[:-3]},?{count[-3:]}(?!\d)", text + subject) for count in counts):
        return None  # A quick way out, since a claim with no label meets most sources only by chance.
    for echo in echoes:
        text = re.sub(re.escape(echo), " ", text, flags=re.IGNORECASE)
    for phrase in source.phrases if "command" not in subject else ():
        subject = subject.replace(phrase, " ")  # What was asked for can supply a subject, but not a whole claim.
    request = next((each.folded[:1000] for each in record.witnesses(30) if each.is_users and source.is_call), "")
    keys, own, given = clause.keys - work.LIGHT, keys_of(text), keys_of(f"{subject} {source.name}")
    unknown = keys - own - given - keys_of(request)
    if not _has_words(clause, keys, own, unknown) or not _has_names(clause, source, request):
        return None
    marks = _marks(f"{clause.text} {statement.setting if len(clause.keys) < 2 else ''}") - work.LIGHT
    cells = sorted(_cells_of(text), key=lambda cell: -len(marks & cell.about))[:80]
    # A count that was asked for is the subject, and one in words is a tally of rows, which code cannot redo.
    is_tally = {each: source.is_call and each.text.isalpha() and each.value < 10 for each in clause.figures}
    figures = [
        each for each in clause.figures if each.dimension != "count" or not (each.text in subject or is_tally[each])
    ]
    held = _holders(figures, marks, cells, f"{source.arguments[:300]}\n{source.evidence[:300]}")
    if not held or any(unknown & keys_of(echo) for echo in echoes):
        return None
    said = " ".join(dict.fromkeys(cell.passage for cell in held))
    if not _agrees(clause, said, keys - keys_of(said) - given, own, len(figures)):
        return None
    stray = keys - given - keys_of(said) - held[0].about
    is_chance = len(text) > 1500 and coverage(keys - given, stray) > 0.5  # A long text has most words somewhere.
    if not figures and (is_chance or any(stray & cell.about and _is_sibling(cell, held[0]) for cell in cells)):
        return None
    passage = place_of(held[0].passage, source)
    start = passage.start + passage.quote.find(held[0].text)
    is_field = held[0].text in passage.quote and _FIELD.fullmatch(held[0].text)
    return Found(source, start, start + len(held[0].text)) if is_field else passage


def _has_words(clause: Statement, keys: frozenset[str], own: frozenset[str], unknown: frozenset[str]) -> bool:
    """Data has no sentences, so a claim about it adds words. It may add more when a figure or a name ties it down."""
    if clause.figures:
        return len(unknown) <= max(1, 0.67 * len(keys))
    # "LH441 is on time" only names its subject in the source's words. What it says of it is all new.
    is_all_new = keys.isdisjoint(own) or keys_of(NAME.sub(" ", f"a {clause.text}")) - work.LIGHT == unknown != set()
    return not is_all_new and coverage(keys, unknown) <= (0.67 if NAME.search(clause.text) else 0.4)


def _holders(figures: list[Figure], marks: frozenset[str], cells: list[Cell], context: str) -> list[Cell]:
    """The cell of each figure, unless the claim's words fit another cell better, as when it is from the wrong row."""
    found = (next((cell for cell in cells if is_given(figure, cell.text, context=context)), None) for figure in figures)
    held = [cell for cell in found if cell]
    if len(held) < len(figures):
        return []
    for figure, holder in zip(figures, held, strict=True):
        kinds = {other.dimension for other, _ in figures_in(holder.text)} & {figure.dimension, "count"}
        stray = marks.difference(*(cell.about for cell in held if cell.passage == holder.passage))
        for cell in cells:
            fits_better = (
                cell not in held and stray & cell.about and len(marks & cell.about) >= len(marks & holder.about)
            )
            is_comparable = kinds - {"count"} or cell.passage == holder.passage or _is_sibling(cell, holder)
            if fits_better and is_comparable and any(other.dimension in kinds for other, _ in figures_in(cell.text)):
                return []
    return held or cells[:1]


def _agrees(clause: Statement, passage: str, added: frozenset[str], own: frozenset[str], figures: int) -> bool:
    """Whether a passage says as much as a clause: no opposite, no "not" or "may" lost, and no "all" or action added."""
    said, text = Statement(passage), clause.text
    is_prose = passage.endswith((".", "。")) and not _FIELD.search(passage)
    adds_action = figures < 2 and any(stem(verb) in clause.keys - work.LIGHT - own for verb in work.done_verbs(text))
    adds_all = not clause.figures and work.ALL.search(text) and not work.ALL.search(passage)
    if adds_all or work.are_opposed(text, passage) or (adds_action and (is_prose or not work.SUCCESS.search(passage))):
        return False
    if not is_prose:
        is_same_sense = bool(work.ABSENCE.search(text)) == work.denies(passage, clause.keys)
        return bool(is_same_sense or clause.figures or work.NOTHING.search(passage))
    # Prose may be shortened, but no word may take another's place, and names may not change places.
    is_replaced = len(added) > 1 or (added and figures < 2 and (added & own or said.keys - clause.keys - work.LIGHT))
    names = {word for word in ["by", *map(str.lower, NAME.findall(f"a {text}"))] if word not in ("the", "a", "an")}
    ours, theirs = (list(dict.fromkeys(word for word in words(each) if word in names)) for each in (text, passage))
    is_swapped = (
        figures < 2 and len(set(theirs) - {"by"}) > 1 and [word for word in ours if word in (*theirs, "by")] != theirs
    )
    is_softer, is_soft = ((each.hedged or each.planned or each.doubted) for each in (said.stance, clause.stance))
    return not (is_replaced or is_swapped or is_softer > is_soft) and said.stance.negated == clause.stance.negated


@lru_cache(maxsize=4096)
def _marks(text: str) -> frozenset[str]:
    """Content words, and the numbers and letters that tell things apart, as in "Ward 5" and "Pump B"."""
    return keys_of(text) | {f"#{letter or number}" for letter, number in _TAG.findall(text)}


@lru_cache(maxsize=64)
def _cells_of(text: str) -> list[Cell]:
    return list(_cells(text))


def _cells(text: str) -> Iterator[Cell]:
    header: list[str] = []
    heading: frozenset[str] = frozenset()
    for passage in passages(text):
        row = _CELL_WALL.split(passage.strip("| "))
        if len(fields := list(_FIELD.finditer(passage))) > 1:
            names = _marks(" ".join(field[2] for field in fields if not field[2].strip('"')[:1].isdigit()))
            rest = keys_of(_FIELD.sub(" ", passage))
            yield from (Cell(passage, field[0], _marks(field[0]) | names | rest) for field in fields)
        elif len(row) > 1 and len(row) == len(header):
            names = _marks(" ".join(cell for cell in row if not cell[:1].isdigit())) | {f"#{row[0]}"}
            yield from (
                Cell(passage, f"{title}: {cell}", keys_of(title) | names)
                for title, cell in zip(header, row, strict=True)
            )
        elif passage.strip("-+=|: "):
            header = row if len(row) > 1 and not any(cell[:1].isdigit() for cell in row) else header
            heading = _marks(passage) if passage.startswith("#") or passage.endswith(":") else heading
            phrases = _PHRASE_BREAK.split(passage)
            shared = heading.union(*(_marks(phrase) for phrase in phrases if phrases[1:] and not figures_in(phrase)))
            yield from (Cell(passage, phrase, _marks(phrase) | shared) for phrase in phrases)


def _has_names(statement: Statement, source: Source, request: str = "") -> bool:
    return all(source.mentions(name) or name in request for name in statement.names)


def _is_sibling(cell: Cell, other: Cell) -> bool:
    return cell.passage != other.passage and abs(len(cell.passage.split()) - len(other.passage.split())) <= 1
