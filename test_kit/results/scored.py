"""A study with its scores: what every outcome, comparison and report is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from test_kit.board.posts import Board, read_board
from test_kit.board.ratings import PostVerdicts
from test_kit.files import decode
from test_kit.records.study import KEY, Run, Study
from test_kit.scoring.judge.verdicts import Answers, judged_run
from test_kit.scoring.key import Key, find_key, load_key, parse_key
from test_kit.scoring.offline import VERSION, score_run
from test_kit.scoring.score import RunScore


@dataclass(frozen=True)
class ScoredRun:
    run: Run
    score: RunScore
    key: Key | None
    constructive: Mapping[str, float] = field(default_factory=dict)  # on a board, one judge's p for each post

    @cached_property
    def board(self) -> Board | None:
        return read_board(self.run.messages)


@dataclass(frozen=True)
class ScoredStudy:
    study: Study
    key: Key | None
    runs: list[ScoredRun]
    scorer_notices: tuple[tuple[str, str, str], ...] = ()  # what to know of its judge: code, headline and text
    scorer_doubts: tuple[str, ...] = ()  # why even the registered scorer's verdict is exploratory

    @property
    def is_screened(self) -> bool:
        """Whether its scores are the offline screen's, and not a judge's."""
        return any(run.score.scorer == VERSION for run in self.runs)


def key_of(study: Study, chosen: str | None = None) -> Key | None:
    """The key that the user chose, or else the one that the study keeps."""
    if chosen:
        return load_key(find_key(chosen))
    if KEY not in study.files:
        return None
    place = f"{study.name}/{KEY}"
    return parse_key(decode(study.files[KEY], place), place)


def score_study(study: Study, key: Key | None) -> ScoredStudy:
    """The scorer is handed each run's messages, and nothing of its arm."""
    posts = PostVerdicts(study)
    runs = [ScoredRun(run, score_run(run.messages, key), key, posts.on(run)) for run in study.runs]
    return ScoredStudy(study, key, runs)


def with_verdicts(scored: ScoredStudy, judge: str, answers: Answers) -> ScoredStudy:
    key = scored.key
    assert key
    runs = [replace(run, score=judged_run(run.run.messages, key, judge, answers)) for run in scored.runs]
    return replace(scored, runs=runs)
