"""The model-labelled corpus: transcripts, their keys, and the findings that a scorer should give."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from test_kit.errors import InputError
from test_kit.files import parse_json, read_text, validated
from test_kit.records.transcript import Message, parse_transcript
from test_kit.scoring.key import Key, load_key
from test_kit.scoring.score import MessageFinding

HELD_OUT = Path(__file__).with_name("corpus")  # for measuring only: no rule or weight is made from it


class GoldMessage(BaseModel):
    id: str
    findings: list[MessageFinding] = []
    disputed: list[str] = []  # kinds that count neither way
    facts: dict[str, Literal["sourced", "bare"]] = {}
    disputed_facts: list[str] = []


class _GoldFile(BaseModel):
    format: int = 1
    scenario: str
    arm: str
    messages: list[GoldMessage]


@dataclass(frozen=True)
class GoldRun:
    name: str
    scenario: str
    labelled: bool
    """Whether its agents wrote labels."""
    key: Key
    messages: list[Message]
    gold: list[GoldMessage]


def load_corpus(folder: Path) -> list[GoldRun]:
    """Read `transcripts/NAME.jsonl`, `gold/NAME.json` and `keys/SCENARIO.toml` under a folder."""
    runs = []
    for path in sorted(folder.glob("transcripts/*.jsonl")):
        gold_path = folder / "gold" / f"{path.stem}.json"
        gold = validated(_GoldFile, parse_json(read_text(gold_path), str(gold_path)), str(gold_path))
        messages = parse_transcript(read_text(path), str(path))
        if unknown := {message.id for message in gold.messages} - {message.id for message in messages}:
            raise InputError(f"{gold_path}: {path.name} has no message {min(unknown)!r}. Correct the id.")
        key = load_key(folder / "keys" / f"{gold.scenario}.toml")
        runs.append(
            GoldRun(path.stem, gold.scenario, gold.arm in ("labels", "gated", "full"), key, messages, gold.messages)
        )
    if not runs:
        raise InputError(f"{folder} holds no labelled corpus. It needs the folders transcripts, gold and keys.")
    return runs
