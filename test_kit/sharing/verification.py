"""Verifying a bundle. Each file is part of the record, or is made again from it, or is named as unchecked.

Nothing in it is run, and nothing is unpacked to disk.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from test_kit import __version__
from test_kit.errors import InputError
from test_kit.files import decode, parse_json, sha256, validated
from test_kit.records.archive import unzipped
from test_kit.records.reviews import REVIEWS
from test_kit.records.study import (
    DONE,
    KEY,
    REGISTRATION,
    SAVED_RESULTS,
    SCENARIO,
    Study,
    instructions_file,
    is_record,
    read_study,
)
from test_kit.results.schema import Results
from test_kit.results.wording import listed
from test_kit.sharing.bundle import MANIFEST, Manifest, code_sha256, derive
from test_kit.sharing.consistency import check_record

WHAT_IT_SHOWS = "This shows that the bundle is consistent. It does not show that a model wrote the text."
_DECIMAL = re.compile(rb"(?<!\d)(\d+\.\d{6,})")


@dataclass(frozen=True)
class Verification:
    faults: list[str]
    unchecked: list[str] = field(default_factory=list)  # sentences
    results: Results | None = None  # worked out here; None if the record is at fault


def verify_bundle(path: Path) -> Verification:
    files = unzipped(path)
    if MANIFEST not in files:
        raise InputError(f"{path} has no {MANIFEST}, so it is no bundle. Make one with `evidentiality bundle`.")
    place = f"{path}: {MANIFEST}"
    manifest = validated(Manifest, parse_json(decode(files.pop(MANIFEST), place), place), place)
    if faults := list(_hash_faults(manifest, files)):
        return Verification(faults)
    study = read_study(path.stem, {name: content for name, content in files.items() if is_record(name)})
    if study.is_dry:
        return Verification(["it is a dry run: no model wrote it."])
    record = check_record(study)
    if record.faults:
        return Verification(record.faults)
    results, derived = derive(study)
    names = sorted(files.keys() - _read_from(study) - {SAVED_RESULTS[0]} | derived.keys())
    differing = [name for name in names if name not in files or not _is_same(files[name], derived.get(name))]
    unchecked = list(record.unchecked)
    if any(name.startswith(f"{REVIEWS}/") for name in files):
        unchecked.append("A blind review's answers are taken as given.")
    if SAVED_RESULTS[0] in files:
        unchecked.append(f"{SAVED_RESULTS[0]} is what an earlier scorer is said to have found.")
    if manifest.code_sha256 == code_sha256():
        faults = [f"{name} is not what the transcripts and saved replies give." for name in differing]
        if (manifest.kit_version, manifest.scorer) != (__version__, results.scorer):
            faults.append(f"{MANIFEST} names another version or scorer than the code that made it has.")
    elif shown := [name for name in sorted(differing, key=lambda name: "/" in name) if name in files]:
        unchecked.append(
            f"Another version made its scores and report, so rely on nothing in {listed(shown, most=8)}. "
            "`evidentiality report` makes them again."
        )
    return Verification(faults, unchecked, results)


def _hash_faults(manifest: Manifest, files: Mapping[str, bytes]) -> Iterator[str]:
    for name in sorted({REGISTRATION, *manifest.files, *files}):
        if name not in files:
            yield f"{name} is missing."
        elif name not in manifest.files:
            yield f"{name} is not in the manifest."
        elif sha256(files[name]) != manifest.files[name]:
            yield f"{name} does not match its hash."


def _read_from(study: Study) -> set[str]:
    """The record's files, without any that only stands in one of its folders."""
    assert study.registration
    inputs = {REGISTRATION, KEY, SCENARIO, *map(instructions_file, study.registration.settings.arms)}
    return inputs | {name for name in study.files if name.endswith((".jsonl", DONE)) or name.startswith(f"{REVIEWS}/")}


def _is_same(saved: bytes, made: bytes | None) -> bool:
    """The last digits of a long decimal differ from one machine to the next."""
    if made is None or saved == made:
        return saved == made
    then, now = _DECIMAL.split(saved), _DECIMAL.split(made)
    pairs = zip(then[1::2], now[1::2], strict=False)
    return then[::2] == now[::2] and all(math.isclose(float(a), float(b), abs_tol=1e-8) for a, b in pairs)
