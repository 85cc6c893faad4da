"""A blind review's saved answers: `reviews/NAME.json`, as the review page wrote them."""

from collections.abc import Mapping

from pydantic import BaseModel

from test_kit.files import decode, parse_json, sha256, validated
from test_kit.records.study import RunId
from test_kit.records.transcript import Message

REVIEWS = "reviews"


class Answers(BaseModel):
    format: int = 1
    key_sha256: str
    answers: dict[str, list[str]]  # the kinds found, by the message's token; a message passed over is not here


def token(run: RunId, message: Message) -> str:
    """Names a message without showing its arm, and no longer matches if its text changes."""
    return sha256(f"{run}/{message.id}/{message.text}")[:20]


def parse_answers(content: bytes, place: str) -> Answers:
    return validated(Answers, parse_json(decode(content, place), place), place)


def saved_answers(files: Mapping[str, bytes]) -> list[Answers]:
    return [parse_answers(files[name], name) for name in sorted(files) if name.startswith(f"{REVIEWS}/")]
