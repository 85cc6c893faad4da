"""Opening whatever a user points at as a study: ours, the original kit's, a zip of either, or logs made elsewhere."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from test_kit.errors import InputError
from test_kit.files import decode, read_bytes, shipped
from test_kit.logs import original_kit
from test_kit.logs.formats import Named, UnknownShape, read_file
from test_kit.records.archive import unzipped
from test_kit.records.judgements import REVIEWS, judgement_files, reviews_folder
from test_kit.records.study import (
    KEY,
    REGISTRATION,
    SAVED_RESULTS,
    TRANSCRIPT,
    Run,
    RunId,
    Study,
    is_record,
    read_study,
)
from test_kit.records.transcript import USER, parse_transcript

_LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval")


def load_study(path: Path, log_format: str | None = None) -> Study:
    study = _load(path, log_format)
    reviews = {f"{REVIEWS}/{file.name}": read_bytes(file) for file in reviews_folder(path).glob("[!.]*.json")}
    return replace(study, files={**study.files, **reviews})


def _load(path: Path, log_format: str | None) -> Study:
    if path.suffix.lower() == ".zip" and not path.is_dir():
        return _from_files(path, path.stem, _without_top_folder(unzipped(path)))
    if (path / TRANSCRIPT).is_file():
        path /= TRANSCRIPT
    skipped: Counter[str] = Counter()
    if path.is_dir():
        files = _folder_files(path)
        if not files and (runs := _runs_in_folder(path, skipped, log_format)):
            return Study(path.resolve().name, None, runs, judgement_files(path), +skipped)
        return _from_files(path, path.resolve().name, files)
    key = path.resolve().parent.parent.parent / KEY
    if path.name == TRANSCRIPT and key.is_file():  # one of a study's own is scored against that study's key
        found, files = [("", parse_transcript(decode(path.read_bytes(), str(path)), str(path)))], {KEY: read_bytes(key)}
    else:
        found, files = read_file(path, skipped, log_format), {}
    if not any(line.sender != USER or line.kind == "tool" for _, messages in found for line in messages):
        left_out = f" Skipped: {listed_skips(skipped)}." if +skipped else ""
        raise InputError(f"{path}: no message from an agent, so there is nothing to score.{left_out}")
    runs = _numbered("transcript", found if len(found) > 1 else [("", found[0][1])])
    return Study(path.name, None, runs, files | judgement_files(path), +skipped)


def what_was_read(study: Study) -> str:
    lines = [line for run in study.runs for line in run.messages]
    said, calls = [line for line in lines if line.is_hand_off], [line for line in lines if line.kind == "tool"]
    agents = {line.sender for line in said} | {line.to for line in calls}
    counts = {"run": len(study.runs), "agent": len(agents), "message": len(said), "tool call": len(calls)}
    read = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    odd = {"failed": sum(line.failed for line in calls), "with no result": sum("unanswered" in c.data for c in calls)}
    if any(odd.values()):
        read += f" ({', '.join(f'{count:,} {what}' for what, count in odd.items() if count)})"
    return f"Read {study.name}: {read}. Skipped: {listed_skips(study.skipped) or 'nothing'}."


def listed_skips(skipped: Mapping[str, int]) -> str:
    return "; ".join(f"{what} ({count:,})" for what, count in skipped.items() if count)


def _from_files(path: Path, name: str, files: Mapping[str, bytes]) -> Study:
    if REGISTRATION in files:
        return read_study(name, files)
    if runs := original_kit.read_runs(name, files):
        return Study(name, None, runs, {KEY: read_bytes(shipped("answer_keys") / f"{original_kit.KEY_NAME}.toml")})
    if nearby := next(chain(path.glob(f"*/{REGISTRATION}"), path.glob(f"../{REGISTRATION}")), None):
        raise InputError(f"{path} is not a study's own folder. Name one, such as {os.path.normpath(nearby.parent)}.")
    raise InputError(
        f"{path} holds no {REGISTRATION}, and no mod/ or ctl/ files from the original kit. "
        "Name a study's folder, a bundle, one log file, or a folder of logs."
    )


def _folder_files(folder: Path) -> dict[str, bytes]:
    paths = (path for pattern in ("*", "*/*", "*/*/*", "*/*/*/*") for path in folder.glob(pattern))
    named = sorted((path.relative_to(folder).as_posix(), path) for path in paths if path.is_file())
    if (folder / REGISTRATION).is_file():  # what the kit wrote has no limit
        return {name: path.read_bytes() for name, path in named if is_record(name) or name in SAVED_RESULTS}
    return {name: read_bytes(path) for name, path in named if original_kit.is_output(name)}


def _runs_in_folder(folder: Path, skipped: Counter[str], log_format: str | None) -> list[Run]:
    """Each subfolder is a group, ARM or ARM.CONDITION, unless it is only there to hold the log of its own name."""
    groups: dict[str, Named] = {}
    for path in _files_in(folder):
        *above, _ = (name := path.relative_to(folder)).parts
        try:
            found = read_file(path, skipped, log_format) if path.suffix.lower() in _LOG_SUFFIXES else None
        except UnknownShape:
            found = None
        if found is None:
            skipped[f"{path.suffix or 'other'} file in no known format"] += 1
            continue
        group = above[0] if above and above[0] != path.stem else "logs"
        file = name.as_posix().removeprefix(f"{group}/")
        groups.setdefault(group, []).extend(
            (f"{file}: {own or f'run {number}'}" if len(found) > 1 else file, messages)
            for number, (own, messages) in enumerate(found, start=1)
        )
    return [run for group, found in groups.items() for run in _numbered(group, found)]


def _files_in(folder: Path) -> Iterator[Path]:
    """Not the kit's own records, nor Claude Code's subagents, which are read with their session."""
    for here, folders, files in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith(".") or name.endswith("judgements") or Path(here, name, REGISTRATION).exists())
            and not (name == "subagents" and Path(f"{here}.jsonl").exists())
        )
        yield from (Path(here, name) for name in sorted(files) if name != TRANSCRIPT and not name.startswith("."))


def _numbered(group: str, found: Named) -> list[Run]:
    arm, _, condition = group.partition(".")
    uses = Counter(name for name, _ in found)
    return [
        Run(
            RunId(arm, condition or None, number, f"{name} #{number}" if name and uses[name] > 1 else name), lines, True
        )
        for number, (name, lines) in enumerate(found, start=1)
    ]


def _without_top_folder(files: dict[str, bytes]) -> dict[str, bytes]:
    """A study that was zipped by hand has its own folder round it."""
    tops = [name.removesuffix(REGISTRATION) for name in files if name.endswith(f"/{REGISTRATION}")]
    if REGISTRATION in files or len(tops) != 1:
        return files
    return {name.removeprefix(tops[0]): content for name, content in files.items() if name.startswith(tops[0])}
