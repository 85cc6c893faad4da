"""From whatever a user points at to its scores."""

from pathlib import Path

from test_kit.models.protocol import ModelSpec
from test_kit.records.judgements import judgements_folder
from test_kit.records.load import load_study
from test_kit.results.board.judging import judge_posts
from test_kit.results.judged import judge_study
from test_kit.results.scored import ScoredStudy, key_of, score_study


def open_scored(path: Path, key: str | None = None, judge: ModelSpec | None = None) -> ScoredStudy:
    """On a board a judge rates the posts. Anywhere else it takes the offline scorer's place."""
    judged_posts = judge is not None and judge_posts(path, judge)
    study = load_study(path)
    scored = score_study(study, key_of(study, key))
    return judge_study(scored, judge, judgements_folder(path)) if judge and not judged_posts else scored
