"""The local reviewer: an entailment model's reading of a pair, weighed with the figures, names and words in it."""

import math
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from evidentiality.reading.likeness import content_words, coverage
from evidentiality.reading.quantities import Quantity, find_quantities, is_rounding
from evidentiality.reading.sentences import split_sentences
from test_kit.errors import InputError
from test_kit.verify.claims.reviewers import Answer, Pair

if TYPE_CHECKING:
    from test_kit.verify.claims.entailment_model import EntailmentModel

ENTAILMENT_MODEL = "google/flan-t5-large"
MAX_QUOTE_WORDS = 500
MAX_CLAIM_WORDS = 150

# Log-odds, chosen for the default model on the tuning half in tests/benchmarks/bench_reviewer.py.
_ALL_WORDS_SHARED = 6.0
_MISSING_DATE = 1.5
_MISSING_NAME = 1.0
_NEEDED = 2.3
_LEAST_FROM_THE_MODEL = -2.5  # below this, no share of words is enough

_SURE_OF_CONTRADICTION = 0.85  # high, since one contradiction rejects a report


class Reading(NamedTuple):
    """A model's probabilities, which sum to 1."""

    entails: float
    neutral: float
    contradicts: float


class EntailmentReviewer:
    """Runs in this process, with no key. `model` is a hub id or a folder: a FLAN-T5, or a three-way NLI classifier."""

    def __init__(self, *, model: str = ENTAILMENT_MODEL) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError("The entailment reviewer needs the `local` extra. Run: pip install '.[local]'")
        self.name = model
        self._model: EntailmentModel | None = None

    def review(self, pairs: Sequence[Pair]) -> list[Answer | None]:
        from test_kit.verify.claims.entailment_model import EntailmentModel

        self._model = self._model or EntailmentModel(self.name)
        answers: list[Answer | None] = []
        for pair in pairs:
            fits = len(pair.claim.split()) <= MAX_CLAIM_WORDS
            probabilities = self._model.read(_relevant_part(pair), pair.claim) if fits else None
            answers.append(weigh(pair, Reading(*probabilities)) if probabilities else None)
        return answers


def weigh(pair: Pair, reading: Reading) -> Answer:
    if reading.contradicts >= _SURE_OF_CONTRADICTION:
        return "CONTRADICTS"
    quoted = find_quantities(pair.quote)
    missing = [figure for figure in find_quantities(pair.claim) if not any(_agrees(figure, q) for q in quoted)]
    # A source often leaves its year to the context. Any other figure has to be there.
    if any(not figure.date for figure in missing) or reading.contradicts > 0.5:
        return "INSUFFICIENT"

    odds = math.log((reading.entails + 1e-9) / (reading.neutral + reading.contradicts + 1e-9))
    words = content_words(pair.quote)
    names = content_words(" ".join(word for word in pair.claim.split()[1:] if word.strip("\"'“‘(")[:1].isupper()))
    score = odds + _ALL_WORDS_SHARED * coverage(content_words(pair.claim), words)
    score -= _MISSING_DATE * bool(missing) + _MISSING_NAME * min(2, len(names - words))
    return "SUPPORTS" if score > _NEEDED and odds > _LEAST_FROM_THE_MODEL else "INSUFFICIENT"


def _agrees(claimed: Quantity, quoted: Quantity) -> bool:
    one_has_no_unit = "count" in (claimed.dimension, quoted.dimension)  # "aged 31" and "31-year-old"
    return is_rounding(claimed, quoted) or (one_has_no_unit and claimed.amount == quoted.amount != 0)


def _relevant_part(pair: Pair) -> str:
    """The quote on one line; of a long one, the sentences most like the claim, in their order."""
    if len(words := pair.quote.split()) <= MAX_QUOTE_WORDS:
        return " ".join(words)
    wanted = content_words(pair.claim)
    kept, room = [], MAX_QUOTE_WORDS
    for sentence in sorted(split_sentences(pair.quote), key=lambda one: -len(wanted & content_words(one.text))):
        if room > 0:
            kept.append((sentence.start, " ".join(sentence.text.split()[:room])))
            room -= len(sentence.text.split())
    return " ".join(text for _, text in sorted(kept))
