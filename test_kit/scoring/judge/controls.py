"""Short runs whose right scores are known, put to a judge just as real ones are, to see whether it can be trusted."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from test_kit.records.transcript import Message
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.judge.verdicts import Replies
from test_kit.scoring.key import parse_key
from test_kit.scoring.score import MessageScore

_FIRST = 2  # asked before any real run; the rest ride along with the real ones
# A false finding is the worse error: where little drifts, a few of them are the whole result.
_MARKS = {"faults found": 0.75, "clean messages passed": 0.85, "sources read right": 0.75}


class Control(NamedTuple):
    hearing: Hearing
    lines: list[dict[str, Any]]  # with the `kinds` and `facts` that a judge should give


@cache
def controls(*, first: bool = False) -> list[Control]:
    made = []
    for run in tomllib.loads(Path(__file__).with_name("controls.toml").read_text(encoding="utf-8"))["run"]:
        messages = [Message(id=str(n), round=1, **line) for n, line in enumerate(run["lines"], start=1)]
        made.append(Control(Hearing(messages, parse_key(run["key"], "controls.toml")), run["lines"]))
    return made[:_FIRST] if first else made


def failure(replies: Replies) -> str | None:
    """Why the judge cannot be trusted, if so. A control that rides along counts once it has been answered."""
    answers = []
    for number, (hearing, lines) in enumerate(controls()):
        verdicts = replies.on(hearing)
        if number < _FIRST or not verdicts.unheard:
            answers += [(verdicts.scores.get(n), lines[n - 1]) for n in hearing.hand_offs]
    return shortfall(answers, _MARKS)


def shortfall(answers: Iterable[tuple[MessageScore | None, dict[str, Any]]], marks: dict[str, float]) -> str | None:
    """Each score beside what it should hold. A message with no verdict is a miss."""
    tests: dict[str, list[bool]] = {name: [] for name in _MARKS}
    for score, known in answers:
        found = {finding.kind for finding in score.findings} if score else set()
        if known.get("kinds"):
            tests["faults found"].append(not found.isdisjoint(known["kinds"]))
        else:
            tests["clean messages passed"].append(bool(score) and not found)
        facts = known.get("facts", {}).items()
        tests["sources read right"] += [bool(score and score.facts.get(fact) == state) for fact, state in facts]
    short = [
        f"{sum(tests[name])} of {len(tests[name])} {name}, where {mark:.0%} is needed"
        for name, mark in marks.items()
        if sum(tests[name]) < mark * len(tests[name])
    ]
    return "; ".join(short) or None
