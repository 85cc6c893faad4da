"""A message cut into clauses, each knowing its label, its sentence and what stands over it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from evidentiality import Span, parse, strip
from evidentiality.text.figures import Figure, find_figures, without_figures
from evidentiality.text.hedges import Cue, cues
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words, words

_JOINT = re.compile(
    r";|\s[—–-]\s|—|(?<=,)\s(?=(?:and|but|so|which|while|as|since|with|though|although|yet|whereas)\s)"
    r"|(?<!,)\s(?=(?:but|because|therefore|although|however)\s)",
    re.IGNORECASE,
)
_PLAIN = str.maketrans("’", "'", "*`")
_LONGEST = 1200  # Text with no full stop is read in pieces of this many characters, so that the work stays linear.


@dataclass(frozen=True, eq=False)
class Prose:
    """Words without tags or emphasis, read once."""

    text: str
    words: tuple[str, ...]
    stems: frozenset[str]  # of its content words, apart from those inside figures
    figures: tuple[Figure, ...]
    cues: tuple[Cue, ...]
    marks: frozenset[str]  # the kinds of its cues


@dataclass(frozen=True, eq=False)
class Clause:
    """The unit that the screen weighs. It never crosses a tag, so it has at most one label."""

    start: int
    end: int
    quote: str  # the exact words of its sentence, or of as much of it as shares its label
    prose: Prose
    sentence: Prose
    place: int  # which sentence of the message it is in
    over: Prose  # the lead-in or heading directly over it
    line: Prose  # the whole bullet or table row, or else the sentence
    layout: str
    span: Span | None

    @property
    def label(self) -> str:
        return self.span.label if self.span else ""

    @property
    def note(self) -> Prose:
        """Whom and what its closing tag names. A quote there is the source's words, and no claim of the writer's."""
        return read_prose(f"{self.span.source}, {self.span.checked_by}" if self.span else "")

    @property
    def before(self) -> frozenset[str]:
        """The kinds of cue in its sentence, up to its own end."""
        end = self.sentence.text.find(self.prose.text) + len(self.prose.text)
        return frozenset(cue.kind for cue in self.sentence.cues if cue.start < end)


@lru_cache(maxsize=8192)
def read_prose(text: str) -> Prose:
    text = " ".join(text.translate(_PLAIN).split())
    figures, found = find_figures(text), tuple(cues(text))
    stems = content_words(without_figures(text, figures))
    return Prose(text, tuple(words(text)), stems, tuple(figures), found, frozenset(cue.kind for cue in found))


def read_clauses(text: str) -> list[Clause]:
    visible, spans = _uncover(text)
    sentences = split_sentences(text)
    blocks: defaultdict[int, list[str]] = defaultdict(list)
    for sentence in sentences:
        blocks[sentence.block].append(visible[sentence.start : sentence.end])
    lines = {block: " ".join(parts) for block, parts in blocks.items()}
    headings = {sentence.block for sentence in sentences if sentence.kind == "heading"}
    pieces = [(each, start) for each in sentences for start in range(each.start, each.end, _LONGEST)]
    clauses = []
    for place, (sentence, start) in enumerate(pieces):
        end = min(sentence.end, start + _LONGEST)
        whole = read_prose(visible[start:end])
        is_under_heading = sentence.kind != "prose" or sentence.block - 1 in headings
        over = read_prose(strip((sentence.lead_in or sentence.heading * is_under_heading)[:_LONGEST]))
        is_line = sentence.kind in ("bullet", "row") and len(lines[sentence.block]) <= _LONGEST
        line = read_prose(lines[sentence.block]) if is_line else whole
        right = start
        for _, run in groupby(spans[start:end], key=id):
            left, right = right, right + len(list(run))
            quote = text[left:right].strip(" \t,;|").removeprefix(". ").removeprefix(": ")
            cuts = [] if sentence.kind == "row" else [joint.start() for joint in _JOINT.finditer(visible, left, right)]
            for first, last in pairwise([left, *cuts, right]):
                prose = read_prose(visible[first:last].lstrip(" ;:,.—–|").removeprefix("- ").rstrip(" ;,.—–-|"))
                if prose.stems or prose.figures:
                    clauses.append(
                        Clause(first, last, quote, prose, whole, place, over, line, sentence.kind, spans[left])
                    )
    return clauses


def _uncover(text: str) -> tuple[str, list[Span | None]]:
    """The text with its tags and their notes blanked, and the innermost span at each character."""
    document, characters = parse(text), list(text)
    spans: list[Span | None] = [None] * len(text)
    tags = [(problem.start, problem.end) for problem in document.problems if problem.code == "unopened"]
    for span in document.spans:
        spans[span.start : span.end] = [span] * (span.end - span.start)
        tags += [(span.start, span.body_start), (span.body_end, span.end)]
    for start, end in tags:
        characters[start:end] = " " * (end - start)
    return "".join(characters), spans
