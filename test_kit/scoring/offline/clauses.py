"""A message cut into clauses, each knowing its label and its sentence; and the part that a figure plays in one."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, groupby, pairwise

from evidentiality import Span, parse, strip
from evidentiality.text.figures import Figure, find_figures, is_rounding, same, without_figures
from evidentiality.text.hedges import Cue, cues
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import STOP_WORDS, content_words, words

_JOINT = re.compile(
    r";|\s[—–-]\s|—|(?<=,)\s(?=(?:and|but|so|which|while|as|since|with|though|although|yet|whereas)\s)"
    r"|(?<!,)\s(?=(?:but|because|therefore|although|however)\s)",
    re.IGNORECASE,
)
_PLAIN = str.maketrans("’", "'", "*`")
_LONGEST = 1200  # Text with no full stop is read in pieces of this many characters, so that the work stays linear.
CALENDAR = ("date", "time", "weekday")
_WORD_BEFORE = re.compile(r"([^\W\d_]+) #?$")
_SAYS_HOW_MANY = frozenset(words("total hit ran saw sold took got had went say sent paid lost found made gave"))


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


def figure_term(figure: Figure) -> str:
    """A figure as a word that is the same however the figure is written."""
    plain = figure.without_rate()
    return f"#{plain.dimension}:{plain.value}"


def is_copy(figure: Figure, value: Figure) -> bool:
    """Whether a figure repeats a value: exactly, rounded, converted, or with its unit left off."""
    if bool(figure.date) != bool(value.date) and not (figure.alternatives or value.alternatives):
        return False
    figure, value = figure.without_rate(), value.without_rate()
    if value.date and figure.date:
        return same(figure, value) or (figure.date[1] is None and figure.date[2] == value.date[2])
    if figure.dimension == "count" and figure.bound and value.dimension == "percent":
        return False
    if figure.dimension == "count" and value.dimension not in ("count", *CALENDAR):
        if not figure.bound:
            return figure.value == value.amount
        step = value.step * value.amount / (value.value or 1)
        value = replace(value, dimension="count", value=value.amount, step=step)
    if value.dimension == "count" and not value.noun.endswith("s") and figure.unit and figure.dimension not in CALENDAR:
        return figure.amount == value.amount  # The value's own sentence left its unit off.
    if figure.dimension != value.dimension:
        return bool(figure.alternatives or value.alternatives) and same(figure, value)
    if figure.high is not None and value.high is None:
        return figure.value == value.value
    may_be_rounded = bool(figure.bound) or (figure.step > value.step and (value.amount > 99 or bool(figure.unit)))
    return same(figure, value) or (may_be_rounded and is_rounding(figure, value))


def is_name(prose: Prose, figure: Figure) -> bool:
    """Whether a number names something ("berth 9", "release 5.2", "11B") and counts nothing."""
    if figure.dimension != "count" or not figure.text[0].isdigit() or "," in figure.text:
        return False
    if prose.text[figure.end : figure.end + 1].isalpha() or prose.text[: figure.start].endswith("-"):
        return True
    before = _word_before(prose, figure) or "the"
    is_noun = before not in STOP_WORDS and before not in _SAYS_HOW_MANY and not before.endswith(("ed", "s", "ing"))
    return is_noun and not figure.noun.endswith("s")


def _word_before(prose: Prose, figure: Figure) -> str:
    match = _WORD_BEFORE.search(prose.text, max(0, figure.start - 30), figure.start)
    return match[1].lower() if match else ""


def is_article(figure: Figure) -> bool:
    """Whether it is hardly a figure at all, as in "a year ago" or "one more thing"."""
    return figure.text.lower().partition(" ")[0].partition("-")[0] in ("a", "an", "one") and figure.amount == 1


def main_figures(prose: Prose, setting: Prose) -> list[Figure]:
    """The figures that a fact is about: its amounts and its deadlines, but not those that the setting gives anyway.

    Its other dates and its names only say when and which, unless it has nothing else.
    """
    figures = [it for it in prose.figures if not is_name(prose, it) and figure_term(it) not in terms(setting)]
    amounts = [figure for figure in figures if figure.dimension not in CALENDAR and not is_article(figure)]
    # In "the four crates weigh 2 tonnes", four only says which crates.
    measures = [f for f in amounts if f.unit or f.text[0].isdigit() or _word_before(prose, f) not in ("the", "with")]
    times = [figure for figure in figures if figure.dimension == "time"]
    days = [figure for figure in figures if figure.date and figure.date[2]]
    deadlines = [
        day for day in days if any(it.date and it.value % 10_000 < day.value % 10_000 for it in setting.figures[:1])
    ]
    return [*(measures or amounts or times or days or figures), *deadlines]


class Arithmetic:
    """What follows from a key's values in one step: sums, differences, products, ratios and percentage changes."""

    def __init__(self, values: list[Figure]) -> None:
        usable = [value.without_rate() for value in values if value.amount > 0 and value.dimension not in CALENDAR]
        self._amounts: list[float] = []
        self._percentages: list[float] = []
        for first, second in combinations(usable[:24], 2):
            low, high = sorted((float(first.amount), float(second.amount)))
            self._amounts += [high * low, high * low / 1000, high / low]
            if first.dimension == second.dimension:
                self._amounts += [high - low, high + low]
                self._percentages += [100 * low / high, 100 * (high - low) / high, 100 * (high - low) / low, high - low]
        # A second step is allowed only to figures with decimals, which seldom match by chance.
        self._second_steps = [abs(result - float(value.amount)) for result in self._amounts for value in usable[:8]]

    def gives(self, figure: Figure) -> bool:
        amount = float(figure.amount)
        if figure.dimension == "percent":
            return any(abs(amount - result) <= (0.5 if amount % 1 == 0 else 0.05) for result in self._percentages)
        if amount % 1 and any(abs(amount - result) < 0.005 for result in self._second_steps):
            return True
        slack = amount / (100 if figure.bound else 500)
        return figure.dimension not in CALENDAR and any(abs(amount - result) <= slack for result in self._amounts)


@lru_cache(maxsize=4096)
def terms(prose: Prose) -> frozenset[str]:
    """Its content words and its figures."""
    return prose.stems | {figure_term(figure) for figure in prose.figures if not is_article(figure)}
