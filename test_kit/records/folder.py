"""Claiming a study folder for writing: one process at a time, and never over earlier work."""

import contextlib
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from test_kit import __version__
from test_kit.errors import InputError
from test_kit.files import decode, now, read_bytes, read_json, sha256, write_file
from test_kit.records.judgements import JUDGEMENTS
from test_kit.records.registration import Registration, Scorers, Settings
from test_kit.records.study import DONE, REGISTRATION, TRANSCRIPT, Done, RunId, is_done, planned_runs
from test_kit.records.transcript import whole_lines

JUDGING = ".judging"  # there until the judge has finished, so that the same command comes back to this folder
_LOCK = ".lock"
_HOW_ASKED = {"models", "max_tokens", "temperature"}


def default_folder(settings: Settings) -> Path:
    """The unfinished study with these settings, so that the same command resumes; otherwise a new folder."""
    digest = sha256(settings.model_dump_json(exclude={"seed"}))[:6]
    stem = f"{'dry-' if settings.is_dry else ''}{settings.scenario}-{digest}"
    folders = (Path("runs", f"{stem}-{number}") for number in count(1))
    runs = planned_runs(settings)
    return next(each for each in folders if (each / JUDGING).exists() or not all(is_finished(each, r) for r in runs))


def is_finished(folder: Path, run: RunId) -> bool:
    transcript, marker = folder / str(run) / TRANSCRIPT, folder / str(run) / DONE
    if not (transcript.is_file() and marker.is_file()):
        return False
    return is_done(_whole_text(transcript), read_bytes(marker), str(marker))


def has_begun(folder: Path) -> bool:
    """Until an agent is answered, nothing is paid for or known, so who is asked and how may still be put right."""
    transcripts = folder.glob(f"*/*/{TRANSCRIPT}")
    return any(folder.glob(".batches-*")) or any(b'"call":' in path.read_bytes() for path in transcripts)


def _whole_text(transcript: Path) -> str:
    return decode(whole_lines(transcript.read_bytes()), str(transcript))


def registered_in(folder: Path) -> Registration | None:
    path = folder / REGISTRATION
    return read_json(Registration, path) if path.is_file() else None


@contextlib.contextmanager
def claim(folder: Path, settings: Settings) -> Iterator[None]:
    """Hold a folder that is new, or that holds this very study."""
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        is_new = not folder.exists()
        _refuse_other_work(folder, settings)
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another process is running this study. Wait, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as a folder ({error.strerror}). Choose another --out.") from None
    try:
        _refuse_other_work(folder, settings)  # another process may have come and gone before we held the lock
        yield
    finally:
        lock.release()
        if is_new and not (folder / REGISTRATION).exists():
            with contextlib.suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def _refuse_other_work(folder: Path, settings: Settings) -> None:
    if registration := registered_in(folder):
        before, after = registration.settings.model_dump(), settings.model_dump()
        changed = [name for name in after if before[name] != after[name]]
        if "prompts_sha256" in changed and "shape" not in changed:
            raise InputError(
                f"{folder} was started by another release, whose prompts differ. Nothing in it is lost: `evidentiality "
                f"report` reads its finished runs, and release {registration.kit_version} can finish it."
            )
        if changed and (set(changed) - _HOW_ASKED or has_begun(folder)):
            changes = (_change(name, before[name], after[name]) for name in changed)
            raise InputError(
                f"{folder} holds a study with other settings: {'; '.join(changes)}. "
                "Restore them to resume it, or choose another --out."
            )
    elif folder.exists() and any(path.name[0] != "." and path.name != JUDGEMENTS for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty and holds no study to resume. Choose another --out.")


def _change(name: str, before: object, after: object) -> str:
    if name == "arms":
        return "the arms or their instructions changed"
    if name.endswith("_sha256") or isinstance(before, dict):
        return f"the {name.removesuffix('_sha256')} changed"
    return f"{name} was {before}, and is now {after}"


def register(folder: Path, settings: Settings, scorers: Scorers, inputs: Mapping[str, str]) -> None:
    """Freeze the settings, and keep a copy of each file that they name by hash."""
    earlier = registered_in(folder)
    if not earlier or ((earlier.settings, earlier.scorers) != (settings, scorers) and not has_begun(folder)):
        registration = Registration(registered=now(), kit_version=__version__, settings=settings, scorers=scorers)
        write_file(folder / REGISTRATION, registration.model_dump_json(indent=2) + "\n")
    for name, text in inputs.items():
        if not (folder / name).exists():
            write_file(folder / name, text)


def mark_done(folder: Path, run: RunId) -> None:
    done = Done(transcript_sha256=sha256(_whole_text(folder / str(run) / TRANSCRIPT)))
    write_file(folder / str(run) / DONE, done.model_dump_json() + "\n")
