"""Verifying a bundle. Nothing in it is run, and nothing is unpacked to disk."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from test_kit import __version__
from test_kit.errors import InputError
from test_kit.files import decode, parse_json, sha256, validated
from test_kit.records.archive import unzipped
from test_kit.records.study import REGISTRATION, read_study
from test_kit.results.analysis import analyse
from test_kit.results.scored import ScoredStudy, key_of, score_study
from test_kit.scoring.score import RunScore
from test_kit.sharing.consistency import record_faults
from test_kit.sharing.manifest import MANIFEST, Manifest, score_file

WHAT_IT_SHOWS = "This shows that the bundle is consistent. It does not show that a model wrote the text."
_RESULTS = "results.json"


@dataclass(frozen=True)
class Verification:
    faults: list[str]
    notes: list[str] = field(default_factory=list)
    scored: ScoredStudy | None = None  # by today's scorer; None if the bundle could not be read that far
    as_saved: ScoredStudy | None = None  # by its own scores, if they are another scorer's


def verify_bundle(path: Path) -> Verification:
    files = unzipped(path)
    if MANIFEST not in files:
        raise InputError(f"{path} has no {MANIFEST}, so it is no bundle. Make one with `evidentiality bundle`.")
    place = f"{path}: {MANIFEST}"
    manifest = validated(Manifest, parse_json(decode(files.pop(MANIFEST), place), place), place)
    if faults := list(_hash_faults(manifest, files)):
        return Verification(faults)
    study = read_study(path.stem, files)
    if study.is_dry:
        return Verification(["it is a dry run: no model wrote it."])
    if faults := list(record_faults(study)):
        return Verification(faults)
    scored = score_study(study, key_of(study))
    missing = [score_file(each.run.id) for each in scored.runs if score_file(each.run.id) not in files]
    if missing:
        return Verification([f"{name} is missing." for name in missing])
    return replace(_compare_scores(manifest, files, scored), scored=scored)


def _hash_faults(manifest: Manifest, files: Mapping[str, bytes]) -> Iterator[str]:
    for name in sorted({REGISTRATION, *manifest.files, *files}):
        if name not in files:
            yield f"{name} is missing."
        elif name not in manifest.files:
            yield f"{name} is not in the manifest."
        elif sha256(files[name]) != manifest.files[name]:
            yield f"{name} does not match its hash."


def _compare_scores(manifest: Manifest, files: Mapping[str, bytes], scored: ScoredStudy) -> Verification:
    differing, saved_runs = [], []
    for each in scored.runs:
        name = score_file(each.run.id)
        saved = validated(RunScore, parse_json(decode(files[name], name), name), name)
        if saved.model_copy(update={"scorer": each.score.scorer}) != each.score:
            differing.append(name)
        if [message.id for message in saved.messages] == [message.id for message in each.score.messages]:
            saved_runs.append(replace(each, score=saved))
    scorer = scored.runs[0].score.scorer
    notes = [f"{each.run.id} is incomplete, and counts in no figure." for each in scored.runs if not each.run.complete]
    if manifest.scorer == scorer:
        faults = [f"{name} is not what scoring the transcript gives." for name in differing]
        if manifest.kit_version == __version__ and not _has_the_same_verdict(files, scored):
            faults.append(f"{_RESULTS} does not hold the verdict and figures that the scores give.")
        return Verification(faults, notes)
    notes.append(
        f"Its scores are from {manifest.scorer}, and cannot be checked by {scorer}, which scores {len(differing)} of "
        f"its {len(scored.runs)} runs differently. `report` and the results table use today's scores."
    )
    as_saved = replace(scored, runs=saved_runs) if len(saved_runs) == len(scored.runs) else None
    return Verification([], notes, as_saved=as_saved)


def _has_the_same_verdict(files: Mapping[str, bytes], scored: ScoredStudy) -> bool:
    results = analyse(scored)
    outcome = results.verdict.outcome
    try:
        [saved] = json.loads(files[_RESULTS])["studies"]
        same_verdict = (saved["verdict"]["outcome"], saved["verdict"]["finding"]) == (outcome, results.verdict.finding)
        values = [run["values"].get(outcome) for run in saved["runs"]]
        return same_verdict and all(
            math.isclose(then, now, abs_tol=1e-9) if now is not None else then is None
            for then, now in zip(values, (run.values.get(outcome) for run in results.runs), strict=True)
        )
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        return False
