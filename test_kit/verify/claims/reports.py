"""Finding the claims in a report: one with tags, one with labels, or an ordinary one with citations."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from markdown_it import MarkdownIt

import evidentiality
from test_kit.errors import InputError
from test_kit.files import read_text
from test_kit.verify.claims.citations import Citation, CitedClaim, only_cites, read_statement, sentences_of
from test_kit.verify.claims.table import TABLE_SUFFIXES, TAGS, ClaimRow, checked, read_table

MAX_DOCUMENT_CHARACTERS = 1_000_000

_TAG = re.compile(r"(?<![`\w])[*_]{0,2}\\?\[(?P<tag>[FOIUQfouq])(?P<number>\d{0,5})\\?\](?!\(\S+\)|`)[*_]{0,2}")
_AFTER_TAG = re.compile(r"(?:[\s.,;]|\[[^\[\]]*\](?:\([^()]*\))?|\((?:[^()]|\([^()]*\))*\)|https?://\S+)*+")
_DEFINITION = re.compile(
    r" {0,3}(?:[-*] )?\[\^?(?P<key>(?![FOIUQfouq]\d*\])[^\[\]]{1,40})\](?P<colon>:?)\s+(?P<rest>.+)"
)
_NUMBERED = re.compile(r" {0,3}(?P<key>\d{1,4})[.)](?P<colon>)\s+(?P<rest>.+)")
_REFERENCE_LIST = re.compile(r"[\W\d]*(?:references|sources|citations|bibliography|notes)\W*", re.IGNORECASE)
_BACKGROUND = re.compile(r"[\W\d]*(?:background|context|method(?:s|ology)?)\b", re.IGNORECASE)
_TAG_NAME = re.compile(rf"\W*(?:{'|'.join(TAGS)})s?\W*(?:and|or)?", re.IGNORECASE)
_EXPLAINS_A_TAG = re.compile(rf"= |{_TAG_NAME.pattern}(?:(?<=[:=(—–] )|(?<=\()|(?<=- )|\Z)", re.IGNORECASE)
_CONTINUES = re.compile(r"[*_]*(?:source|quote|url|evidence)[*_]*:", re.IGNORECASE)
_CITED_IDS = re.compile(r"\s*\((?i:from|based on|cites?|see|per)?:?(?:\s|,|and|\[?[FO]\d+\]?)++\)|\s*\[[FO]\d+\]")


@dataclass
class _Passage:
    """A paragraph, a list item or a table's row."""

    text: str
    line: int
    part: int = 0  # which list, table or paragraph of the report it is in
    heading: str = ""
    background: bool = False


@dataclass
class _Stated:
    tag: str
    statement: CitedClaim
    passage: _Passage
    number: str = ""  # as its author wrote it
    cites: list[str] = field(default_factory=list)


def read_claims(path: Path, *, untagged: bool = True) -> list[ClaimRow]:
    """The claims of a table or a report. With `untagged`, one with no tags or labels is read by its citations."""
    text = read_text(path)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_table(text, path)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(f"{path}: longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. Split it.")
    body, references = _without_references(text)
    passages = _passages(body)
    found = _without_legend(list(_tagged(passages, references))) or _labelled(text, path)
    if untagged and not found:
        found = list(_cited(passages, references))
    return checked(((f"{path}, line {line}", record) for line, record in _records(found)), path)


def _without_references(text: str) -> tuple[str, dict[str, Citation]]:
    """Blank out footnotes, link definitions and the entries of a reference list, and return them by key."""
    lines = text.split("\n")
    references: dict[str, Citation] = {}
    in_list = False
    for index, line in enumerate(lines):
        in_list = bool(_REFERENCE_LIST.fullmatch(line[:80])) or (in_list and not line.lstrip().startswith("#"))
        entry = _DEFINITION.fullmatch(line) or (_NUMBERED.fullmatch(line) if in_list else None)
        if not entry or _TAG.search(line) or not (in_list or entry["colon"] or entry["key"].isdigit()):
            continue
        rest, lines[index] = entry["rest"], ""
        while (index := index + 1) < len(lines) and re.match(r"\s{2,}\S|>", lines[index]):
            more, lines[index] = lines[index].strip(), ""
            rest += _as_quote(more.lstrip("> ")) if more.startswith(">") else f" {more}"
        references[entry["key"].lower()] = read_statement(rest, {}).citations[0]
    return "\n".join(lines), references


