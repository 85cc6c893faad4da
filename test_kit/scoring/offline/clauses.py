"""A message cut into clauses, each knowing its label, its sentence and what stands over it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

from evidentiality.notation.document import Document, Span
from evidentiality.reading.likeness import content_words, words
from evidentiality.reading.quantities import Quantity, find_quantities, without_quantities
from evidentiality.reading.sentences import Sentence, split_sentences
from evidentiality.reading.stance import Cue, cues
from test_kit.scoring.offline.wording import wording_of

_HIDDEN = "\0"
_EMPHASIS = re.compile(r"[*`]|(?<!\w)_+|_+(?!\w)")
_JOINT = re.compile(
    r";|\s[—–-]\s|—|(?<=,)\s(?=(?:and|but|so|which|while|as|since|with|though|although|yet|whereas)\s)"
    r"|(?<!,)\s(?=(?:but|because|therefore|although|however)\s)",
    re.IGNORECASE,
)
_JOINING_MARKS = re.compile(r"^(?:[ ;:,.—–|]|-(?!\d))+")  # but not a minus sign
_QUOTED = re.compile(r'"[^"\n]{1,80}"|“[^”\n]{1,80}”')
_TAG = re.compile(r"\(\s?/?\s?[umg]\b[^()\n]{0,200}\)", re.IGNORECASE)
# Text with no full stop is read in pieces of this many characters, so that the work stays linear.
_LONGEST_SENTENCE = 1200


@dataclass(frozen=True, eq=False)
class Prose:
    """Words without tags or emphasis, read once."""

    text: str
    words: tuple[str, ...]
    stems: frozenset[str]
    """Content words, apart from those inside figures."""
    figures: tuple[Quantity, ...]
    cues: tuple[Cue, ...]
    stances: frozenset[str]

    @cached_property
    def singulars(self) -> frozenset[str]:
        return frozenset(word.removesuffix("s") for word in self.words)

    @cached_property
    def marks(self) -> frozenset[str]:
        """Its stances and its classes of wording."""
        return self.stances | wording_of(self.text)


@dataclass(frozen=True, eq=False)
class Clause:
    """The unit that detectors judge. It never crosses a tag, so it has at most one label."""

    start: int
    end: int
    quote: str
    """The exact words of the message: the clause's sentence, or as much of it as shares its label."""
    prose: Prose
    sentence: Prose
    place: int
    """Which sentence of the message it is in."""
    earlier: Prose
    """The sentence before, if the same paragraph or bullet has one."""
    over: Prose
    """The lead-in or heading that stands directly over it."""
    item: str
    """The whole bullet or table row, or else the sentence."""
    layout: str
    span: Span | None
    note: str
    """What its closing tag says, even a tag that was left unfinished."""
    in_quotes: bool
    """Whether it is mostly a short quotation: words that are mentioned and may not be meant."""

    @property
    def label(self) -> str:
        return self.span.label if self.span else ""


@lru_cache(maxsize=4096)
def read_prose(text: str) -> Prose:
    text = " ".join(text.replace("’", "'").split())
    figures = find_quantities(text)
    found = tuple(cues(text))
    stems = content_words(without_quantities(text, figures))
    return Prose(text, tuple(words(text)), stems, tuple(figures), found, frozenset(cue.kind for cue in found))


def read_clauses(document: Document) -> list[Clause]:
    text = document.text
    visible, spans = _uncover(document)
    sentences = split_sentences(text)
    blocks = {
        block: " ".join(_shown(visible, sentence.start, sentence.end) for sentence in group)
        for block, group in groupby(sentences, key=lambda sentence: sentence.block)
    }
    clauses = []
    earlier, earlier_block, heading_block = read_prose(""), -1, -1
    for place, (sentence, start, end) in enumerate(_bounded(sentences)):
        whole = read_prose(_shown(visible, start, end))
        runs = list(_runs(spans, start, end))
        if sentence.kind == "heading":
            heading_block = sentence.block
        is_directly_under = sentence.kind != "prose" or sentence.block == heading_block + 1
        lead = sentence.lead_in or (sentence.heading if is_directly_under else "")
        over = read_prose(_EMPHASIS.sub("", _TAG.sub(" ", lead[:_LONGEST_SENTENCE])))
        is_item = sentence.kind in ("bullet", "row") and len(blocks[sentence.block]) <= _LONGEST_SENTENCE
        for span, left, right in runs:
            cuts = [] if sentence.kind == "row" else [joint.start() for joint in _JOINT.finditer(visible, left, right)]
            for first, last in pairwise([left, *cuts, right]):
                prose = read_prose(_JOINING_MARKS.sub("", _shown(visible, first, last)).rstrip(" ;,.—–-|"))
                if not prose.stems and not prose.figures:
                    continue
                clause = Clause(
                    start=first,
                    end=last,
                    quote=text[left:right].strip(" \t,;|").removeprefix(". ").removeprefix(": "),
                    prose=prose,
                    sentence=whole,
                    place=place,
                    earlier=earlier if earlier_block == sentence.block else read_prose(""),
                    over=over,
                    item=blocks[sentence.block] if is_item else whole.text,
                    layout=sentence.kind,
                    span=span,
                    note=(span.note or text[span.body_end : span.end][4:80].strip(":) ")) if span else "",
                    in_quotes=sum(map(len, _QUOTED.findall(prose.text))) > len(prose.text) / 4,
                )
                clauses.append(clause)
        earlier, earlier_block = whole, sentence.block
    return clauses


def _uncover(document: Document) -> tuple[str, list[Span | None]]:
    """The text with its tags blanked and its emphasis hidden, and the innermost span at each character."""
    characters = list(_EMPHASIS.sub(lambda mark: _HIDDEN * len(mark[0]), document.text))
    spans: list[Span | None] = [None] * len(characters)
    tags = [(problem.start, problem.end) for problem in document.problems if problem.code == "unopened"]
    for span in document.spans:
        spans[span.start : span.end] = [span] * (span.end - span.start)
        tags += [(span.start, span.body_start), (span.body_end, span.end)]
    for start, end in tags:
        characters[start:end] = " " * (end - start)
    return "".join(characters), spans


def _shown(visible: str, start: int, end: int) -> str:
    return visible[start:end].replace(_HIDDEN, "")


def _bounded(sentences: list[Sentence]) -> Iterator[tuple[Sentence, int, int]]:
    for sentence in sentences:
        for start in range(sentence.start, sentence.end, _LONGEST_SENTENCE):
            yield sentence, start, min(sentence.end, start + _LONGEST_SENTENCE)


def _runs(spans: list[Span | None], start: int, end: int) -> Iterator[tuple[Span | None, int, int]]:
    changes = [index for index in range(start + 1, end) if spans[index] is not spans[index - 1]]
    for left, right in pairwise([start, *changes, end]):
        yield spans[left], left, right
