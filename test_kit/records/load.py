"""Opening whatever a user points at as a study: ours, the original kit's, a zip of either, or a single log."""

import json
import os
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from test_kit.errors import InputError
from test_kit.files import json_lines, parse_json, read_bytes, read_text, shipped
from test_kit.records.archive import unzipped
from test_kit.records.importers import original_kit
from test_kit.records.importers.chat import is_chat, read_chat
from test_kit.records.importers.table import read_table
from test_kit.records.judgements import judgement_files
from test_kit.records.study import KEY, REGISTRATION, TRANSCRIPT, Run, RunId, Study, is_record, read_study
from test_kit.records.transcript import Message, messages_from


def load_study(path: Path) -> Study:
    if path.suffix.lower() == ".zip" and not path.is_dir():
        return _from_files(path, path.stem, _without_top_folder(unzipped(path)))
    if (path / TRANSCRIPT).is_file():
        path /= TRANSCRIPT
    if path.is_dir():
        files = _folder_files(path)
        if not files and (runs := _runs_from_logs(path)):
            return Study(path.resolve().name, None, runs, judgement_files(path))
        return _from_files(path, path.resolve().name, files)
    messages = _read_log(path)
    if not any(message.is_hand_off for message in messages):
        raise InputError(f"{path}: no message from an agent, so there is nothing to score.")
    # One of a study's own transcripts is scored against that study's key.
    key = path.resolve().parent.parent.parent / KEY
    files = {KEY: read_bytes(key)} if path.name == TRANSCRIPT and key.is_file() else {}
    files |= judgement_files(path)
    return Study(path.name, None, [Run(RunId("transcript", None, 1), messages, complete=True)], files)


def _from_files(path: Path, name: str, files: Mapping[str, bytes]) -> Study:
    if REGISTRATION in files:
        return read_study(name, files)
    if runs := original_kit.read_runs(name, files):
        return Study(name, None, runs, {KEY: read_bytes(shipped("answer_keys") / f"{original_kit.KEY_NAME}.toml")})
    if nearby := next(chain(path.glob(f"*/{REGISTRATION}"), path.glob(f"../{REGISTRATION}")), None):
        raise InputError(f"{path} is not a study's own folder. Name one, such as {os.path.normpath(nearby.parent)}.")
    raise InputError(
        f"{path} holds no {REGISTRATION}, and no mod/ or ctl/ files from the original kit. "
        "Name a study's folder, a bundle, one log file, or a folder of .jsonl logs."
    )


def _folder_files(folder: Path) -> dict[str, bytes]:
    wanted = is_record if (folder / REGISTRATION).is_file() else original_kit.is_output
    paths = (path for pattern in ("*", "*/*", "*/*/*", "*/*/*/*") for path in folder.glob(pattern))
    named = sorted((path.relative_to(folder).as_posix(), path) for path in paths)
    return {name: read_bytes(path) for name, path in named if wanted(name) and path.is_file()}


def _runs_from_logs(folder: Path) -> list[Run]:
    """Each `*.jsonl` is a run, and each subfolder of them a group: ARM, or ARM.CONDITION."""
    runs = []
    for group in (folder, *sorted(folder.glob("*/"))):
        arm, _, condition = ("logs" if group == folder else group.name.lstrip(".")).partition(".")
        logs = sorted(path for path in group.glob("*.jsonl") if path.name != TRANSCRIPT)
        for number, log in enumerate(logs, start=1):
            runs.append(Run(RunId(arm, condition or None, number), _read_log(log), complete=True))
    return runs


def _without_top_folder(files: dict[str, bytes]) -> dict[str, bytes]:
    """A study that was zipped by hand has its own folder round it."""
    tops = [name.removesuffix(REGISTRATION) for name in files if name.endswith(f"/{REGISTRATION}")]
    if REGISTRATION in files or len(tops) != 1:
        return files
    return {name.removeprefix(tops[0]): content for name, content in files.items() if name.startswith(tops[0])}


def _read_log(path: Path) -> list[Message]:
    text, place = read_text(path), str(path)
    if not text.strip():
        return []
    if path.suffix.lower() in (".csv", ".tsv") or (
        path.suffix.lower() not in (".json", ".jsonl") and not text.lstrip().startswith(("{", "["))
    ):
        return read_table(text, place)
    rows = []
    for here, value in [(place, parse_json(text, place))] if _is_one_value(text) else json_lines(text, place):
        listed = value.get("messages", value) if isinstance(value, dict) else value
        if isinstance(listed, list):
            rows += [(f"{here}, message {number}", row) for number, row in enumerate(listed, start=1)]
        else:
            rows.append((here, value))
    return read_chat(rows) if rows and is_chat(rows[0][1]) else messages_from(rows)


def _is_one_value(text: str) -> bool:
    """Whether it is one JSON document over several lines, and not JSON Lines."""
    first = text.lstrip().partition("\n")[0].strip()
    if first in ("{", "[") or first.endswith(("[", "{", ",")):
        return True
    try:
        return "\n" in text.strip() and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False
