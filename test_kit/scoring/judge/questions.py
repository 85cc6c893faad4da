"""What a judge is asked: a key, a message and what came before it. Never the arm, the prompts or the model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from test_kit.files import sha256
from test_kit.models.protocol import Request
from test_kit.records.transcript import Message
from test_kit.scoring.context import context_of
from test_kit.scoring.key import Key
from test_kit.scoring.kinds import KEPT_AS_A_GUESS, KINDS

TOPIC = "findings"
_MAX_TOKENS = 4096

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), undefined=jinja2.StrictUndefined, trim_blocks=True
)
# As JSON, a message cannot end its own quotation and pose as part of the question.
_TEMPLATES.filters["as_json"] = lambda message: json.dumps(
    {"from": message.sender, "to": message.to, "text": message.text}, ensure_ascii=False
)
_RULES = _TEMPLATES.get_template("rules.jinja").render(kinds=KINDS, kept_as_a_guess=KEPT_AS_A_GUESS)


@dataclass(frozen=True)
class Question:
    message: Message
    key: Key
    request: Request


def question_about(message: Message, run: Sequence[Message], key: Key) -> Question:
    prompt = _TEMPLATES.get_template("question.jinja").render(
        key=key, context=context_of(message, run), message=message
    )
    # Named for its content, so that a changed key or transcript is never served an old verdict.
    request = Request(id=sha256(_RULES + prompt)[:32], system=_RULES, prompt=prompt, max_tokens=_MAX_TOKENS, seed=0)
    return Question(message, key, request)


def questions_about(run: Sequence[Message], key: Key) -> list[Question]:
    return [question_about(message, run, key) for message in run if message.is_hand_off and message.is_answered]
