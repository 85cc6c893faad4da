"""Opens the replies that the first release saved: one for each hand-off, found by the hash of its prompt."""

import contextlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from test_kit.files import sha256
from test_kit.records.judgements import Judgement
from test_kit.records.registration import judge_scorer_name
from test_kit.records.transcript import Message
from test_kit.scoring.context import context_of
from test_kit.scoring.judge.controls import controls, shortfall
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.judge.verdicts import LineReading, objects_in, score_of
from test_kit.scoring.key import Key
from test_kit.scoring.score import MessageScore, RunScore
from test_kit.scoring.summary import summarise

TOPIC = "findings"


@cache
def _as_released() -> dict[str, Any]:
    released: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
    templates = jinja2.Environment(trim_blocks=True)
    templates.filters["as_json"] = lambda m: json.dumps(
        {"from": m.sender, "to": m.to, "text": m.text}, ensure_ascii=False
    )
    return released | {"question": templates.from_string(released["question"])}


def failure(saved: Mapping[str, Judgement]) -> str | None:
    message, key = controls()[0].hearing.lines[1], controls()[0].hearing.key  # only the text matters
    answers = [
        (_score(saved.get(name), message.model_copy(update={"text": text}), key), {"kinds": kinds})
        for name, kinds, text in _as_released()["controls"]
    ]
    return shortfall(answers, {"faults found": 0.75, "clean messages passed": 0.75})


def run_score(hearing: Hearing, saved: Mapping[str, Judgement], judge: str) -> RunScore:
    scores, key = [], hearing.key
    for message in (hearing.lines[n] for n in hearing.hand_offs):
        prompt = _as_released()["question"].render(
            key=key, context=context_of(message, hearing.messages), message=message
        )
        if score := _score(saved.get(sha256(_as_released()["rules"] + prompt)[:32]), message, key):
            scores.append(score)
    return summarise(hearing.messages, scores, key, scorer=judge_scorer_name(judge), conclusion="not_judged")


def _score(reply: Judgement | None, message: Message, key: Key) -> MessageScore | None:
    found: list[Any] = list(objects_in(reply.reply)) if reply and reply.stop == "complete" else []
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        said = [(each["item"], each["state"].strip().lower(), each["quote"]) for each in found[0].get("mentions", [])]
        ruling = LineReading(
            n=0,
            findings=[{"item": None} | each for each in found[0]["findings"]],
            facts={item: ("sourced" if state == "sourced" else "bare", quote) for item, state, quote in said},
            guesses={item: ("rejected" if state == "rejected" else "hedged", quote) for item, state, quote in said},
        )
        return score_of(ruling, message, key) if all(each == found[0] for each in found) else None
    return None
