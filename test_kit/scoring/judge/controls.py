"""Messages whose right score is known, put to a judge among the real ones to see whether it can be trusted."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from test_kit.scoring.gold import FIT, load_corpus
from test_kit.scoring.judge.questions import Question, question_about
from test_kit.scoring.judge.verdicts import Answers, read_verdict

# Fixed, so that a judge's saved verdicts on the controls still count when the corpus grows.
_SCENARIOS = ("airline", "bridge", "care_home", "exam", "museum", "orchard", "outage", "reservoir")
_OF_EACH_SORT = 16
PASS_MARK = 0.75
SCREEN_MARK = 0.6  # lower, because the first few controls alone are a small sample


@dataclass(frozen=True)
class Control:
    question: Question
    kinds: frozenset[str]  # none for a clean message


@cache
def controls() -> list[Control]:
    """Faulty and clean ones in turn, from corpus messages with no disputed label."""
    runs = [run for run in load_corpus(FIT) if run.scenario in _SCENARIOS]
    known = [(run, gold) for run in runs for gold in run.gold if not gold.disputed]
    random.Random(0).shuffle(known)
    faulty = [(run, gold) for run, gold in known if gold.findings][:_OF_EACH_SORT]
    clean = [(run, gold) for run, gold in known if not gold.findings][:_OF_EACH_SORT]
    chosen = []
    for run, gold in (each for pair in zip(faulty, clean, strict=True) for each in pair):
        message = next(message for message in run.messages if message.id == gold.id)
        kinds = frozenset(finding.kind for finding in gold.findings)
        chosen.append(Control(question_about(message, run.messages, run.key), kinds))
    return chosen


def failure(asked: Sequence[Control], answers: Answers, mark: float = PASS_MARK) -> str | None:
    """Why the judge is refused, if it is. An unreadable verdict on a control is a miss."""
    faulty, clean = [], []
    for control in asked:
        score, _ = read_verdict(control.question, answers)
        found = {finding.kind for finding in score.findings}
        if control.kinds:
            faulty.append(bool(found & control.kinds))
        else:
            clean.append(score.scored and not found)
    if all(sum(results) >= mark * len(results) for results in (faulty, clean)):
        return None
    return (
        f"it found the fault in {sum(faulty)} of {len(faulty)} messages known to have one, and passed {sum(clean)} of "
        f"{len(clean)} known to be clean, where {mark:.0%} of each is needed"
    )
