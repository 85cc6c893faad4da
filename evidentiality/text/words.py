"""How alike two pieces of prose are, by their content words."""
# ruff: noqa: SIM905

import re
import unicodedata
from collections.abc import Set
from functools import lru_cache

STOP_WORDS = frozenset(
    """a about above after again against all almost along already also although am among an and another any anything
    approx approximately are around as at be because been before being below between both but by can cannot could
    currently did do does doing done during each either else even ever every for from further had has have having he
    her here hers herself him himself his how however i if in indeed into is it its itself just least less let may me
    might more most much must my myself nearly neither never no none nor not now of off on once one only onto or other
    our ours ourselves out over own per please quite rather really roughly same shall she should since so some still
    such than that the their theirs them themselves then there therefore these they this those though through thus to
    too toward towards under until up upon us very via was we were what when where whether which while who whom whose
    why will with within without would yet you your yours""".split()
)

# Scripts written without spaces are compared by overlapping pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)(?:['’](t|s|d|m|re|ve|ll)\b)?")
_ACCENT = re.compile("[\u0300-\u036f\u064b-\u0652\u200b-\u200d\u00ad]")
_NEGATED_VERBS = {"won": "will", "can": "can", "shan": "shall", "ain": "is"}
_IRREGULAR = {
    form: forms.split()[0]
    for forms in """begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell
    fallen, find found, fly flew flown, freeze froze frozen, get got gotten, give gave given, go went gone goes, grow
    grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, lend lent, lose lost
    loss losses, make made, man men, meet met, pay paid, person people, rise rose risen, run ran, say said, see saw
    seen, sell sold, send sent, show shown, speak spoke spoken, spend spent, stand stood, steal stole stolen, take took
    taken, teach taught, tell told, think thought, win won, withdraw withdrew withdrawn, woman women, write wrote
    written, weigh weight weights, die dead death deaths died, fail failure failures, expire expiry,
    succeed success successful successfully, decide decision decisions, use used using uses usage""".split(",")
    for form in forms.split()
}
_ENDINGS = "ization isation ation ating ated ment ness ing ate ion ied ed ly al".split()


def words(text: str) -> list[str]:
    """Return the words of `text` in order, in lower case and without accents. "Isn't" gives "is", "not"."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for run, word, contraction in _WORD.findall(text.casefold()):
        if run:
            found += [run[index : index + 2] for index in range(max(1, len(run) - 1))]
        elif contraction == "t":
            found += [_NEGATED_VERBS.get(word, word.removesuffix("n")), "not"]
        else:
            found.append(word)
    return found


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Return a form shared by a word's inflections: "donations" and "donated" give the same stem."""
    word = word.casefold()
    word = _IRREGULAR.get(word, word)
    if len(word) <= 3 or not word.isalpha():
        return word
    if not word.isascii():
        return word[: max(4, min(6, len(word) - 2))]  # With no grammar for the language, drop the likely ending.
    if word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in _ENDINGS:
        shortest = 3 if ending in ("ing", "ed", "ied", "ation", "ated", "ating", "ate") else 4
        if word.endswith(ending) and len(word) - len(ending) >= shortest and not word.endswith(("eed", "pply")):
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and word[-1] in "ey":
        word = word[:-1]
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word.replace("our", "or").replace("iz", "is") if len(word) > 5 else word


def content_words(text: str) -> frozenset[str]:
    """Return the stems of the words that carry meaning. Bare numbers are left to `figures`."""
    return frozenset(
        stem(word)
        for word in words(text)
        if word not in STOP_WORDS and not word.isdigit() and (len(word) > 1 or not word.isascii())
    )


def coverage(part: Set[str], whole: Set[str]) -> float:
    """Return the share of `part` that is in `whole`, or 0 if `part` is empty."""
    return len(part & whole) / len(part) if part else 0.0


def overlap(first: Set[str], second: Set[str]) -> float:
    """Return Dice's coefficient: 1 for the same words and 0 for none in common."""
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0
