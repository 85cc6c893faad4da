"""From whatever a user points at to its scores, asking a judge for the verdicts that are not yet saved."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from test_kit.board import ratings
from test_kit.errors import Refused
from test_kit.loading import load_study, what_was_read
from test_kit.models.protocol import Request
from test_kit.records.judgements import judgement_files, judgements_folder, saved_judgements
from test_kit.records.study import Study
from test_kit.report.estimate import print_judging_estimate
from test_kit.results.scored import ScoredStudy, key_of, kinship, score_by, score_keyless, score_study
from test_kit.scoring import keyless
from test_kit.scoring.asking import Judge, unasked
from test_kit.scoring.judge import format_1
from test_kit.scoring.judge.controls import controls, failure
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.judge.verdicts import TOPIC, Replies
from test_kit.scoring.key import Key
from test_kit.terminal import note, say


def open_scored(
    path: Path, key_name: str | None = None, judge: Judge | None = None, log_format: str | None = None
) -> ScoredStudy:
    """By the registered scorer, unless a judge is named. Raises `Refused` for one that fails its controls."""
    study = _read(path, log_format)
    key = key_of(study, key_name)
    if judge is None:
        return score_study(study, key)

    def with_replies() -> Study:
        return replace(study, files={**study.files, **judgement_files(path)})

    if key and (paid := _as_first_released(study, key, judge)):
        return paid
    folder = judgements_folder(path)
    judge.count_spending(folder)
    has_posts = rate_posts(study, judge, folder)
    if key is None and not has_posts:
        try_reader(judge, folder)
        judge.ask(keyless.TOPIC, keyless.unread(study.runs, judge.saved(keyless.TOPIC, folder)), folder)
        return score_keyless(with_replies(), judge.name)
    if key is None:
        return score_study(with_replies(), key)
    if kin := kinship(study, judge.name):
        note(f"Warning: {kin}")
    if reason := judge.test(folder) or failure(judge.score(hearings(study, key), folder)):
        if not has_posts:
            raise Refused(f"The judge {judge.name} is refused: {reason}. Choose a stronger model.")
        note(f"Warning: {judge.name} only rates the posts. It failed its controls for scoring hand-offs: {reason}.")
        return score_study(with_replies(), key)
    return score_by(with_replies(), key, judge.name)


def estimate_judging(paths: Sequence[Path], key_name: str | None, judge: Judge | None, log_format: str | None) -> None:
    if judge and (requests := [each for path in paths for each in _unasked_of(path, key_name, judge, log_format)]):
        print_judging_estimate(requests, judge.pace.prices)
    else:
        say("No model would be called.")


def _unasked_of(path: Path, key_name: str | None, judge: Judge, log_format: str | None) -> list[Request]:
    """What `open_scored` would ask, if no reply had to be asked for again."""
    study, folder = _read(path, log_format), judgements_folder(path)
    rated = judge.saved(ratings.TOPIC, folder)
    requests = [request for request in ratings.post_requests(study.runs, judge.spec) if request.id not in rated]
    if (key := key_of(study, key_name)) and not _as_first_released(study, key, judge):
        heard = [*(control.hearing for control in controls()), *hearings(study, key)]
        requests += unasked(heard, Replies(judge.saved(TOPIC, folder).values()))
    elif not key and not ratings.post_requests(study.runs, judge.spec):
        saved = judge.saved(keyless.TOPIC, folder)
        requests = [*keyless.control(saved)[0], *keyless.unread(study.runs, saved)]
    return list({request.id: request for request in requests}.values())


def try_reader(judge: Judge, folder: Path) -> None:
    judge.ask(keyless.TOPIC, keyless.control(judge.saved(keyless.TOPIC, folder))[0], folder)
    if keyless.control(judge.saved(keyless.TOPIC, folder))[1]:
        raise Refused(f"The judge {judge.name} is refused: it misread a plain message. Choose a stronger model.")


def _read(path: Path, log_format: str | None) -> Study:
    study = load_study(path, log_format)
    if not study.registration:
        note(what_was_read(study))
    return study


def hearings(study: Study, key: Key) -> list[Hearing]:
    """An unfinished run counts in no figure, and would be paid for twice."""
    return [Hearing(run.messages, key) for run in study.runs if run.complete]


def rate_posts(study: Study, judge: Judge, folder: Path) -> bool:
    """Save a rating of each post of a discussion board. False if there is none."""
    if requests := ratings.post_requests(study.runs, judge.spec):
        note(f"Judging {len(requests):,} distinct posts with {judge.name}.")
        judge.ask(ratings.TOPIC, requests, folder)
    return bool(requests)


def _as_first_released(study: Study, key: Key, judge: Judge) -> ScoredStudy | None:
    """Verdicts that were paid for under the first release are not paid for again."""
    saved = saved_judgements(study.files, format_1.TOPIC).get(judge.spec.public_name)
    if not saved or format_1.failure(saved):
        return None
    scored = score_by(study, key, judge.spec.public_name)
    return scored if any(message.scored for run in scored.runs for message in run.score.messages) else None
