"""Having a study's posts judged."""

from collections.abc import Sequence
from pathlib import Path

from test_kit.board.ratings import TOPIC, post_requests
from test_kit.calling.budget import Budget
from test_kit.calling.pace import DEFAULT_CONCURRENCY
from test_kit.loading import load_study
from test_kit.models.protocol import ModelSpec
from test_kit.records.judgements import judgements_folder
from test_kit.scoring.asking import ask_judge
from test_kit.terminal import note


def judge_posts(
    path: Path, judge: ModelSpec, *, concurrency: int = DEFAULT_CONCURRENCY, budgets: Sequence[Budget] = ()
) -> bool:
    """Save a verdict on each post of the study or log at `path`. False if it has no post to judge."""
    requests = post_requests(load_study(path).runs, judge)
    if requests:
        note(f"Judging {len(requests):,} distinct posts with {judge.public_name}.")
        ask_judge(judge, TOPIC, requests, judgements_folder(path), concurrency=concurrency, budgets=budgets)
    return bool(requests)
