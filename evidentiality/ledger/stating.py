"""Decides whether a source plainly says a claim that has no quote. When in doubt, the answer is no."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from evidentiality.ledger.amounts import figures_in, is_given
from evidentiality.ledger.excerpts import near, passages, ranked
from evidentiality.ledger.record import Record, Source
from evidentiality.ledger.ruling import Found, place_of
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.text import work
from evidentiality.text.figures import Figure, without_figures
from evidentiality.text.words import coverage, stem, words

_NAME = re.compile(
    r"`[^`]+`|(?<=[a-z,] )[A-Z]\w*|\b\w*(?:[A-Za-z][-_./]?\d|[a-z][_./][a-z]|[a-z][A-Z]|\d\.\d+\.\d)(?:[\w./-]*\w)?"
)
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
    best = [source for share, source in ranked(sources, statement)[:3] if share > 0.25 or statement.figures]
    if whole := next(filter(None, (_at_a_glance(statement, source, record) for source in best)), None):
        return [whole]
    clauses = [
        clause for part in _CLAUSE_BREAK.split(statement.text) if (clause := Statement(part)).keys or clause.figures
    ]
    found = []
    for clause in clauses[:20]:
        if not (place := next(filter(None, (_said_by(source, clause, statement, record) for source in best)), None)):
            return []
        found.append(place)
    return list(dict.fromkeys(found)) if len(clauses) <= 20 else []


def _at_a_glance(statement: Statement, source: Source, record: Record) -> Found | None:
    """The very sentence, a test run that passed, or an empty result."""
    text, run = statement.text, source.test_run
    start = source.evidence.find(text.rstrip(".")) if len(statement.keys) > 1 else -1
    before, after = source.evidence[max(0, start - 2) : start], source.evidence[start + len(text.rstrip(".")) :][:1]
    if start >= 0 and (not before.strip(" ") or before.strip(" ")[-1] in '.!\n"') and after in '.!\r\n"':
        return Found(source, start, start + len(text.rstrip(".")))
    if not source.is_call or not _has_names(statement, source):
        return None
    if run and run.passed and work.TESTS_PASS.search(text) and not statement.stance.negated and len(statement.keys) < 7:
        counts = (re.search(rf"\b{figure.value} pass", run.summary) for figure in statement.figures[:1])
        return place_of(run.summary, source) if all(counts) else None
    is_only_the_failure = statement.keys - work.LIGHT - keys_of(
        f"{source.asked} {source.folded[:300]} call run attempt"
    ) <= {"fail"}
    if (
        source.trouble
        and source.trouble.code == "call_failed"
        and "fail" in statement.keys
        and is_only_the_failure
        and not statement.figures
        and not run
        and not work.ABSENCE.search(text)
    ):
        return place_of(source.trouble.words, source)
    empty = _EMPTY.search(source.evidence[:2000]) if work.NONE.search(text) else None
    if empty and coverage(statement.keys - work.LIGHT, keys_of(source.asked + source.folded[:300])) > 0.3:
        return Found(source, *empty.span())
    return None


def _said_by(source: Source, clause: Statement, statement: Statement, record: Record) -> Found | None:
    # A claim with no label meets most sources by chance, so its plain counts are first looked for as digits.
    counts = [each for each in clause.figures if each.dimension == "count" and each.text.isdigit()]
    digits = {each: each.text[-3:] for each in counts if not statement.span and not each.bound}
    if any(end not in source.folded and end not in source.asked for end in digits.values()):
        return None
    text, subject = near(source, statement), source.arguments[:1000]
    for echo in record.echoes(source):
        text = re.sub(re.escape(echo), " ", text, flags=re.IGNORECASE)
    for phrase in source.phrases if "command" not in subject else ():
        subject = subject.replace(phrase, " ")  # What was asked for can supply a subject, but not a whole claim.
    request = next((each.folded[:1000] for each in record.witnesses(30) if each.is_users), "") if source.is_call else ""
    marks, given = (
        _marks(f"{clause.text} {statement.setting if len(clause.keys) < 2 else ''}") - work.LIGHT,
        keys_of(f"{subject} {source.name}"),
    )
    keys, own = clause.keys - work.LIGHT, keys_of(text)
    unknown = keys - own - given - keys_of(request)
    is_anchored = bool(clause.figures or _NAME.search(clause.text))
    if len(unknown) > len(keys) * (0.67 if is_anchored else 0.4) + (len(keys) == 1 == len(clause.figures)):
        return None
    if any(len(keys_of(echo) & unknown) > 0 for echo in record.echoes(source)):
        return None
    if not _has_names(clause, source, request) or (not clause.figures and keys.isdisjoint(own)):
        return None
    cells = sorted(_cells_of(text), key=lambda cell: -len(marks & cell.about))[:80]
    context = f"{source.arguments[:300]}\n{source.evidence[:300]}"
    # A count in words is a count of rows, which code cannot redo.
    measures = [
        each
        for each in clause.figures
        if each.dimension != "count"
        or not (each.text in subject or (source.is_call and each.text.isalpha() and each.value < 10))
    ]
    holders = [
        next(
            (
                cell
                for cell in cells
                if digits.get(each, "") in cell.text and is_given(each, cell.text, context=context)
            ),
            None,
        )
        for each in measures
    ]
    held = [cell for cell in holders if cell] or cells[:1]
    if not held or not all(holders):
        return None
    said = " ".join(dict.fromkeys(cell.passage for cell in held))
    verbs = {stem(verb) for verb in work.done_verbs(clause.text)} - work.LIGHT
    is_prose = said.endswith((".", "。")) and not _FIELD.search(said)
    if len(measures) < 2 and (verbs & keys) - own and (is_prose or not work.SUCCESS.search(said)):
        return None
    if is_prose and not _is_same_sentence(clause, said, keys - keys_of(said) - given, own, len(measures)):
        return None
    if (
        work.are_opposed(*(keys_of(each) | set(words(each)) for each in (clause.text, said)))
        or not _is_as_firm(clause, said, is_prose)
        or any(_has_rival(each, cell, marks, cells, held) for each, cell in zip(measures, held, strict=False))
    ):
        return None
    if not measures and len(text) > 1500 and coverage(keys - given, keys_of(said) | held[0].about) < 0.5:
        return None  # A long text has most words somewhere.
    stray = (keys & own) - given - keys_of(said) - held[0].about
    is_scattered = not measures and any(stray & cell.about and _is_sibling(cell, held[0]) for cell in cells)
    # "LH441 is on time" only names its subject in the source's words. What it says of it is new.
    is_scattered |= not measures and keys_of(_NAME.sub(" ", f"a {clause.text}")) - work.LIGHT == unknown != set()
    whole = place_of(held[0].passage, source)
    offset = whole.quote.find(held[0].text) if _FIELD.fullmatch(held[0].text) else -1
    return (
        None
        if is_scattered
        else Found(source, whole.start + offset, whole.start + offset + len(held[0].text))
        if offset >= 0
        else whole
    )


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
    names = (name.strip("`").lower() for name in _NAME.findall(without_figures(statement.text, statement.figures)))
    return all(
        any(name.removesuffix("()") in text for text in (source.folded, source.asked, request, "i")) for name in names
    )


def _has_rival(figure: Figure, holder: Cell, marks: frozenset[str], cells: list[Cell], held: list[Cell]) -> bool:
    """Whether the claim's words fit another figure of the same kind better, as when it is read from the wrong row."""
    kinds = {other.dimension for other, _ in figures_in(holder.text)} & {figure.dimension, "count"}
    stray = marks - holder.about - frozenset().union(*(cell.about for cell in held if cell.passage == holder.passage))
    return any(
        (kinds - {"count"} or cell.passage == holder.passage or _is_sibling(cell, holder))
        and any(other.dimension in kinds for other, _ in figures_in(cell.text))
        for cell in cells
        if cell not in held and stray & cell.about and len(marks & cell.about) >= len(marks & holder.about)
    )


