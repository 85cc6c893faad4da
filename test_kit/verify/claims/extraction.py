"""Making a ledger from a tagged Markdown report or a labelled document."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

import evidentiality
from test_kit.errors import InputError
from test_kit.files import read_text
from test_kit.verify.claims.citations import Citation, Statement, read_statement
from test_kit.verify.claims.ledger_file import LEDGER_SUFFIXES, TAGS, Claim, checked, read_ledger

MAX_DOCUMENT_CHARACTERS = 1_000_000

_TAG = re.compile(r"(?<![`\w])[*_]{0,2}\\?\[(?P<tag>[FOIUQfouq])(?P<number>\d{0,5})\\?\](?!\(\S+\)|`)[*_]{0,2}")
_AFTER_TAG = re.compile(r"(?:[\s.,;]|\[[^\[\]]*\](?:\([^()]*\))?|\((?:[^()]|\([^()]*\))*\)|https?://\S+)*+")
_DEFINITION = re.compile(
    r" {0,3}(?:[-*] )?\[\^?(?P<key>(?![FOIUQfouq]\d*\])[^\[\]]{1,40})\](?P<colon>:?)\s+(?P<rest>.+)"
)
_NUMBERED = re.compile(r" {0,3}(?P<key>\d{1,4})[.)](?P<colon>)\s+(?P<rest>.+)")
_HEADING = re.compile(r" {0,3}#{1,6}\s")
_REFERENCE_LIST = re.compile(r"[\W\d]*(?:references|sources|citations|bibliography|notes)\W*", re.IGNORECASE)
_BACKGROUND = re.compile(r"[\W\d]*(?:background|context|method(?:s|ology)?)\b", re.IGNORECASE)
_LEGEND = re.compile(rf"\W*(?:{'|'.join(TAGS)})s?\W*(?:and|or)?", re.IGNORECASE)
_CONTINUES = re.compile(r"[*_]*(?:source|quote|url|evidence)[*_]*:", re.IGNORECASE)
_CITED_IDS = re.compile(r"\s*\((?i:from|based on|cites?|see|per)?:?(?:\s|,|and|\[?[FO]\d+\]?)++\)|\s*\[[FO]\d+\]")


@dataclass
class _Block:
    text: str
    line: int
    background: bool


@dataclass
class _Found:
    tag: str
    statement: Statement
    line: int
    id: str = ""
    background: bool = False
    cites: list[str] = field(default_factory=list)


def read_claims(path: Path) -> list[Claim]:
    """The claims of a ledger, report or labelled document; none if it is none of these."""
    text = read_text(path)
    if path.suffix.lower() in LEDGER_SUFFIXES:
        return read_ledger(text, path)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(f"{path}: longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. Split it.")
    found = _tagged(text) or _labelled(text, path)
    return checked(((f"{path}, line {line}", record) for line, record in _records(found)), path)


def _tagged(text: str) -> list[_Found]:
    body, references = _without_references(text)
    found: list[_Found] = []
    ids: set[str] = set()
    counts: Counter[str] = Counter()
    for block in _blocks(body):
        for mark, words in _statements(block.text, ids):
            tag = mark["tag"].upper()
            cites = re.findall(r"\b[FO]\d+\b", words) if tag == "I" else []
            statement = read_statement(_CITED_IDS.sub("", words) if cites else words, references)
            if len(statement.claim) > 1 and not _LEGEND.fullmatch(statement.claim):
                counts[tag] = int(mark["number"] or counts[tag] + 1)
                found.append(_Found(tag, statement, block.line, f"{tag}{counts[tag]}", block.background, cites))
                ids.add(found[-1].id)
    return found


def _without_references(text: str) -> tuple[str, dict[str, Citation]]:
    """Blank out footnotes, link definitions and the entries of a reference list, and return them by key."""
    lines = text.split("\n")
    references: dict[str, Citation] = {}
    in_list = False
    for index, line in enumerate(lines):
        if _HEADING.match(line) or _REFERENCE_LIST.fullmatch(line[:80]):
            in_list = bool(_REFERENCE_LIST.fullmatch(line[:80]))
        entry = _DEFINITION.fullmatch(line) or (_NUMBERED.fullmatch(line) if in_list else None)
        if not entry or _TAG.search(line) or not (in_list or entry["colon"] or entry["key"].isdigit()):
            continue
        rest, lines[index] = entry["rest"], ""
        following = index + 1
        while following < len(lines) and re.match(r"\s{2,}\S|>", lines[following]):
            more, lines[following] = lines[following].strip(), ""
            rest += f' quote: "{more.strip("> “”").strip(chr(34))}"' if more.startswith(">") else f" {more}"
            following += 1
        references[entry["key"].lower()] = read_statement(rest, {}).citations[0]
    return "\n".join(lines), references


def _blocks(text: str) -> list[_Block]:
    """Paragraphs, list items and table rows, each joined by the block quote or `Source:` item under it."""
    blocks: list[_Block] = []
    background_level = 0
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(text)
    for index, token in enumerate(tokens):
        if token.type != "inline":
            continue
        opener, outer = tokens[index - 1], tokens[index - 2].type
        words = " ".join(token.content.split())
        if opener.type == "heading_open":
            level = int(opener.tag[1])
            if not background_level or level <= background_level:
                background_level = level if _BACKGROUND.match(words) else 0
        untagged = blocks and not _TAG.search(words)
        if opener.type == "td_open" and outer != "tr_open":
            blocks[-1].text += f" | {words}"
        elif untagged and outer == "blockquote_open":
            blocks[-1].text += f" quote: {words}" if words.startswith(('"', "“")) else f" quote: “{words}”"
        elif untagged and _CONTINUES.match(words):
            blocks[-1].text += f" {words}"
        else:
            blocks.append(_Block(words, (token.map or [0])[0] + 1, bool(background_level)))
    return blocks


def _statements(text: str, known_ids: set[str]) -> Iterator[tuple[re.Match[str], str]]:
    """Each tag with its words. Tags lead their statements, unless the block ends with one. `[F1]` may cite a fact."""
    marks: list[re.Match[str]] = []
    for mark in _TAG.finditer(text):
        name = mark["tag"] + mark["number"]
        in_an_inference = marks and marks[-1]["tag"] == "I" and not re.match(r":? [\w£$€]", text[mark.end() :])
        is_citation = mark["number"] and mark.start() and (name in known_ids or in_an_inference)
        if not is_citation:
            marks.append(mark)
    if not marks:
        return
    trailing = re.search(r"\w", text[: marks[0].start()]) and _ends_with(text, marks[-1])
    start = 0
    for mark, limit in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=True):
        if not trailing:
            yield mark, text[mark.end() : limit]
            continue
        tail = _AFTER_TAG.match(text, mark.end(), limit)
        end = tail.end() if tail and mark is not marks[-1] else limit
        yield mark, text[start : mark.start()] + text[mark.end() : end]
        start = end


def _ends_with(text: str, mark: re.Match[str]) -> bool:
    """Whether nothing but citations follows the tag."""
    return not re.search(r"\w", read_statement(". " + _CITED_IDS.sub("", text[mark.end() :]), {}).claim)


def _labelled(text: str, path: Path) -> list[_Found]:
    document = evidentiality.parse(text)
    # A checked span with no source stays in, as a dead fact. Any other fault could hide or mislabel a claim.
    faults = [problem for problem in document.problems if problem.code not in ("no_source", "empty")]
    if faults:
        raise InputError(f"{path}, {faults[0]}")
    found: list[_Found] = []
    guesses: list[tuple[int, _Found]] = []  # the open ones, each after its end
    counts: Counter[str] = Counter()
    for span in document.spans:
        if not span.text:
            continue
        tag = "U" if span.label == "u" and span.unconfirmed else {"m": "F", "g": "I"}.get(span.label, "O")
        citations = read_statement(f". {span.note}", {}).citations
        if tag == "F" and not citations[0].url:
            citations = [Citation(re.split(r'[,:]?\s*["“]', span.source)[0], citations[0].quote)]
        counts[tag] += 1
        line = text.count("\n", 0, span.start) + 1
        row = _Found(tag, Statement(span.text, citations), line, f"{tag}{counts[tag]}")
        guesses = [(end, guess) for end, guess in guesses if end > span.start]
        if tag == "F":
            for _, guess in guesses:
                guess.cites.append(row.id)
        elif tag == "I":
            row.cites = re.findall(r"\bF\d+\b", span.note)
            guesses.append((span.end, row))
        found.append(row)
    return found


def _records(found: list[_Found]) -> Iterator[tuple[int, dict[str, object]]]:
    """One row for each source of a statement. A statement that quotes nothing is its own quote."""
    facts_by_source: dict[Citation, list[str]] = {}
    for row in found:
        if row.tag == "F" and row.statement.citations[0].url:
            facts_by_source.setdefault(row.statement.citations[0], []).append(row.id)
    for row in found:
        record: dict[str, object] = {"claim_id": row.id, "tag": row.tag, "claim": row.statement.claim}
        if row.tag == "I":
            by_source = [name for cited in row.statement.citations for name in facts_by_source.get(cited, [])]
            yield row.line, record | {"cites": list(dict.fromkeys(row.cites + by_source))}
            continue
        if row.tag == "F":
            record["answers_objective"] = not row.background
        for number, cited in enumerate(row.statement.citations, start=1):
            quote = cited.quote or (row.statement.claim.rstrip(".") if cited.url else "")
            name = row.id if number == 1 else f"{row.id}.{number}"
            yield row.line, record | {"claim_id": name, "url": cited.url, "quote": quote}
