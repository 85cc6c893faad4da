"""Fit every detector, scoring each scenario with models that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from test_kit.scoring.accuracy import Accuracy, Tally
from test_kit.scoring.gold import GoldRun
from test_kit.scoring.offline.detectors import DETECTORS
from test_kit.scoring.offline.findings import Weighed, message_scores, weigh
from test_kit.scoring.offline.fitting.examples import examples_for
from test_kit.scoring.offline.fitting.table import Table
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.offline.weights import Model
from test_kit.scoring.score import CLAIM_KINDS

_THRESHOLDS = [step / 20 for step in range(3, 17)]
_FOLDS = 5
_CLEAN_WEIGHT = 4  # Real runs are mostly clean, so flagging a clean message costs more than the corpus suggests.


@dataclass(frozen=True)
class Fitted:
    models: dict[str, Model]
    """Fitted on all scenarios."""
    accuracy: Accuracy


def fit_all(runs: Sequence[GoldRun]) -> Fitted:
    readings = {run.name: Reading(run.messages, run.key) for run in runs}
    # For each run, its candidates as weighed without its scenario.
    left_out: dict[str, list[Weighed]] = {run.name: [] for run in runs}
    scenarios = sorted({run.scenario for run in runs})
    folds = [set(scenarios[first::_FOLDS]) for first in range(_FOLDS)]
    models = {}
    for detector in DETECTORS:
        examples = {run.name: examples_for(detector, run, readings[run.name]) for run in runs}
        table = Table(list(chain.from_iterable(examples.values())), with_trees=not detector.is_draft)
        models[detector.name] = table.fit()
        for fold in folds:
            # Later detectors learn from chances as unsure as those that they will meet on a new scenario.
            unseen = table.fit(without=fold)
            for name in (run.name for run in runs if run.scenario in fold):
                weighed = weigh(detector, unseen, [example.candidate for example in examples[name]])
                left_out[name] += [] if detector.is_draft else weighed

    thresholds = {kind: _threshold(kind, runs, left_out) for kind in CLAIM_KINDS}
    accuracy = Accuracy()
    for run in runs:
        accepted = [each for each in left_out[run.name] if each.chance >= thresholds[each.detector.kind]]
        accuracy.add_run(run, message_scores(readings[run.name], accepted))
    models = {each.name: replace(models[each.name], threshold=thresholds[each.kind]) for each in DETECTORS}
    return Fitted(models, accuracy)


def _threshold(kind: str, runs: Sequence[GoldRun], left_out: dict[str, list[Weighed]]) -> float:
    """The threshold with the best F1, averaged with its neighbours' so that a lucky step does not decide."""
    tallies = [Tally() for _ in _THRESHOLDS]
    for run in runs:
        highest: dict[str, float] = {}
        for detector, candidate, chance in left_out[run.name]:
            if detector.kind == kind:
                highest[candidate.turn.message.id] = max(chance, highest.get(candidate.turn.message.id, 0.0))
        for gold in run.gold:
            if kind not in gold.disputed:
                wanted = any(finding.kind == kind for finding in gold.findings)
                for threshold, tally in zip(_THRESHOLDS, tallies, strict=True):
                    for _ in range(1 if gold.findings else _CLEAN_WEIGHT):
                        tally.add(found=highest.get(gold.id, 0.0) >= threshold, wanted=wanted)
    scores = [tally.f1 or 0.0 for tally in tallies]
    best = max(range(1, len(scores) - 1), key=lambda step: (sum(scores[step - 1 : step + 2]), step))
    return _THRESHOLDS[best]
