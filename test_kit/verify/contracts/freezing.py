"""The files under test, read once, and the lock that pins their digests between runs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from test_kit.errors import InputError
from test_kit.files import read_bytes, read_json, sha256, write_file
from test_kit.verify.contracts.contract import Contract

MAX_FILES, MAX_TOTAL_MIB = 10_000, 256

_BY_PRODUCTS = {".git", "__pycache__", ".pytest_cache"}


class FrozenFile(NamedTuple):
    content: bytes
    executable: bool


class Digests(BaseModel):
    format: Literal[1] = 1
    contract: str
    cases: list[str]
    files: dict[str, str]


class Snapshot:
    """The listed files that exist. A listed folder never brings the cases or earlier results along."""

    def __init__(self, contract: Contract, out: Path) -> None:
        self._contract, self._folder = contract, contract.path.parent
        self._lock = contract.path.with_name(f"{contract.path.name}.lock")
        withheld = {
            path.resolve() for path in (*contract.digests, self._lock, out / "replay.json", out / "report.html")
        }
        self.files: dict[str, FrozenFile] = {}
        size = 0
        for listed in (self._folder / name for name in contract.terms.files):
            for path in _walk(listed) if listed.is_dir() else [listed]:
                if not path.is_file() or (path != listed and path.resolve() in withheld):
                    continue
                if not path.resolve().is_relative_to(self._folder.resolve()):
                    raise InputError(f"{path}: links to a file outside the contract's folder. Copy the file in.")
                file = FrozenFile(read_bytes(path), bool(path.stat().st_mode & 0o100))
                self.files[path.relative_to(self._folder).as_posix()] = file
                if len(self.files) > MAX_FILES or (size := size + len(file.content)) > MAX_TOTAL_MIB * 2**20:
                    limit = f"{MAX_FILES:,} files or {MAX_TOTAL_MIB} MiB"
                    raise InputError(
                        f"{contract.path}: `files` is over the limit of {limit}. List only what is needed."
                    )
        own, *cases = contract.digests.values()
        self.digests = Digests(
            contract=own, cases=cases, files={name: sha256(f.content) for name, f in self.files.items()}
        )

    def missing(self) -> Iterator[str]:
        """A control that cannot find its script refuses everything, and would look caught."""
        folder, terms = self._folder, self._contract.terms
        yield from (
            f"{name!r} is in `files` but does not exist." for name in terms.files if not (folder / name).exists()
        )
        for name in dict.fromkeys(argument.removeprefix("./") for argument in (*terms.command, *terms.control)):
            if name not in self.files and not Path(name).is_absolute() and os.path.isfile(folder / name):  # noqa: PTH113
                yield f"A command names {name!r}, which is not in the clean copy. Add it to `files`."

    def freeze(self) -> None:
        write_file(self._lock, self.digests.model_dump_json(indent=2) + "\n")

    def changed(self) -> list[str]:
        """What differs from the lock, if there is one. Cases may be added to a frozen contract, but not altered."""
        locked = read_json(Digests, self._lock) if self._lock.exists() else self.digests
        changed = sorted({name for name, _ in locked.files.items() ^ self.digests.files.items()})
        changed += [self._contract.path.name] if locked.contract != self.digests.contract else []
        return changed + (["the file of cases"] if set(locked.cases) - set(self.digests.cases) else [])


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _BY_PRODUCTS and not name.endswith(".replay"))
        yield from (Path(parent, name) for name in sorted(names))