def _is_sibling(cell: Cell, other: Cell) -> bool:
    return cell.passage != other.passage and abs(len(cell.passage.split()) - len(other.passage.split())) <= 1


def _is_same_sentence(clause: Statement, said: str, added: frozenset[str], own: frozenset[str], figures: int) -> bool:
    """Prose may be shortened, but no word may take another's place, and names may not change places."""
    dropped = keys_of(without_figures(said, Statement(said).figures)) - clause.keys - work.LIGHT
    if added and (added & own or dropped or len(added) > 1) and (figures < 2 or len(added) > 1):
        return False
    names = {word.lower() for word in _NAME.findall(f"a {clause.text}") if word.isalpha()} - {"the", "a", "an"}
    ours, theirs = (
        [word for word in words(text) if word in names or word in ("by", "than")] for text in (clause.text, said)
    )
    return (
        len(names & set(theirs)) < 2
        or figures > 1
        or list(dict.fromkeys(word for word in ours if word in theirs or word == "by"))
        == list(dict.fromkeys(word for word in theirs if word in ours or word == "by"))
    )


def _is_as_firm(clause: Statement, passage: str, is_prose: bool) -> bool:
    """Whether the passage says as much as the clause: no "not" or "may" dropped or added, and no "all" from one row."""
    said = Statement(passage)
    if is_prose:
        is_softer = said.stance.hedged or said.stance.planned or said.stance.doubted
        if said.stance.negated != clause.stance.negated or (
            is_softer and not (clause.stance.hedged or clause.stance.planned)
        ):
            return False
    elif bool(work.ABSENCE.search(clause.text)) != work.denies(passage, clause.keys) and not (
        clause.figures or work.NOTHING.search(passage)
    ):
        return False
    return bool(clause.figures or not work.ALL.search(clause.text) or work.ALL.search(passage))
