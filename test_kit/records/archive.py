"""Zip files: written the same way every time, and read into memory without trusting them."""

import io
import stat
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from test_kit.errors import InputError
from test_kit.files import MAX_FILE_BYTES

_MAX_MEMBERS = 400_000  # three for each run of the largest study, and to spare
MAX_TOTAL_BYTES = 1024 * 2**20
_GROW_WITH_A_STUDY = (".jsonl", ".html", ".csv", "results.json", "score.json")


def zipped(files: Mapping[str, bytes], path: Path) -> bytes:
    """What could not be read back from `path` is refused."""
    if (size := sum(map(len, files.values()))) > MAX_TOTAL_BYTES:
        raise InputError(
            f"{path} would hold {size // 2**20:,} MiB, over the limit of {MAX_TOTAL_BYTES // 2**20:,}. "
            "Share the study's folder instead: `report` reads it at any size."
        )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)  # dated 1980, whatever the clock says
            member.create_system, member.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def unzipped(path: Path) -> dict[str, bytes]:
    """Every member by name. Nothing is written to disk."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a zip: `evidentiality bundle` makes one of a study.")
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            _refuse_unsafe(path, members)
            return {member.filename: _read(archive, member) for member in members if not member.is_dir()}
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path}: not a readable zip file ({error}). Make or download it again.") from None


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # A header can understate the size. Reading no more than it states keeps memory bounded, and fails the checksum.
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _refuse_unsafe(path: Path, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > _MAX_MEMBERS or sum(member.file_size for member in members) > MAX_TOTAL_BYTES:
        raise InputError(f"{path}: refused, as it is over {_MAX_MEMBERS:,} files or {MAX_TOTAL_BYTES // 2**20} MiB.")
    seen = set()
    for member in members:
        name = member.filename
        if PureWindowsPath(name).anchor or "\\" in name or ".." in PurePosixPath(name).parts:
            fault = "points outside the archive"
        elif stat.S_ISLNK(member.external_attr >> 16):
            fault = "is a link"
        elif member.file_size > MAX_FILE_BYTES and not name.endswith(_GROW_WITH_A_STUDY):
            fault = f"is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            fault = "is not stored or deflated"
        elif name in seen:
            fault = "is there twice"
        else:
            seen.add(name)
            continue
        raise InputError(f"{path}: refused, as its member {name!r} {fault}.")
