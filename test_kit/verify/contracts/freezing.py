"""The files under test, read once, and the lock that pins their digests between runs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from test_kit.errors import InputError
from test_kit.files import parse_json, read_bytes, read_text, sha256, validated, write_file
from test_kit.verify.contracts.contract import Contract

MAX_FILES = 10_000
MAX_TOTAL_BYTES = 256 * 2**20

_BY_PRODUCTS = {".git", "__pycache__", ".pytest_cache"}


@dataclass(frozen=True)
class FrozenFile:
    content: bytes
    executable: bool


class Digests(BaseModel):
    format: Literal[1] = 1
    contract: str
    cases: list[str]
    files: dict[str, str]


def read_files(contract: Contract, out: Path) -> dict[str, FrozenFile]:
    """The listed files that exist. A listed folder never brings the cases or earlier results along."""
    folder = contract.path.parent
    withheld = {path.resolve() for path in (*contract.digests, lock_path(contract))}
    results = {(out / name).resolve() for name in ("replay.json", "report.html")}
    files: dict[str, FrozenFile] = {}
    size = 0
    for name in contract.terms.files:
        listed = folder / name
        for path in _walk(listed) if listed.is_dir() else [listed]:
            if not path.is_file() or (path != listed and path.resolve() in withheld | results):
                continue
            if not path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{path}: links to a file outside the contract's folder. Copy the file in.")
            content = read_bytes(path)
            files[path.relative_to(folder).as_posix()] = FrozenFile(content, bool(path.stat().st_mode & 0o100))
            size += len(content)
            if len(files) > MAX_FILES or size > MAX_TOTAL_BYTES:
                raise InputError(
                    f"{contract.path}: `files` is over the limit of {MAX_FILES:,} files or "
                    f"{MAX_TOTAL_BYTES // 2**20} MiB. List only what the commands need."
                )
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _BY_PRODUCTS and not name.endswith(".replay"))
        yield from (Path(parent, name) for name in sorted(names))


def digests_of(contract: Contract, files: dict[str, FrozenFile]) -> Digests:
    own, *cases = contract.digests.values()
    return Digests(contract=own, cases=cases, files={name: sha256(file.content) for name, file in files.items()})


def lock_path(contract: Contract) -> Path:
    return contract.path.with_name(f"{contract.path.name}.lock")


def write_lock(contract: Contract, digests: Digests) -> None:
    write_file(lock_path(contract), digests.model_dump_json(indent=2) + "\n")


def changed_since_lock(contract: Contract, digests: Digests) -> list[str]:
    """What differs from the lock, if there is one. Cases may be added to a frozen contract, but not altered."""
    path = lock_path(contract)
    if not path.exists():
        return []
    locked = validated(Digests, parse_json(read_text(path), str(path)), str(path))
    changed = sorted({name for name, _ in locked.files.items() ^ digests.files.items()})
    if locked.contract != digests.contract:
        changed.append(contract.path.name)
    if set(locked.cases) - set(digests.cases):
        changed.append("the file of cases")
    return changed
