"""Separating Markdown prose into what it claims, the sources it names and the words it quotes."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from evidentiality.text.sentences import split_sentences
from test_kit.verify.claims.sources import without_markup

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
    r"(?P<image>!)?\[(?P<text>[^\[\]]{0,300})\]"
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
_ATTRIBUTION = re.compile(r"\W*(?:(?:according to|per|in|from|says?|said|writes|wrote|reports|notes) (?:the )?\W*)?")
_NO_WORDS = re.compile(r"\W*(?:and\W+)?")


class Citation(NamedTuple):
    url: str
    quote: str = ""


class CitedClaim(NamedTuple):
    claim: str
    citations: list[Citation]  # at least one, with an empty `url` where no source is named
    has_citation: bool = True


class _Cited(NamedTuple):
    """A source or a quote, at its place in a statement."""

    start: int
    end: int
    aside: bool  # set beside the claim, and not among its words
    citations: list[Citation]


def read_statement(text: str, references: Mapping[str, Citation]) -> CitedClaim:
    sources: list[_Cited] = []
    quotes: list[_Cited] = []
    kept, position = "", 0
    for part in _PART.finditer(text):
        kept += text[position : part.start()]
        position = part.end()
        apart = bool(_SET_APART.search(kept[-40:]) and (kept.strip() or part["bare"]))
        words, named = part[0], []
        if part["quoted"]:
            quotes.append(_Cited(*part.span(), apart, [Citation("", words[1:-1])]))
        elif part["keys"]:
            named = _look_up(part["keys"], references)
            words, apart = (part["label"], not part["label"]) if named else (words, False)
        elif part["image"] or (part["target"] or "").startswith(("#", "mailto:")):
            words, apart = "" if part["image"] else part["text"], False
        elif part["target"]:
            words, linked_quote = part["text"], re.fullmatch('["“](.+)["”]', part["text"])
            named = [Citation(part["target"].strip("<>"), linked_quote[1] if linked_quote else part["title"] or "")]
            apart = apart or bool(_LINK_WORD.fullmatch(words))
        else:
            named, apart = [Citation(part["bare"])], apart or "://" in words
        if (
            named
            and sources
            and sources[-1].aside
            and apart
            and _NO_WORDS.fullmatch(text, sources[-1].end, part.start())
        ):
            sources[-1] = _Cited(sources[-1].start, position, apart, sources[-1].citations + named)  # as in [1][2]
        elif named:
            sources.append(_Cited(*part.span(), apart, named))
        kept += "\0" if apart else words
    citations = dict.fromkeys(_paired(sources or [_Cited(0, 0, True, [Citation("")])], quotes, text))
    return CitedClaim(_tidy(kept + text[position:]), list(citations), bool(sources))


def _paired(sources: list[_Cited], quotes: list[_Cited], text: str) -> Iterator[Citation]:
    """Each source with its own quote. A link in the claim's words that has none, where others do, is only a name."""
    named = [citation for source in sources for citation in source.citations]
    for candidates in ([quote for quote in quotes if quote.aside], quotes):
        if len(candidates) == len(named) > 1:
            yield from (Citation(url, one.citations[0].quote) for (url, _), one in zip(named, candidates, strict=True))
            return
    owned: dict[int, _Cited] = {}
    for quote in sorted(quotes, key=lambda quote: (not quote.aside, 0 if quote.aside else quote.start - quote.end)):
        owned.setdefault(_owner(quote, sources, text).start, quote)
    for source in sources:
        own = owned.get(source.start)
        for url, title in source.citations:
            if own and (own.aside or not title):
                yield Citation(url, own.citations[0].quote)
            elif title or source.aside or not owned:
                yield Citation(url, title)


def _owner(quote: _Cited, sources: list[_Cited], text: str) -> _Cited:
    """The source named straight after a quote, or else the one before it."""
    place = bisect(sources, quote.start, key=lambda source: source.start)
    before, after = sources[place - 1] if place else None, sources[min(place, len(sources) - 1)]
    if not before or (after.aside and before.aside and not _NO_WORDS.fullmatch(text, before.end, quote.start)):
        return after
    return after if after.start >= quote.end and _ATTRIBUTION.fullmatch(text, quote.end, after.start) else before


def sentences_of(text: str) -> list[str]:
    """A paragraph's sentences, each with the citations and the quotes that are set after it."""

    def masked(part: re.Match[str]) -> str:
        if part["quoted"]:
            return f'"{"X" * (len(part[0]) - 3)}{part[0][-2]}"'
        is_a_subject = not part["keys"] and re.match(r" [a-z]|['’]s", text[part.end() : part.end() + 2])
        return ("X" if is_a_subject else "\0") * len(part[0])

    plain = _RESIDUE.sub(lambda residue: " " * len(residue[0]), _PART.sub(masked, text))
    later = split_sentences(plain)[1:] if "|" not in plain else []  # a table's row is one statement
    starts = [one.start for one in later if not only_cites(text[one.start : one.end])]
    return [text[start:end] for start, end in pairwise([0, *starts, len(text)])]


def only_cites(text: str) -> bool:
    return not re.search(r"\w", read_statement(f". {text}", {}).claim)


def _look_up(keys: str, references: Mapping[str, Citation]) -> list[Citation]:
    """A number or footnote that is never defined still counts as a citation, of nothing."""
    names = [key.strip().removeprefix("^").lower() for key in re.split(r"[,;]", keys)]
    if all(name in references or name.isdigit() or keys.startswith("^") for name in names):
        return [references.get(name, Citation("")) for name in names]
    bare = re.fullmatch(rf"{_LEAD}({_URL}|{_FILE})", keys)
    return [Citation(bare[1])] if bare else []


def _tidy(text: str) -> str:
    text = " ".join(without_markup(_RESIDUE.sub("", text).replace("|", " ")).split())
    text = re.sub(r"^[.,:;—– ]+(?!\d)|^- | (?=[.,;:!?](?: |$))", "", text)
    words = text.rstrip(" .,;:—–-")
    return words + ("." if "." in text[len(words) :] and not words.endswith(("!", "?")) else "")
