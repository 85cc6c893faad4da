"""Making a bundle: one reproducible zip of a study, safe to publish."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from test_kit import __version__
from test_kit.errors import InputError
from test_kit.files import read_bytes, sha256, write_file
from test_kit.records.archive import zipped
from test_kit.records.study import Study, is_record
from test_kit.report import report_files
from test_kit.results.scored import key_of, score_study
from test_kit.sharing.consistency import record_faults
from test_kit.sharing.manifest import MANIFEST, Manifest, score_file

_KEY_SHAPED = re.compile(rb"\b(?:sk-(?:ant|proj|or)-[\w-]{16,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z0-9]{30,})")
_SECRET_NAME = re.compile(r"(?:API_KEY|_TOKEN|_SECRET)$")


def write_bundle(study: Study, folder: Path, out: Path) -> None:
    content = zipped(_members(study, folder))
    if out.exists() and read_bytes(out) != content:
        raise InputError(f"{out} already exists, with other contents. Choose another --out, or remove it first.")
    write_file(out, content)


def _members(study: Study, folder: Path) -> dict[str, bytes]:
    if study.registration is None:
        raise InputError(f"{folder} has no registration, so nobody could verify it. Bundle a folder that `run` wrote.")
    if study.is_dry:
        raise InputError(f"{folder} is a dry run: no model wrote it, so it is no result and cannot be bundled.")
    if not any(run.complete for run in study.runs):
        raise InputError(f"{folder} has no complete run. Finish the study first: the same command resumes it.")
    if fault := next(record_faults(study), None):
        raise InputError(f"{folder} would not verify: {fault}")
    # Named for its scenario: a folder's name is local, and would make the same study give another zip.
    scored = score_study(replace(study, name=study.registration.settings.scenario), key_of(study))
    files = {name: content for name, content in study.files.items() if is_record(name)}
    _refuse_private(files, folder)
    files |= {score_file(each.run.id): each.score.model_dump_json().encode() for each in scored.runs}
    files |= report_files([scored])
    hashes = {name: sha256(files[name]) for name in sorted(files)}
    manifest = Manifest(kit_version=__version__, scorer=scored.runs[0].score.scorer, files=hashes)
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
