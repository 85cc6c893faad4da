"""Cut a sentence into clauses of content words and figures, noting what each negation covers."""
# ruff: noqa: SIM905

import re
from dataclasses import dataclass, field
from functools import lru_cache

from evidentiality.reading.likeness import STOP_WORDS, words
from evidentiality.reading.quantities import Quantity, without_quantities
from evidentiality.reading.thesaurus import term

_PUNCTUATION = r"\0-/:-@\[-`{-~，；、。：—–“”‘’（）"
# A figure (blanked to NULs), a word or code, or a mark between clauses.
_PIECE = re.compile(
    rf"\0+|[^\W_](?:[^\s{_PUNCTUATION}]|['’](?=[a-z])|(?<=[A-Z])-(?=\d)|\.(?=\d))*|[:,;|，；、—]| [-–] "
)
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
    ("due", "to"): "cause",
    ("turn", "out"): "attend",
    ("sign", "up"): "signup",
}
_PHRASE_TERMS = {(term(first), second): meaning for (first, second), meaning in _PHRASES.items()}
_IDIOMS = {
    ("on", "time"): "punctual",
    ("on", "schedule"): "punctual",
    ("on", "leave"): "holiday",
    ("of", "leave"): "holiday",
}
_JOINERS = frozenset("and but while whereas although though however versus vs compared against which".split())
_NEGATIONS = frozenset(
    """not no never none nothing nobody neither nor without cannot non false null lacks lack lacked absent nicht kein
    keine keinen pas aucun aucune não nunca ningún ninguna не нет لا لم ليس नहीं""".split()
)
_NEGATES_BEFORE = {"free": (" of", " from")} | dict.fromkeys(("fail", "failed", "fails", "unable"), (" to ",))
_NEEDS_CONTEXT = _JOINERS.union(_NEGATIONS, _NEGATES_BEFORE, (word for _, word in (*_PHRASES, *_IDIOMS)), ("so",))
_UNSPACED_NEGATION = re.compile("[不没沒未无無]|ない|ません|なかった|않|없")
_UNSPACED_GLUE = re.compile("大约|大概|可以|[的了是为在有]|です|ます|[はがをの]")
_BEFORE_A_STATE = frozenset(("is", "are", "was", "were", "been", "be", "now", "still", "currently", ":"))
_UNDONE = re.compile(
    r"un(?!der|i|less|til|subscrib|load|veil|pack|cover)"
    r"([a-z]{3,}(?:ed|able|id|ful|en|wn|ive)|paid|safe|healthy|sold|sent|fit|true)|non([a-z]{5,})"
)
_LABELS = frozenset(
    """no number id order invoice ticket case room ward bay berth gate line route flight platform floor unit section
    clause page row run batch lot build version step phase site zone block building node port pr issue job
    year week grade level track tank lane plot pier""".split()
)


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

    @property
    def is_moment(self) -> bool:
        return self.kind in ("date", "time", "weekday")

    @property
    def is_article(self) -> bool:
        """Whether this is "one", which as often means "a" as it gives a figure."""
        return self.word in ("one", "One")


@dataclass(slots=True)
class Clause:
    """A stretch of a sentence that says one thing."""

    tokens: list[Token] = field(default_factory=list)
    negations: int = 0
    keys: frozenset[str] = frozenset()
    terms: frozenset[str] = frozenset()
    """The keys that carry the meaning: no figures and no light words."""
    glue: frozenset[str] = frozenset()
    figures: tuple[Token, ...] = ()
    asserted: tuple[Token, ...] = ()
    """Its measures, or with none, its dates. The other figures only say which or when."""
    earlier: frozenset[str] = frozenset()
    """The keys of the clauses before it, from which it may take its subject."""
    start: int = 0
    end: int = 0


def split_clauses(text: str, figures: list[Quantity]) -> list[Clause]:
    """Return the clauses of `text`, whose `figures` are already found, with their tokens and places filled in."""
    return _Reader(text, figures).read()


