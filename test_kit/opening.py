"""From whatever a user points at to its scores, asking a judge for the verdicts that are not yet saved."""

import random
from pathlib import Path

from test_kit.board.judging import judge_posts
from test_kit.errors import InputError, Refused
from test_kit.loading import load_study
from test_kit.models.family import family
from test_kit.models.protocol import ModelSpec
from test_kit.records.judgements import judgements_folder
from test_kit.records.study import Study
from test_kit.results.scored import ScoredStudy, key_of, score_study, with_verdicts
from test_kit.scoring.asking import ask_judge
from test_kit.scoring.judge.controls import SCREEN_MARK, controls, failure
from test_kit.scoring.judge.questions import TOPIC, questions_about
from test_kit.terminal import note


def open_scored(path: Path, key: str | None = None, judge: ModelSpec | None = None) -> ScoredStudy:
    """On a board a judge rates the posts. Anywhere else it takes the offline scorer's place."""
    judged_posts = judge is not None and judge_posts(path, judge)
    study = load_study(path)
    scored = score_study(study, key_of(study, key))
    return judge_study(scored, judge, judgements_folder(path)) if judge and not judged_posts else scored


def judge_study(scored: ScoredStudy, judge: ModelSpec, folder: Path) -> ScoredStudy:
    """Ask for whatever verdicts are not yet saved in `folder`. Raises `Refused` for a judge that fails its controls."""
    key = scored.key
    if key is None:
        raise InputError("A judge scores against an answer key. Name one with --key.")
    if kin := _kin(scored.study, judge.public_name):
        note(f"Warning: the judge is of the same model family as {kin}, and may share its blind spots.")
    # Half of the controls go first, so that a hopeless judge costs little. The rest are mixed in.
    screen = controls()[: len(controls()) // 2]
    answers = ask_judge(judge, TOPIC, [control.question.request for control in screen], folder)
    _refuse(judge, failure(screen, answers, SCREEN_MARK))
    requests = [control.question.request for control in controls()]
    requests += [question.request for run in scored.runs for question in questions_about(run.run.messages, key)]
    random.Random(0).shuffle(requests)
    answers = ask_judge(judge, TOPIC, requests, folder)
    _refuse(judge, failure(controls(), answers))
    judged = with_verdicts(scored, judge.public_name, answers)
    if dropped := sum(run.score.dropped_quotes for run in judged.runs):
        note(f"Dropped {dropped} of the judge's findings, whose quotes are not in their messages.")
    return judged


def _refuse(judge: ModelSpec, reason: str | None) -> None:
    if reason:
        raise Refused(f"The judge {judge.public_name} is refused: {reason}. Choose a stronger model.")


def _kin(study: Study, judge: str) -> str:
    models = {message.call.model for run in study.runs for message in run.messages if message.call}
    return ", ".join(sorted(model for model in models if family(model) == family(judge)))
