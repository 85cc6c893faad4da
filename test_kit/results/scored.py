"""A study with its scores: what every outcome, comparison and report is made from."""

from dataclasses import dataclass

from test_kit.files import decode
from test_kit.records.study import KEY, Run, Study
from test_kit.scoring.key import Key, find_key, load_key, parse_key
from test_kit.scoring.offline import score_run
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
    return ScoredStudy(study, key, [ScoredRun(run, score_run(run.messages, key), key) for run in study.runs])
