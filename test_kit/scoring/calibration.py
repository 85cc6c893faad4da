"""Any scorer's or judge's accuracy on a labelled corpus."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel

from test_kit.files import parse_json, read_text, validated
from test_kit.scoring.accuracy import Accuracy
from test_kit.scoring.asking import Judge
from test_kit.scoring.gold import GoldMessage, GoldRun
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.offline import score_run
from test_kit.scoring.score import MessageScore
from test_kit.scoring.summary import blank_score

Scorer = Callable[[GoldRun], Sequence[MessageScore]]


def calibrate(corpus: Sequence[GoldRun], scorer: Scorer) -> Accuracy:
    accuracy = Accuracy()
    for run in corpus:
        accuracy.add_run(run, scorer(run))
    return accuracy


def offline_scorer(run: GoldRun) -> list[MessageScore]:
    return score_run(run.messages, run.key).messages


def judge_scorer(corpus: Sequence[GoldRun], judge: Judge, folder: Path) -> Scorer:
    judge.count_spending(folder)
    replies = judge.score([Hearing(run.messages, run.key) for run in corpus], folder)
    return lambda run: replies.on(Hearing(run.messages, run.key)).run_score(judge.name).messages


class _SavedMessage(GoldMessage):
    scored: bool = True


class _SavedScore(BaseModel):
    messages: list[_SavedMessage]


def saved_scorer(folder: Path) -> Scorer:
    """Another program's scores: NAME.json for each transcript, as `score --json` prints them."""

    def scorer(run: GoldRun) -> list[MessageScore]:
        path = folder / f"{run.name}.json"
        saved = {
            each.id: each for each in validated(_SavedScore, parse_json(read_text(path), str(path)), str(path)).messages
        }
        return [
            blank_score(message, scored=each.scored).model_copy(update={"findings": each.findings, "facts": each.facts})
            for message in run.messages
            if (each := saved.get(message.id))
        ]

    return scorer
