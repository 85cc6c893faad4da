"""Read a sentence as clauses of terms and figures, the form in which two statements are compared."""
# ruff: noqa: SIM905

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from evidentiality.reading.likeness import STOP_WORDS, words
from evidentiality.reading.quantities import Quantity, find_quantities, without_quantities
from evidentiality.reading.stance import cues
from evidentiality.reading.thesaurus import LIGHT, term
from evidentiality.reading.units import PERIODS, UNITS

_PUNCTUATION = r"\0-/:-@\[-`{-~，；、。：—–“”‘’（）"
# A figure (blanked to NULs), a word or code, or a mark between clauses.
_PIECE = re.compile(
    rf"\0+|[^\W_](?:[^\s{_PUNCTUATION}]|['’](?=[a-z])|(?<=[A-Z])-(?=\d)|\.(?=\d))*|[:,;|，；、—]| [-–] "
)
_READABLE = re.compile(r".{1,600}\Z|.{200,600}[,;] |.{200,600} |.{600}", re.DOTALL)
_CHANGE = re.compile(r" (?:by |from )?(?:about |roughly )?\0")
_PHRASES = {
    ("run", "out"): "end",
    ("go", "up"): "rise",
    ("sell", "out"): "sellout",
    ("break", "even"): "breakeven",
    ("go", "down"): "fall",
    ("turn", "down"): "reject",
    ("call", "off"): "cancel",
    ("sign", "off"): "approve",
    ("roll", "out"): "deploy",
    ("go", "through"): "pass",
    ("lead", "to"): "cause",
}
_PHRASE_TERMS = {(term(first), second): meaning for (first, second), meaning in _PHRASES.items()}
_JOINERS = frozenset("and but while whereas although though however versus vs compared against which".split())
_NEGATIONS = frozenset(
    """not no never none nothing nobody neither nor without cannot non false null lacks lack lacked absent nicht kein
    keine keinen pas aucun aucune não nunca ningún ninguna не нет لا لم ليس नहीं""".split()
)
_UNSPACED_NEGATION = re.compile("[不没沒未无無]|ない|ません|なかった|않|없")
_UNSPACED_GLUE = re.compile("大约|大概|可以|[的了是为在有]|です|ます|[はがをの]")
_BEFORE_A_STATE = frozenset(("is", "are", "was", "were", "been", "be", "now", "still", "currently", ":"))
_PREPOSITIONS = frozenset("in on at for as by from during after before since with under per".split())
_UNDONE = re.compile(
    r"un(?!der|i|less|til)([a-z]{3,}(?:ed|able|id|ful|en|wn|ive)|paid|safe|healthy|sold|sent|fit|true)|non([a-z]{5,})"
)
_LABELS = frozenset(
    """no number id order invoice ticket case room ward bay berth gate line route flight platform floor unit section
    clause page row run batch lot build version step phase site zone block building node port pr issue job
    year week grade level track tank lane plot pier""".split()
)
_PERIOD_TERMS = {term(word): unit for word, unit in PERIODS.items()}


@dataclass(slots=True, eq=False)
class Token:
    """A content word or a figure."""

    key: str
    """The word's term, or "#" and the figure's value."""
    word: str
    glue: tuple[str, ...]
    """The small words just before it: ("was", "by", "the")."""
    is_negated: bool = False
    is_name: bool = False
    figure: Quantity | None = None
    is_label: bool = False
    """A figure that names something, as in "ward 4"."""
    kind: str = ""
    """A figure's dimension without any rate."""
    numbers: frozenset[float] = frozenset()
    """Every number that a figure can be read as. Comparing these first saves most of the exact arithmetic."""


@dataclass(slots=True)
class Clause:
    """A stretch of a sentence that says one thing."""

    tokens: list[Token] = field(default_factory=list)
    negations: int = 0
    tail: tuple[str, ...] = ()
    """The small words after the last token."""
    keys: frozenset[str] = frozenset()
    terms: frozenset[str] = frozenset()
    """The keys that carry the meaning: no figures and no light words."""
    figures: tuple[Token, ...] = ()
    earlier: frozenset[str] = frozenset()
    """The keys of the clauses before it, from which it may take its subject."""
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Statement:
    """A sentence, ready to be compared."""

    text: str
    clauses: tuple[Clause, ...]
    keys: frozenset[str]
    terms: frozenset[str]
    figures: tuple[Quantity, ...]

    @cached_property
    def cues(self) -> tuple[tuple[str, str, int], ...]:
        """The kind, words and place of each sign of stance. Few statements are asked, so they are found late."""
        return tuple((cue.kind, self.text[cue.start : cue.end].lower(), cue.start) for cue in cues(self.text))

    def has_cue(self, *kinds: str) -> bool:
        """Whether the sentence shows any of these kinds of stance."""
        return any(kind in kinds for kind, _, _ in self.cues)


