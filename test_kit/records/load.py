"""Opening whatever a user points at as a study."""

from pathlib import Path

from test_kit.errors import InputError
from test_kit.files import read_bytes, read_text
from test_kit.records.study import DONE, REGISTRATION, TRANSCRIPT, Run, RunId, Study, read_study
from test_kit.records.transcript import parse_transcript


def load_study(path: Path) -> Study:
    if (path / REGISTRATION).is_file():
        return read_study(path.resolve().name, _study_files(path))
    if path.is_dir():
        raise InputError(f"{path} holds no study. Name a study's folder or a transcript.")
    run = Run(RunId("transcript", None, 1), parse_transcript(read_text(path), str(path)), complete=True)
    return Study(path.name, None, [run], {})


def _study_files(folder: Path) -> dict[str, bytes]:
    patterns = (REGISTRATION, "inputs/*", f"*/*/{TRANSCRIPT}", f"*/*/{DONE}")
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern) if not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): read_bytes(path) for path in paths}