class _Reader:
    def __init__(self, text: str, figures: list[Quantity]) -> None:
        self.masked = without_quantities(text, figures, fill="\0")
        self.clauses = [Clause(end=len(text))]
        self._figure_at = {figure.start: figure for figure in figures}
        self._glue: list[str] = []
        self._is_negated = False
        self._position = 0

    def read(self) -> list[Clause]:
        for piece in _PIECE.finditer(self.masked):
            written, (start, end) = piece[0], piece.span()
            if written[0] == "\0":
                while start < end and (figure := self._figure_at.get(start)):
                    self._figure(figure)
                    start = figure.end
            elif (key := _plain_key(written)) is None:
                self._read_in_context(written, start, self.masked[end : end + 20])
            elif key:
                is_name = self._position > 0 and written[0].isupper()
                self._add(Token(key, written, tuple(self._glue), self._is_negated, is_name))
            else:
                self._glue.append(written.lower())
            self._position = end
        return self.clauses

    def _read_in_context(self, written: str, start: int, after: str) -> None:
        lower = written.lower()
        if written == ":":
            self._glue.append(written)
        elif lower in _JOINERS or (lower == "so" and not after.startswith(" far")) or not written[0].isalnum():
            self._start_clause(written, start)
        elif lower in ("up", "down") and _CHANGE.match(after):
            self._add(Token("rise" if lower == "up" else "fall", written, tuple(self._glue), self._is_negated))
        else:
            if not written.isascii() and _UNSPACED_NEGATION.search(written):
                self._negate()
                written = _UNSPACED_NEGATION.sub("", written)
            for word in _words(written):
                self._word(word, written, after)

    def _start_clause(self, mark: str, start: int) -> None:
        # A negation runs on through a list: "no fever, cough or rash".
        self._is_negated &= mark == "," and " or " in self.masked[start : start + 60]
        self.clauses[-1].end = start
        self.clauses.append(Clause(negations=int(self._is_negated), start=start, end=len(self.masked)))
        self._glue = []

    def _figure(self, figure: Quantity) -> None:
        clause = self.clauses[-1]
        if figure.bound and "no" in self._glue[-3:]:  # "no more than 5"
            self._is_negated, clause.negations = False, clause.negations - 1
        token = Token(_figure_key(figure), figure.text, tuple(self._glue), self._is_negated, figure=figure)
        number = figure.alternatives[0] if figure.date and figure.text.isdigit() else figure
        if not self._glue and _is_label(number, clause, self.masked[self._position : figure.start]):
            token.figure, token.is_label = number, True  # The 1999 of "order 1999" is no year.
        self._add(token)

    def _word(self, word: str, written: str, after: str) -> None:
        clause = self.clauses[-1]
        if _is_negation(word, self._glue, after):
            self._negate()
            self._glue.append(word if word in _NEGATIONS else "not")
        elif clause.tokens and not self._glue and (meaning := _PHRASE_TERMS.get((clause.tokens[-1].key, word))):
            clause.tokens[-1].key = meaning
        elif _is_glue(word, written, is_first=not self._position):
            self._glue.append(word)
        else:
            undone = _UNDONE.fullmatch(word)  # "Unpaid" is "not paid".
            clause.negations += bool(undone)
            idiom = self._glue and _IDIOMS.get((self._glue[-1], word))
            key = term(idiom or (undone[1] or undone[2] if undone else word))
            is_name = (written[0].isupper() and self._position > 0) or (word.isascii() and not word.isalpha())
            self._add(Token(key, written, tuple(self._glue), self._is_negated != bool(undone), is_name))

    def _negate(self) -> None:
        self._is_negated = True
        self.clauses[-1].negations += 1

    def _add(self, token: Token) -> None:
        self.clauses[-1].tokens.append(token)
        self._glue = []


@lru_cache(maxsize=50_000)
def _plain_key(written: str) -> str | None:
    """A word's term, or "" for a small word. None if its neighbours may change what it means, as they seldom do."""
    word = written.lower()
    if len(word) < 2 or not (word.isascii() and word.isalpha()) or word in _NEEDS_CONTEXT or _UNDONE.fullmatch(word):
        return None
    return "" if word in STOP_WORDS else term(word)


def _figure_key(figure: Quantity) -> str:
    """Return a key that equal figures share. A date's key leaves out the year, which writers often do."""
    if figure.date:
        year, month, day = figure.date
        return f"#date {month} {day}" if month or day else f"#count {year}"
    return f"#{figure.dimension} {figure.value!s}"


def _words(written: str) -> list[str]:
    if written.isascii() and written.isalpha():
        return [written.lower()]
    if written and written.isascii() and "'" not in written:
        code = written.removesuffix("s") if written[0].isupper() else written  # INV-204, v2.1, or several K200s
        return [code.lower().replace("-", "").removeprefix("v")]
    return words(_UNSPACED_GLUE.sub(" ", written))


def _is_negation(word: str, glue: list[str], after: str) -> bool:
    if word in _NEGATES_BEFORE:
        return after.startswith(_NEGATES_BEFORE[word])
    if word == "out":  # "is out of service"
        return after.startswith(" of") and not _BEFORE_A_STATE.isdisjoint(glue[-1:])
    return word in _NEGATIONS and not after.startswith((" only", ". \0", ".\0"))


def _is_glue(word: str, written: str, *, is_first: bool) -> bool:
    if len(word) == 1 and word.isascii():
        return not written.isupper() or word == "i" or (word == "a" and is_first)  # The "B" of "plan B" is a name.
    return word in STOP_WORDS


def _is_label(figure: Quantity, clause: Clause, gap: str) -> bool:
    if figure.dimension != "count" or not figure.text.isdigit() or not clause.tokens:
        return False
    before = clause.tokens[-1]
    if gap.endswith("#"):
        return True
    if gap != " " or before.figure:
        return False
    if before.word.lower() in _LABELS:
        return True
    if figure.noun.endswith("ed") or figure.noun in ("held", "holds"):  # "Freezer 4 failed"
        return before.is_name or (before.word.istitle() and not before.word.endswith(("ed", "s")))
    return not figure.noun and before.is_name and before.word[0].isupper()