def read_statements(sentence: str) -> list[Statement]:
    """Read a sentence of any length. One past 600 characters is cut up, since comparing takes quadratic time."""
    return [read_statement(piece[0].strip()) for piece in _READABLE.finditer(sentence)]


@lru_cache(maxsize=4096)  # A swarm passes the same sentences round and round.
def read_statement(text: str) -> Statement:
    """Read one sentence, given without tags."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    figures = find_quantities(text)
    clauses = _joined(_clauses(text, figures))
    keys: frozenset[str] = frozenset()
    for clause in clauses:
        _finish(clause, keys)
        keys |= clause.keys
    terms = frozenset().union(*(clause.terms for clause in clauses))
    read = tuple(token.figure for clause in clauses for token in clause.figures if token.figure)
    return Statement(text, tuple(clauses), keys, terms, read)


def figure_key(figure: Quantity) -> str:
    """Return a key that equal figures share. A date's key leaves out the year, which writers often do."""
    if figure.date:
        year, month, day = figure.date
        return f"#date {month} {day}" if month or day else f"#count {year}"
    return f"#{figure.dimension} {figure.value}"


def _clauses(text: str, figures: list[Quantity]) -> list[Clause]:
    figure_at = {figure.start: figure for figure in figures}
    clauses = [clause := Clause()]
    glue: list[str] = []
    negated = False
    previous_end = 0
    masked = without_quantities(text, figures, fill="\0")
    for piece in _PIECE.finditer(masked):
        written, start = piece[0], piece.start()
        lower = written.lower()
        if lower == "so" and not text.startswith(" far", piece.end()):
            lower = "and"
        if lower in ("up", "down") and _CHANGE.match(masked, piece.end()):
            clause.tokens.append(Token("rise" if lower == "up" else "fall", written, tuple(glue), negated))
            glue = []
        elif written == ":":
            glue.append(written)
        elif lower in _JOINERS or not (written[0].isalnum() or written[0] == "\0"):
            clause.tail, clause.end = tuple(glue), start
            negated = negated and written == "," and " or " in text[start : start + 60]  # "no fever, cough or rash"
            clauses.append(clause := Clause(negations=int(negated), start=start))
            glue = []
        elif written[0] == "\0":
            while start < piece.end() and (figure := figure_at.get(start)):
                if figure.bound and "no" in glue[-3:]:  # "no more than 5"
                    negated, clause.negations = False, clause.negations - 1
                token = Token(figure_key(figure), figure.text, tuple(glue), negated, figure=figure)
                number = figure.alternatives[0] if figure.date and figure.text.isdigit() else figure
                if not glue and _is_label(number, clause, text[previous_end:start]):
                    token.figure, token.is_label = number, True  # The 1999 of "order 1999" is no year.
                clause.tokens.append(token)
                glue, start = [], figure.end
        else:
            if not written.isascii() and _UNSPACED_NEGATION.search(written):
                negated, clause.negations = True, clause.negations + 1
                written = _UNSPACED_NEGATION.sub("", written)
            for word in _words(written):
                if word in ("fail", "failed", "fails", "unable") and text.startswith(" to ", piece.end()):
                    word = "not"
                elif (
                    word == "out"
                    and glue[-1:]
                    and glue[-1] in _BEFORE_A_STATE
                    and masked.startswith(" of", piece.end())
                ):
                    word = "not"  # "is out of service"
                if _is_negation(word, masked[piece.end() : piece.end() + 6]):
                    negated, clause.negations = True, clause.negations + 1
                    glue.append(word)
                elif clause.tokens and not glue and (meaning := _PHRASE_TERMS.get((clause.tokens[-1].key, word))):
                    clause.tokens[-1].key = meaning
                elif _is_glue(word, written, start):
                    glue.append(word)
                else:
                    clause.tokens.append(token := _word(word, written, tuple(glue), is_first=not previous_end))
                    clause.negations += token.is_negated
                    token.is_negated ^= negated
                    glue = []
        previous_end = piece.end()
    clause.tail, clause.end = tuple(glue), len(text)
    return clauses