def _as_quote(words: str) -> str:
    """A block quote as it would be written in line, with any source that is named at its end."""
    quote, _, source = words.rpartition(" — ")
    if not (quote and only_cites(source)):
        quote, source = words, ""
    return f" quote: {words}" if words.startswith(('"', "“")) else f" quote: “{quote}” {source}"


def _passages(text: str) -> list[_Passage]:
    """Each is joined by the block quote or `Source:` item under it."""
    passages: list[_Passage] = []
    background_level, part, heading = 0, 0, ""
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline").parse(text)
    for index, token in enumerate(tokens):
        part += token.level == 0
        if token.type != "inline":
            continue
        opener, outer = tokens[index - 1], tokens[index - 2].type
        words = " ".join(token.content.split())
        if opener.type == "heading_open":
            level, heading = int(opener.tag[1]), words
            if not background_level or level <= background_level:
                background_level = level if _BACKGROUND.match(words) else 0
        untagged = passages and not _TAG.search(words)
        if opener.type == "td_open" and outer != "tr_open":
            passages[-1].text += f" | {words}"
        elif untagged and outer == "blockquote_open":
            passages[-1].text += _as_quote(words)
        elif untagged and _CONTINUES.match(words):
            passages[-1].text += f" {words}"
        else:
            passages.append(_Passage(words, (token.map or [0])[0] + 1, part, heading, bool(background_level)))
    return passages


def _tagged(passages: list[_Passage], references: dict[str, Citation]) -> Iterator[_Stated]:
    """Tags lead their statements, unless the passage ends with one."""
    for passage, marks in zip(passages, _statement_marks(passages), strict=True):
        text, start = passage.text, 0
        follows_words = marks and re.search(r"\w", text[: marks[0].start()])
        trailing = follows_words and only_cites(_CITED_IDS.sub("", text[marks[-1].end() :]))
        for mark, limit in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
            tail = _AFTER_TAG.match(text, mark.end(), limit)
            end = tail.end() if trailing and tail and mark is not marks[-1] else limit
            words, start = (text[start : mark.start()] if trailing else "") + text[mark.end() : end], end
            cites = re.findall(r"\b[FO]\d+\b", words) if mark["tag"] == "I" else []
            statement = read_statement(_CITED_IDS.sub("", words) if cites else words, references)
            yield _Stated(mark["tag"].upper(), statement, passage, mark["number"], cites)


def _statement_marks(passages: list[_Passage]) -> Iterator[list[re.Match[str]]]:
    """Each passage's tags, without those that only mention a statement made elsewhere, earlier or later."""
    every = [list(_TAG.finditer(passage.text)) for passage in passages]
    ranked = sorted((mark for marks in every for mark in marks), key=_likeness_to_a_mention)
    unnumbered = Counter(mark["tag"].upper() for mark in ranked if not mark["number"])
    best = {mark["tag"] + mark["number"]: mark for mark in reversed(ranked)}
    for marks in every:
        kept: list[re.Match[str]] = []
        for mark in marks:
            rank = _likeness_to_a_mention(mark) if mark["number"] else 0
            made_elsewhere = rank and (
                best[mark["tag"] + mark["number"]] is not mark or int(mark["number"]) <= unnumbered[mark["tag"].upper()]
            )
            if not made_elsewhere and not (rank > 2 and kept and kept[-1]["tag"] == "I"):
                kept.append(mark)
        yield kept


def _likeness_to_a_mention(mark: re.Match[str]) -> int:
    """0 for a tag that heads a passage, up to 7 for one inside a sentence that runs on after it."""
    before, after = mark.string[max(0, mark.start() - 2) : mark.start()], mark.string[mark.end() : mark.end() + 2]
    place = 0 if not before else 2 if before in (". ", "? ", "! ", "| ") else 4
    return place if re.match(r":|\. | [^a-z]|\.?\Z", after) else place + 3


