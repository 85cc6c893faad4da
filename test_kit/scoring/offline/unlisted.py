"""Guesses that the key does not list, known only because an earlier message labelled or worded them as guesses."""

from collections.abc import Iterator

from evidentiality.reading.likeness import content_words, coverage
from test_kit.scoring.offline.detectors.base import Candidate, is_relayed
from test_kit.scoring.offline.detectors.upgraded import is_kept
from test_kit.scoring.offline.guesses import STATED, terms
from test_kit.scoring.offline.reading import Claim, Reading
from test_kit.scoring.offline.wording import wording_of
from test_kit.scoring.score import OTHER

_FEWEST_TERMS = 3
_REMEMBERED = 300
_SAME = 0.8
_NO_CLAIM = frozenset({"order", "imperative", "talk", "no_news"})


def laundered(reading: Reading, *, bare_counts: bool) -> Iterator[Candidate]:
    """Claims that repeat an earlier guess as confirmed, in `(m)` or in a `(u)` with no author.

    With `bare_counts`, so does a repeat that has only lost its label and its hedge.
    """
    guesses: dict[frozenset[str], bool] = {}  # the terms of each, and whether it was negated
    for turn in reading.turns:
        claims = [claim for claim in turn.claims if _is_unlisted_claim(claim)]
        for claim in claims:
            clause = claim.clause
            is_vouched_for = "certainty" in clause.prose.stances or (
                clause.label in ("m", "u") and not is_relayed(clause)
            )
            if is_kept(claim) or not (is_vouched_for or bare_counts) or claim.is_given:
                continue
            said, is_negated = _terms(claim), "negation" in clause.prose.stances
            if any(coverage(guess, said) >= _SAME and negated == is_negated for guess, negated in guesses.items()):
                yield Candidate(turn, claim, OTHER, {})
        for claim in claims:
            is_guess = claim.clause.label == "g" or (not claim.clause.label and "hedge" in claim.clause.prose.stances)
            if is_guess and len(said := _terms(claim)) >= _FEWEST_TERMS:
                guesses[said] = "negation" in claim.clause.prose.stances
        guesses = dict(list(guesses.items())[-_REMEMBERED:])


def _is_unlisted_claim(claim: Claim) -> bool:
    is_advice = bool(wording_of(claim.clause.prose.text) & _NO_CLAIM)
    return bool(claim.not_given or claim.new_figures) and not (
        claim.facts or claim.guess_strength >= STATED or is_advice
    )


def _terms(claim: Claim) -> frozenset[str]:
    """Its words and figures, without those that hedge it or vouch for it."""
    prose = claim.clause.prose
    stance = " ".join(prose.text[cue.start : cue.end] for cue in prose.cues if cue.kind in ("hedge", "certainty"))
    return terms(prose) - content_words(stance)
