"""What judges and reviewers said of a study.

judgements/TOPIC/JUDGE.jsonl    a line for each question that a judge answered
reviews/NAME.json               a blind review's answers, as the review page wrote them

Replies are kept as they came and read when they are used, so a report can be made again with no model.
"""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict

from test_kit.errors import InputError
from test_kit.files import decode, json_lines, parse_record, sha256, validated
from test_kit.models.protocol import Stop
from test_kit.records.study import REGISTRATION, TRANSCRIPT, RunId
from test_kit.records.transcript import Message, whole_lines

JUDGEMENTS = "judgements"
REVIEWS = "reviews"
NUMBERED = "answers-"  # then its place in the order of handing in


class Judgement(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = 1
    id: str  # what was judged
    judge: str  # the model as the user named it
    prompt_sha256: str  # a question that has changed is asked again
    reply: str
    model: str  # the model that really answered
    stop: Stop
    ended: str  # ISO 8601, UTC
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


def judgements_file(topic: str, judge: str) -> str:
    """Its path below `judgements/`."""
    readable = re.sub(r"[^A-Za-z0-9.]+", "-", judge).strip("-.")[-60:]
    return f"{topic}/{readable}-{sha256(judge)[:6]}.jsonl"


def parse_judgements(content: bytes, place: str) -> dict[str, Judgement]:
    """By id. The latest line wins."""
    rows = json_lines(decode(whole_lines(content), place), place)
    return {judgement.id: judgement for judgement in (validated(Judgement, row, here) for here, row in rows)}


def saved_judgements(files: Mapping[str, bytes], topic: str) -> dict[str, dict[str, Judgement]]:
    """From a study's files: by judge, the earliest first, and then by id."""
    folder = PurePosixPath(JUDGEMENTS, topic)
    names = (name for name in sorted(files) if name.endswith(".jsonl") and PurePosixPath(name).parent == folder)
    found = [list(parse_judgements(files[name], name).values()) for name in names]
    in_order = sorted(filter(None, found), key=lambda lines: min(line.ended for line in lines))
    return {lines[0].judge: {line.id: line for line in lines} for lines in in_order}


def judgements_folder(path: Path) -> Path:
    """Where the judgements of whatever the user named are kept: in its folder, or beside a lone log."""
    if (path / TRANSCRIPT).is_file():
        path /= TRANSCRIPT
    if path.is_dir():
        return path / JUDGEMENTS
    if path.suffix.lower() == ".zip":
        raise InputError(f"{path}: a judge's verdicts cannot be saved in a zip. Unzip it, and name the folder.")
    study = path.resolve().parent.parent.parent
    if path.name == TRANSCRIPT and (study / REGISTRATION).is_file():
        return study / JUDGEMENTS
    return path.with_name(f"{path.name}.{JUDGEMENTS}")


def judgement_files(path: Path) -> dict[str, bytes]:
    """Those of a log, named as they would be in a study."""
    folder = judgements_folder(path)
    return {f"{JUDGEMENTS}/{file.parent.name}/{file.name}": file.read_bytes() for file in folder.glob("*/*.jsonl")}


class Answers(BaseModel):
    format: int = 1
    key_sha256: str
    answers: dict[str, list[str]]  # the kinds found, by the message's token; a message passed over is not here
    withdrawn: list[str] = []  # the tokens of answers that were given and then taken back


def token(run: RunId, message: Message) -> str:
    """Names a message without showing its arm, and no longer matches if its text changes."""
    return sha256(f"{run}/{message.id}/{message.text}")[:20]


def saved_answers(files: Mapping[str, bytes]) -> list[Answers]:
    """Oldest first. The first release kept no order, and let the fullest review count."""
    saved = {name: parse_record(Answers, files[name], name) for name in sorted(files) if name.startswith(f"{REVIEWS}/")}
    order = sorted(saved, key=lambda name: (name, 0) if NUMBERED in name else ("", len(saved[name].answers)))
    return [saved[name] for name in order]


def reviews_folder(path: Path) -> Path:
    """In a study's folder, or else beside the bundle or log, which is never written to."""
    return path / REVIEWS if (path / REGISTRATION).is_file() else Path(f"{path.resolve()}.{REVIEWS}")