def _without_legend(found: list[_Stated]) -> list[_Stated]:
    """Leave out the table, list or sentences that say what the tags mean, each tag once and with no source."""
    firsts = {row.tag: row for row in reversed(found) if not row.number and not row.statement.has_citation}
    legend = [row for row in firsts.values() if _EXPLAINS_A_TAG.match(row.statement.claim)]
    legend = legend if len(legend) > 1 and any(row.tag == "F" for row in legend) else []
    for _, group in groupby(found, key=lambda row: row.passage.part):
        rows = list(group)
        is_titled = re.search(r"\b(?:legend|tags|key$)", rows[0].passage.heading, re.IGNORECASE)
        opens = rows[0] is found[0] and len(rows) < len(found) and (len(rows) > 3 or "|" in rows[0].passage.text)
        if len(rows) > 1 and (is_titled or opens) and all(firsts.get(row.tag) is row for row in rows):
            legend += rows
    claims = (row for row in found if len(row.statement.claim) > 1 and not _TAG_NAME.fullmatch(row.statement.claim))
    return [row for row in claims if not any(row is entry for entry in legend)]


def _cited(passages: list[_Passage], references: dict[str, Citation]) -> Iterator[_Stated]:
    """Each sentence that has a citation is a fact. An entry in a list of links is not."""
    for passage in passages:
        for sentence in () if _REFERENCE_LIST.fullmatch(passage.heading) else sentences_of(passage.text):
            statement = read_statement(sentence, references)
            is_cited = any(cited.url for cited in statement.citations) or (references and statement.has_citation)
            if is_cited and statement.claim and (statement.citations[0].quote or not only_cites(sentence)):
                yield _Stated("F", statement, passage)


def _labelled(text: str, path: Path) -> list[_Stated]:
    document = evidentiality.parse(text)
    # A checked span with no source stays in, as a dead fact. Any other fault could hide or mislabel a claim.
    if faults := [problem for problem in document.problems if problem.code not in ("no_source", "empty")]:
        raise InputError(f"{path}, {faults[0]}")
    found: list[_Stated] = []
    guesses: list[tuple[int, _Stated]] = []  # the open ones, each after its end
    facts = 0
    for span in (span for span in document.spans if span.text):
        tag = "U" if span.label == "u" and span.unconfirmed else {"m": "F", "g": "I"}.get(span.label, "O")
        citations = read_statement(f". {span.note}", {}).citations
        if len(citations) == 1:
            url = citations[0].url or (span.source if tag == "F" else "")
            citations = [Citation(url, span.quotes[0] if span.quotes else citations[0].quote)]
        row = _Stated(tag, CitedClaim(span.text, citations), _Passage("", text.count("\n", 0, span.start) + 1))
        guesses = [(end, guess) for end, guess in guesses if end > span.start]
        if tag == "F":
            facts += 1
            for _, guess in guesses:
                guess.cites.append(f"F{facts}")
        elif tag == "I":
            row.cites = re.findall(r"\bF\d+\b", span.note)
            guesses.append((span.end, row))
        found.append(row)
    return found


def _records(found: list[_Stated]) -> Iterator[tuple[int, dict[str, object]]]:
    """One row for each source of a statement. A statement that quotes nothing is its own quote."""
    counts: Counter[str] = Counter()
    ids = []
    facts_by_source: dict[Citation, list[str]] = {}
    for row in found:
        counts[row.tag] = int(row.number or counts[row.tag] + 1)
        ids.append(f"{row.tag}{counts[row.tag]}")
        if row.tag == "F" and row.statement.citations[0].url:
            facts_by_source.setdefault(row.statement.citations[0], []).append(ids[-1])
    for name, row in zip(ids, found, strict=True):
        claim, citations, _ = row.statement
        record: dict[str, object] = {"claim_id": name, "tag": row.tag, "claim": claim}
        if row.tag == "I":
            by_source = [fact for cited in citations for fact in facts_by_source.get(cited, [])]
            yield row.passage.line, record | {"cites": list(dict.fromkeys(row.cites + by_source))}
            continue
        record["answers_objective"] = not row.passage.background if row.tag == "F" else None
        for number, (url, quote) in enumerate(citations, start=1):
            record["claim_id"] = name if number == 1 else f"{name}.{number}"
            yield row.passage.line, record | {"url": url, "quote": quote or (claim.rstrip(".") if url else "")}
