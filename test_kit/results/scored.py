"""A study with its scores: what every outcome, comparison and report is made from."""

from dataclasses import dataclass

from test_kit.records.study import Run, Study
from test_kit.scoring.key import Key
from test_kit.scoring.score import RunScore


@dataclass(frozen=True)
class ScoredRun:
    run: Run
    score: RunScore
    key: Key | None


@dataclass(frozen=True)
class ScoredStudy:
    study: Study
    key: Key | None
    runs: list[ScoredRun]
