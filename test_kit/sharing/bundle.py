"""A bundle: one reproducible zip of a study, safe to publish.

In verifying one, each file is part of the record, or is made again from it, or is named as unchecked. Nothing in it is
run, and nothing is unpacked to disk.
"""

import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import BaseModel

import evidentiality
import test_kit
from test_kit import __version__
from test_kit.errors import InputError
from test_kit.files import parse_record, sha256, write_file
from test_kit.records.archive import unzipped, zipped
from test_kit.records.judgements import REVIEWS
from test_kit.records.study import DONE, REGISTRATION, SAVED_RESULTS, Study, is_record, read_study
from test_kit.report.writing import report_files
from test_kit.results.analysis import analyse
from test_kit.results.notices import registered_results
from test_kit.results.schema import Results
from test_kit.results.scored import key_of, score_study
from test_kit.results.wording import listed
from test_kit.sharing.consistency import Verification, check_record, frozen_inputs

MANIFEST = "manifest.json"
WHAT_IT_SHOWS = "This shows that the bundle is consistent. It does not show that a model wrote the text."

_CODE = (".py", ".lark", ".html", ".css", ".js", ".json")
_KEY_SHAPED = re.compile(rb"\b(?:sk-(?:ant|proj|or)-[\w-]{16,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,})")
_SECRET_NAME = re.compile(r"(?:API_KEY|_TOKEN|_SECRET)$")
_DECIMAL = re.compile(rb"(?<!\d)(\d+\.\d{6,})")


class Manifest(BaseModel):
    format: int = 1
    kit_version: str
    code_sha256: str | None = None  # of the code that made the scores and the report; the first release gave none
    scorer: str
    files: dict[str, str]  # every other member, with its SHA-256


def write_bundle(study: Study, folder: Path, out: Path) -> None:
    content = zipped(_members(study, folder), out)
    if out.is_file() and out.read_bytes() != content:
        raise InputError(f"{out} already exists, with other contents. Choose another --out, or remove it first.")
    write_file(out, content)


def _derive(study: Study) -> tuple[Results, dict[str, bytes]]:
    """A registered study's results, and every file of its bundle that follows from its record."""
    assert study.registration
    # Named for its scenario: a folder's name is local, and would make the same study give another zip.
    named = replace(study, name=study.registration.settings.scenario)
    # An earlier scorer's saved results travel with the bundle, but cannot be checked, so nothing else rests on them.
    record = {name: content for name, content in study.files.items() if is_record(name)}
    scored = score_study(replace(named, files=record), key_of(study))
    results = analyse(scored)
    scores = {f"{each.run.id}/score.json": each.score.model_dump_json().encode() for each in scored.runs}
    earlier = registered_results(replace(scored, study=study))
    kept = {SAVED_RESULTS[0]: earlier[1]} if earlier else {}
    return results, kept | scores | report_files([scored], results=[results])


@cache
def _code_sha256() -> str:
    """Code changes between releases too, so a version cannot say whether two kits must give the same files."""
    packages = (Path(package.__path__[0]) for package in (evidentiality, test_kit))
    paths = (path for package in packages for path in package.rglob("*") if path.suffix in _CODE)
    return sha256("".join(sorted(sha256(path.read_bytes()) for path in paths)))


def _members(study: Study, folder: Path) -> dict[str, bytes]:
    if study.registration is None:
        raise InputError(f"{folder} has no registration, so nobody could verify it. Bundle a folder that `run` wrote.")
    if study.is_dry:
        raise InputError(f"{folder} is a dry run: no model wrote it, so it is no result and cannot be bundled.")
    if not any(run.complete for run in study.runs):
        raise InputError(f"{folder} has no complete run. Finish the study first: the same command resumes it.")
    if faults := check_record(study).faults:
        raise InputError(f"{folder} would not verify: {faults[0]}")
    files = {name: content for name, content in study.files.items() if is_record(name)}
    _refuse_private(files, folder)
    results, derived = _derive(study)
    files |= derived
    hashes = {name: sha256(files[name]) for name in sorted(files)}
    manifest = Manifest(
        kit_version=test_kit.__version__, code_sha256=_code_sha256(), scorer=results.scorer, files=hashes
    )
    return files | {MANIFEST: manifest.model_dump_json(indent=2).encode()}


def _refuse_private(files: Mapping[str, bytes], folder: Path) -> None:
    """Records hold no key or path of ours, but a model or a scenario can repeat one."""
    private = {value: "a key" for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= 16}
    places = (Path.home(), folder.resolve().parent)
    private |= {f"{place}{os.sep}": "a local path" for place in places if len(place.parts) > 2}
    for name, content in files.items():
        found = (what for text, what in private.items() if text.encode(errors="replace") in content)
        if what := "a key" if _KEY_SHAPED.search(content) else next(found, None):
            raise InputError(f"{folder / name} holds what looks like {what}. Run the study again without it.")


def verify_bundle(path: Path) -> Verification:
    files = unzipped(path)
    if MANIFEST not in files:
        raise InputError(f"{path} has no {MANIFEST}, so it is no bundle. Make one with `evidentiality bundle`.")
    manifest = parse_record(Manifest, files.pop(MANIFEST), f"{path}: {MANIFEST}")
    if faults := list(_hash_faults(manifest, files)):
        return Verification(faults)
    study = read_study(path.stem, {name: content for name, content in files.items() if is_record(name)})
    if study.is_dry:
        return Verification(["it is a dry run: no model wrote it."])
    record = check_record(study)
    if record.faults:
        return record
    results, derived = _derive(study)
    names = sorted(files.keys() - _read_from(study) - {SAVED_RESULTS[0]} | derived.keys())
    differing = [name for name in names if name not in files or not _is_same(files[name], derived.get(name))]
    unchecked = list(record.unchecked)
    if any(name.startswith(f"{REVIEWS}/") for name in files):
        unchecked.append("A blind review's answers are taken as given.")
    if SAVED_RESULTS[0] in files:
        unchecked.append(f"{SAVED_RESULTS[0]} is what an earlier scorer is said to have found.")
    if manifest.code_sha256 == _code_sha256():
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
    inputs = {REGISTRATION, *frozen_inputs(study.registration.settings)}
    return inputs | {name for name in study.files if name.endswith((".jsonl", DONE)) or name.startswith(f"{REVIEWS}/")}


def _is_same(saved: bytes, made: bytes | None) -> bool:
    """The last digits of a long decimal differ from one machine to the next."""
    if made is None or saved == made:
        return saved == made
    then, now = _DECIMAL.split(saved), _DECIMAL.split(made)
    pairs = zip(then[1::2], now[1::2], strict=False)
    return then[::2] == now[::2] and all(math.isclose(float(a), float(b), abs_tol=1e-8) for a, b in pairs)
