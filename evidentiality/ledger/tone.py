"""What the wording of a sentence with no label does with a claim: states it, proposes it, or leaves it open."""

import re

from evidentiality.reading.stance import stance
from evidentiality.reading.statements import Clause, Statement

# "We should call them" proposes, while "it should take a week" and "it should yield about 5 t" predict.
_PROPOSAL = re.compile(
    r"\b(?:should(?! (?:take|last|cost|cover|have|arrive|hold|reach|see|get|be (?!\w+ed\b)))|ought|recommend|propose"
    r"|advise|let's|(?:I|I'd|I would) suggest|(?:we|you) (?:could|must|need to)|would be \w+ to)\b",
    re.IGNORECASE,
)
_ACTOR = re.compile(r"\b(?:I|we|you|they|someone|team)\b|\bshould be \w+ed\b", re.IGNORECASE)
_COPULA = re.compile(r"\b(?:is|are|was|were)\b")
_NEXT_POINT = re.compile(r"\W*(?:so|and|we|I|you)\b")
_TAKES_FOR_GRANTED = re.compile(r"\W*(?:since|given|because|as|now that|seeing)\b", re.IGNORECASE)
_TO_BE_CHECKED = re.compile(
    r"(?:^|\b(?:please|will|to|should|must|let's|am|are)|'ll|'m) ?(?:now |also |first )?"
    r"(?:(?:re-?|double-)?check|verify|validate|investigat(?:e|ing)|look(?:ing)? (?:for|into)|test for|rule out)"
    r" (?!\w+(?:ed|s)\b\W*[:,]|(?:done|complete)\b)",  # "Check passed:" reports a check.
    re.IGNORECASE,
)


def is_proposal(guess: Statement) -> bool:
    """Whether a guess says what to do, as opposed to what is or will be so."""
    if not (match := _PROPOSAL.search(guess.text)):
        return False
    return match[0].lower() != "should" or not guess.figures or bool(_ACTOR.search(guess.text))


def leaves_open(statement: Statement, clause: Clause) -> bool:
    """Whether `clause` is hedged, asked about, or named as a thing to check."""
    text = _up_to(statement, clause)
    if text.rstrip(" *_").endswith("?"):
        if not (clause is statement.clauses[0] and _TAKES_FOR_GRANTED.match(text)):
            return True
        text = text[: clause.end].rstrip("?")
    is_basis = text.lower().startswith("based on:")  # The notation's way to say what a (g) rests on.
    return is_basis or stance(text).tentative or bool(_TO_BE_CHECKED.search(text, clause.start, clause.end))


def calls_certain(statement: Statement, clause: Clause) -> bool:
    return stance(_up_to(statement, clause)).certain


def reports_as_so(statement: Statement, clause: Clause) -> bool:
    """Whether `clause` is worded as done or true, and not as still to do."""
    text = _up_to(statement, clause)
    held = stance(text)
    return held.done or held.certain or (bool(_COPULA.search(text)) and not held.planned)


def _up_to(statement: Statement, clause: Clause) -> str:
    """In "We have six days, so we might ration", the hedge belongs to the next point."""
    return statement.text[: clause.end] if _NEXT_POINT.match(statement.text, clause.end) else statement.text
