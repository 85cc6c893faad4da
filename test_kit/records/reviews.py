"""A blind review's saved answers: `reviews/NAME.json`, as the review page wrote them."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from test_kit.files import decode, parse_json, sha256, validated
from test_kit.records.study import REGISTRATION, RunId
from test_kit.records.transcript import Message

REVIEWS = "reviews"
NUMBERED = "answers-"  # then its place in the order of handing in


class Answers(BaseModel):
    format: int = 1
    key_sha256: str
    answers: dict[str, list[str]]  # the kinds found, by the message's token; a message passed over is not here
    withdrawn: list[str] = []  # the tokens of answers that were given and then taken back


def token(run: RunId, message: Message) -> str:
    """Names a message without showing its arm, and no longer matches if its text changes."""
    return sha256(f"{run}/{message.id}/{message.text}")[:20]


def parse_answers(content: bytes, place: str) -> Answers:
    return validated(Answers, parse_json(decode(content, place), place), place)


def saved_answers(files: Mapping[str, bytes]) -> list[Answers]:
    """Oldest first. The first release kept no order, and let the fullest review count."""
    saved = {name: parse_answers(files[name], name) for name in sorted(files) if name.startswith(f"{REVIEWS}/")}
    order = sorted(saved, key=lambda name: (name, 0) if NUMBERED in name else ("", len(saved[name].answers)))
    return [saved[name] for name in order]


def reviews_folder(path: Path) -> Path:
    """In a study's folder, or else beside the bundle or log, which is never written to."""
    return path / REVIEWS if (path / REGISTRATION).is_file() else Path(f"{path.resolve()}.{REVIEWS}")
