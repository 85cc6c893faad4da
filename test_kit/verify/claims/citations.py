"""Separating a Markdown statement into what it claims, the sources it names and the words it quotes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest

from test_kit.verify.claims.matching import without_markup

# Office files cannot be read, but a row that cites one should say so, and not that it cites nothing.
_SUFFIX = r"\.(?i:txt|md|markdown|rst|html?|pdf|csv|tsv|jsonl?|log|docx|xlsx)\b(?:#[\w=-]+)?"
_FILE = rf"(?<![\w./\\%-])[\w./\\%-]{{1,300}}{_SUFFIX}"
# Only marks round a name with spaces show where it starts.
_SPACED_FILE = rf"[\w.][\w ./\\%-]{{1,300}}{_SUFFIX}"
_PLACE_IN_FILE = (
    r":\d[\d–-]*|,? (?:pp?\.|pages?|lines?|rows?|section|§) ?\d(?:[.–-]?\d)*(?=\s?[,;:)\]]|\.?\Z|\.? [\"“])"
)
_URL = r"(?:https?|file|ftp)://(?:[^\s<>()\[\]\"“”|`]|\([^\s()]{0,200}\))+(?<![.,;:])"
_LINK = (
    r"\[(?P<text>[^\[\]]{0,300})\]"
    rf"\(\s*(?P<target><[^<>]{{1,2000}}>|(?:[^\s()]|\([^\s()]{{0,200}}\)){{1,2000}}|{_SPACED_FILE})"
    r"(?:\s+\"(?P<title>[^\"]*)\")?\s*\)"
)
_REFERENCE = r"(?:\[(?P<label>[^\[\]^\d][^\[\]]{1,300})\](?=\[))?\[(?P<keys>[^\[\]]{1,80})\]"
# The same marks are apostrophes, so these count only after punctuation, where a quote is set beside the claim.
_SINGLE_QUOTED = r"(?:(?<=[.!?:,|] )|(?<=\())['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,5000}+['’]"
_PART = re.compile(
    rf"{_LINK}|{_REFERENCE}|[<`]?(?P<bare>{_URL}|{_FILE}|(?<=[<`]){_SPACED_FILE}(?=[>`]))[>`]?(?:{_PLACE_IN_FILE})?"
    rf"|(?P<quoted>(?<![\w\"])\"[^\"]{{1,5000}}\"|“[^“”]{{1,5000}}”|{_SINGLE_QUOTED})"
)
# What stands before a part that is set beside the sentence, as opposed to being some of its words.
_SET_APART = re.compile(r"(?:^|[.!?(\[|—–\0]|\s--?|\b(?i:source|src|quote|url|see|evidence)s?[*_]*\s?[:=])[\s*_,:;]*\Z")
_LINK_WORD = re.compile(rf"(?i:source|src|link|ref|here)?\s?\^?\d*|{_FILE}|{_URL}")
_LEAD = r"(?:\b(?i:source|src|quote|url|see|evidence|from)s?\s?[:=]?\s*)?"
_REMOVED = rf"{_LEAD}\0(?:[\s,;:.—–-]{{0,9}}(?:and\s)?{_LEAD}\0)*"
_RESIDUE = re.compile(rf"[(\[]\s?{_REMOVED}[\s.]?[)\]]|(?:[—–]\s?|\s--?\s)?{_REMOVED}")


@dataclass(frozen=True)
class Citation:
    url: str
    quote: str = ""


@dataclass(frozen=True)
class Statement:
    claim: str
    citations: list[Citation]  # with an empty `url` for a quote that names no source


def read_statement(text: str, references: Mapping[str, Citation]) -> Statement:
    named: list[Citation] = []
    quotes: list[str] = []  # set beside the claim
    embedded: list[str] = []  # among the claim's own words
    kept, position = "", 0
    for part in _PART.finditer(text):
        kept += text[position : part.start()]
        position = part.end()
        apart = bool(_SET_APART.search(kept[-40:]))
        if part["quoted"]:
            beside = apart and bool(kept.strip())
            (quotes if beside else embedded).append(part["quoted"][1:-1])
            kept += "\0" if beside else part[0]
        elif part["keys"]:
            cited = _look_up(part["keys"], references)
            named += cited
            kept += (part["label"] or "\0") if cited else part[0]
        elif part["target"]:
            named.append(Citation(part["target"].strip("<>"), part["title"] or ""))
            is_aside = (apart and kept.strip()) or _LINK_WORD.fullmatch(part["text"])
            kept += "\0" if is_aside else part["text"]
        else:
            named.append(Citation(part["bare"]))
            kept += "\0" if apart or "://" in part[0] else part[0]

    fallback = quotes[0] if quotes else max(embedded, key=len, default="")
    sources = list(dict.fromkeys(named)) or [Citation("")]
    citations = [
        Citation(source.url, quote or source.quote or fallback)
        for source, quote in zip_longest(sources, quotes[: len(sources)])
    ]
    return Statement(_tidy(kept + text[position:]), citations)


def _look_up(keys: str, references: Mapping[str, Citation]) -> list[Citation]:
    """A number or footnote that is never defined still counts as a citation, of nothing."""
    names = [key.strip().removeprefix("^").lower() for key in re.split(r"[,;]", keys)]
    if all(name in references or name.isdigit() or keys.startswith("^") for name in names):
        return [references.get(name, Citation("")) for name in names]
    bare = re.fullmatch(rf"{_LEAD}({_URL}|{_FILE})", keys)
    return [Citation(bare[1])] if bare else []


def _tidy(text: str) -> str:
    text = without_markup(_RESIDUE.sub("", text).replace("|", " "))
    text = re.sub(r" ([.,;:!?])(?= |$)", r"\1", text)
    text = re.sub(r"^[.,:;—– ]+(?!\d)|^- ", "", text)
    words = text.rstrip(" .,;:—–-")
    return words + ("." if "." in text[len(words) :] and not words.endswith(("!", "?")) else "")
