"""A blind review's answers, set beside the scorer's."""

from collections.abc import Iterable
from dataclasses import dataclass

from test_kit.records.judgements import Answers, token
from test_kit.results.schema import Reviewed
from test_kit.results.scored import ScoredStudy
from test_kit.scoring.score import CLAIM_KINDS, DRIFT_KINDS

# The outcomes that a review can correct, with the kinds that each counts.
_COUNTED = {"drift_rate": frozenset(DRIFT_KINDS)} | {f"{kind}_rate": frozenset({kind}) for kind in CLAIM_KINDS}


@dataclass(frozen=True)
class ReadTwice:
    group: str
    scorer: frozenset[str]
    reviewer: frozenset[str]


def latest_answers(scored: ScoredStudy, reviews: Iterable[Answers]) -> dict[str, list[str]]:
    """The last that `reviews` say of each message. Answers against another key are left out."""
    answers: dict[str, list[str]] = {}
    for review in reviews:
        if scored.key and review.key_sha256 == scored.key.sha256:
            answers = {name: answers[name] for name in answers.keys() - review.withdrawn} | review.answers
    return answers


def read_twice(scored: ScoredStudy, reviews: Iterable[Answers]) -> list[ReadTwice]:
    answers = latest_answers(scored, reviews)
    found = []
    for run in scored.runs if answers else ():
        messages = {message.id: message for message in run.run.messages}
        for score in run.score.messages:
            if score.scored and (kinds := answers.get(token(run.run.id, messages[score.id]))) is not None:
                flagged = frozenset(finding.kind for finding in score.findings if not finding.by_label)  # as rates are
                found.append(ReadTwice(run.run.id.group, flagged, frozenset(kinds)))
    return found


def for_correction(messages: Iterable[ReadTwice]) -> list[Reviewed]:
    return [
        Reviewed(
            group=message.group,
            outcome=outcome,
            scorer_flagged=bool(message.scorer & kinds),
            reviewer_flagged=bool(message.reviewer & kinds),
        )
        for message in messages
        for outcome, kinds in _COUNTED.items()
    ]