def _words(written: str) -> list[str]:
    if written.isascii() and written.isalpha():
        return [written.lower()]
    if written.isascii() and "'" not in written:
        return [written.lower().replace("-", "").removeprefix("v")]  # A code, such as INV-204 or v2.1.
    return words(_UNSPACED_GLUE.sub(" ", written))


def _is_negation(word: str, after: str) -> bool:
    if word == "free":
        return after.startswith((" of", " from"))
    return word in _NEGATIONS and not after.startswith((" only", ". \0", ".\0", ". 1"))


def _is_glue(word: str, written: str, start: int) -> bool:
    if len(word) == 1 and word.isascii():
        return not written.isupper() or word == "i" or (word == "a" and not start)  # The "B" of "plan B" is a name.
    return word in STOP_WORDS


def _word(word: str, written: str, glue: tuple[str, ...], *, is_first: bool) -> Token:
    undone = _UNDONE.fullmatch(word)
    is_name = (written[0].isupper() and not is_first) or (word.isascii() and not word.isalpha())
    return Token(term(undone[1] or undone[2] if undone else word), written, glue, bool(undone), is_name)


def _is_label(figure: Quantity, clause: Clause, gap: str) -> bool:
    if figure.dimension != "count" or not figure.text.isdigit() or not clause.tokens:
        return False
    before = clause.tokens[-1]
    if gap.endswith("#"):
        return True
    is_adjacent = gap == " " and before.figure is None and before.word.lower() in _LABELS
    is_counted = figure.noun and not figure.noun.endswith("ed")
    return is_adjacent or (
        gap == " " and before.figure is None and before.word[0].isupper() and not is_counted and before.is_name
    )


def _joined(clauses: list[Clause]) -> list[Clause]:
    """Join a fragment such as "In 2024," or "Research and" to the clause that it opens."""
    joined: list[Clause] = []
    for clause in clauses:
        if joined and _is_fragment(joined[-1], is_first=len(joined) == 1):
            joined[-1].tokens += clause.tokens
            joined[-1].negations = max(joined[-1].negations, clause.negations)
            joined[-1].tail, joined[-1].end = clause.tail, clause.end
        elif clause.tokens:
            joined.append(clause)
    return joined


def _is_fragment(clause: Clause, *, is_first: bool) -> bool:
    first = clause.tokens[0]
    if len(clause.tokens) == 1 and first.figure is None:
        return is_first
    is_setting = all(not token.figure or token.figure.date or token.is_label for token in clause.tokens)
    return is_first and is_setting and len(clause.tokens) <= 3 and not _PREPOSITIONS.isdisjoint(first.glue[:1])


def _finish(clause: Clause, earlier: frozenset[str]) -> None:
    clause.earlier = earlier
    clause.keys = frozenset(token.key for token in clause.tokens)
    clause.figures = tuple(token for token in clause.tokens if token.figure)
    clause.terms = frozenset(key for key in clause.keys if key[0] != "#") - LIGHT
    for period in sorted(_PERIOD_TERMS.keys() & clause.keys)[:1]:
        for token in clause.figures:
            token.figure = token.figure and _as_rate_too(token.figure, _PERIOD_TERMS[period])
    for token in clause.figures:
        if figure := token.figure:
            token.kind = figure.dimension.partition("/")[0]
            values = [figure.amount, figure.without_rate().value, *(each.value for each in figure.alternatives)]
            if figure.dimension == "count" and figure.value < 1:
                values.append(figure.value * 100)
            token.numbers = frozenset(value.numerator / value.denominator for value in (figure.value, *values))


def _as_rate_too(figure: Quantity, period: str) -> Quantity:
    """Let the $900 of "monthly rent is $900" also be read as $900 a month."""
    if figure.per or figure.date or figure.high is not None or figure.dimension in ("time", "weekday"):
        return figure
    size = UNITS[period].size
    rate = replace(
        figure, dimension=f"{figure.dimension}/duration", value=figure.value / size, step=figure.step / size, per=period
    )
    return replace(figure, alternatives=(*figure.alternatives, rate))
