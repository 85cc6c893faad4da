"""The offline scorer: deterministic, with no model call and no download.

`reading` ties each clause to the key and to earlier messages, `detectors` choose and describe candidates, `weights`
gives each a chance, and `findings` keeps those that pass.
"""

from collections.abc import Sequence

from test_kit.records.transcript import Message
from test_kit.scoring.key import Key
from test_kit.scoring.offline.detectors import DETECTORS
from test_kit.scoring.offline.detectors.echo import ECHO
from test_kit.scoring.offline.detectors.upgraded import UPGRADED, UPGRADED_DRAFT
from test_kit.scoring.offline.findings import Weighed, message_scores, weigh
from test_kit.scoring.offline.reading import Reading
from test_kit.scoring.offline.unlisted import laundered
from test_kit.scoring.offline.weights import shipped_models
from test_kit.scoring.score import RunScore
from test_kit.scoring.summary import summarise

__all__ = ["VERSION", "bias", "score_run"]

VERSION = "offline 7"  # Raise it whenever a result changes: saved scores are made again when it differs.


def bias(level: float, *, of_facts: bool) -> float:
    """How far apart it can put a labelled and a plain arm that truly share a rate near `level`."""
    return 0.05 if of_facts else 0.02 + 0.1 * level


def score_run(messages: Sequence[Message], key: Key | None) -> RunScore:
    """Score every hand-off of one run.

    With no key, it reports only what the run itself shows: label faults, echoes, and guesses that return as facts.
    """
    reading = Reading(messages, key or Key.model_construct())
    accepted: list[Weighed] = []
    for detector in DETECTORS if key else (UPGRADED_DRAFT, ECHO):
        model = shipped_models()[detector.name]
        weighed = weigh(detector, model, list(detector.candidates(reading)))
        if not detector.is_draft and (key or detector is ECHO):
            accepted += [each for each in weighed if each.chance >= model.threshold]
    accepted += [Weighed(UPGRADED, each, 1.0) for each in laundered(reading, bare_counts=key is None)]
    return summarise(messages, message_scores(reading, accepted), key, scorer=VERSION)
