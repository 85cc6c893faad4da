"""A study as read from its folder.

study.json                      the registration
inputs/key.toml, scenario.toml, ARM.md
GROUP/run-001/transcript.jsonl
GROUP/run-001/done.json         written once every input has been rebuilt from the saved outputs
judgements/, reviews/           a judge's verdicts, and a blind review's answers
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

from pydantic import BaseModel

from test_kit.errors import InputError
from test_kit.files import decode, parse_record, sha256
from test_kit.models.dry import DRY_MODEL
from test_kit.records.registration import Registration, Settings, group_name
from test_kit.records.transcript import Message, parse_transcript, whole_lines

REGISTRATION = "study.json"
KEY = "inputs/key.toml"
SCENARIO = "inputs/scenario.toml"
TRANSCRIPT = "transcript.jsonl"
DONE = "done.json"
SAVED_RESULTS = ("registered-results.json", "results.json")  # the first keeps what another scorer would overwrite
_MOST_RUNS = 100_000


def instructions_file(arm: str) -> str:
    return f"inputs/{arm}.md"


def is_record(name: str) -> bool:
    """Whether a file in a study's folder is part of its record. All else there can be made again."""
    parts = name.split("/")
    if any(part.startswith(".") for part in parts):
        return False
    return (
        name == REGISTRATION or parts[0] in ("inputs", "judgements", "reviews") or parts[2:] in ([TRANSCRIPT], [DONE])
    )


class Done(BaseModel):
    format: int = 1
    transcript_sha256: str


@dataclass(frozen=True)
class RunId:
    arm: str
    condition: str | None
    block: int  # from 1; the runs of a block share their seeds, and are compared with each other
    name: str = ""  # of a log made elsewhere: its file, or what the log calls it

    @property
    def group(self) -> str:
        return group_name(self.arm, self.condition)

    def __str__(self) -> str:
        """Also its folder in the study."""
        return f"{self.group}/{self.name or f'run-{self.block:03}'}"


def planned_runs(settings: Settings) -> list[RunId]:
    """Block by block, so that drift over time hits every group alike."""
    if (total := settings.runs * len(settings.arms) * len(settings.conditions or [None])) > _MOST_RUNS:
        raise InputError(f"A study of {total:,} runs is over the limit of {_MOST_RUNS:,}. Lower --runs.")
    cells = product(range(1, settings.runs + 1), settings.arms, settings.conditions or [None])
    return [RunId(arm, condition, block) for block, arm, condition in cells]


@dataclass(frozen=True)
class Run:
    id: RunId
    messages: list[Message]
    complete: bool


@dataclass(frozen=True)
class Study:
    name: str
    registration: Registration | None  # None for a log made elsewhere
    runs: list[Run]  # every planned run, started or not
    files: Mapping[str, bytes]  # what it was read from, by relative POSIX path
    skipped: Mapping[str, int] = field(default_factory=dict)  # what an importer left out, and how often

    @property
    def is_dry(self) -> bool:
        calls = (message.call for run in self.runs for message in run.messages if message.call)
        return bool(self.registration and self.registration.settings.is_dry) or any(
            call.model == DRY_MODEL for call in calls
        )


def read_study(name: str, files: Mapping[str, bytes]) -> Study:
    """Read a study from the files of its folder or bundle."""
    registration = parse_record(Registration, files[REGISTRATION], f"{name}/{REGISTRATION}")
    runs = [_read_run(name, run, files) for run in planned_runs(registration.settings)]
    return Study(name, registration, runs, files)


def _read_run(name: str, run: RunId, files: Mapping[str, bytes]) -> Run:
    place = f"{name}/{run}/{TRANSCRIPT}"
    text = decode(whole_lines(files.get(f"{run}/{TRANSCRIPT}", b"")), place)
    complete = is_done(text, files.get(f"{run}/{DONE}", b""), f"{name}/{run}/{DONE}")
    return Run(run, parse_transcript(text, place), complete)


def is_done(transcript: str, marker: bytes, place: str) -> bool:
    """Whether a run's marker is there, and was written for this very transcript."""
    return bool(marker) and parse_record(Done, marker, place).transcript_sha256 == sha256(transcript)
