"""Auditing a folder of reports: how much of it holds, and which agreement is one source heard twice."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from test_kit.errors import InputError
from test_kit.verify.claims.auditing import audit
from test_kit.verify.claims.echoes import Echo, find_echoes
from test_kit.verify.claims.extraction import read_claims
from test_kit.verify.claims.ledger_file import LEDGER_SUFFIXES
from test_kit.verify.claims.result import Audit, Verdict
from test_kit.verify.claims.reviewers import Reviewer
from test_kit.verify.pages import PAGE, write_result

if TYPE_CHECKING:
    from test_kit.stats import Estimate

_DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt")
_WORST_FIRST: tuple[Verdict, ...] = ("REJECTED", "EMPTY", "UNVERIFIED", "TRUSTED")


@dataclass(frozen=True, kw_only=True)
class Rate:
    """A share of facts. The 95% interval takes them as independent; the one by report does not."""

    count: int
    total: int
    mean: float
    low: float | None
    high: float | None
    by_report: "Estimate"

    def __str__(self) -> str:
        text = f"{self.count} of {self.total} facts"
        if self.low is not None:
            text += f", 95% interval {self.low:.0%} to {self.high:.0%}"
        if (reports := self.by_report).low is not None:
            text += f"; by report {reports.mean:.0%}, {reports.low:.0%} to {reports.high:.0%}"
        return text


@dataclass(frozen=True, kw_only=True)
class FolderAudit:
    """The result of `audit_folder`. Its verdict is the worst of its reports'."""

    verdict: Verdict
    reports: dict[str, Audit]  # by path within the folder
    found: Rate | None
    true_and_supported: Rate | None  # over the reports that were not left without a valid reviewer
    shared_sources: tuple[Echo, ...]
    skipped: tuple[str, ...]
    folder: Path
    page: Path

    @property
    def passed(self) -> bool:
        return self.verdict == "TRUSTED"

    def to_dict(self) -> dict[str, Any]:
        reports = {name: report.to_dict() for name, report in self.reports.items()}
        rows = [{"report": name, **row} for name, report in reports.items() for row in report.pop("rows")]
        paths = {"folder": str(self.folder), "page": str(self.page)}
        return {"format": 1, **asdict(self), "reports": reports, "rows": rows, **paths}


def audit_folder(
    folder: str | os.PathLike[str],
    *,
    reviewer: Reviewer | None = None,
    author: str | None = None,
    fetch: bool = False,
    offline: bool = False,
    allow_private: bool = False,
    allow_outside: bool = False,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> FolderAudit:
    """Audit every report under a folder. The options are those of `audit`; `out` is `FOLDER/all.audit` by default."""
    root = Path(folder)
    results = Path(out) if out else root / "all.audit"
    paths, skipped = _find_reports(root, results)
    reports = {}
    for path in paths:
        name = path.relative_to(root).as_posix()
        reports[name] = audit(
            path,
            reviewer=reviewer,
            author=author,
            fetch=fetch,
            offline=offline,
            allow_private=allow_private,
            allow_outside=allow_outside,
            out=results / f"{name}.audit",
            seed=seed,
        )
    everything = [report.facts for report in reports.values()]
    reviewed = [report.facts for report in reports.values() if report.reviewer and not report.reviewer.faults]
    result = FolderAudit(
        verdict=min((report.verdict for report in reports.values()), key=_WORST_FIRST.index),
        reports=reports,
        found=_rate([[row.match == "FOUND" for row in facts] for facts in everything]),
        true_and_supported=_rate([[row.passed for row in facts if row.review != "UNSCORED"] for facts in reviewed]),
        shared_sources=tuple(find_echoes(reports)),
        skipped=tuple(path.relative_to(root).as_posix() for path in skipped),
        folder=root,
        page=results / PAGE,
    )
    write_result("folder", result)
    return result


def _find_reports(root: Path, results: Path) -> tuple[list[Path], list[Path]]:
    """The files that hold claims, and the other candidates. A file that some report cites is a source."""
    reports, cited = [], set()
    others: dict[Path, InputError | None] = {}
    for path in _candidates(root, results):
        try:
            claims = read_claims(path)
        except InputError as error:
            others[path] = error
            continue
        cited |= {os.path.normpath(path.parent / claim.url.partition("#")[0]) for claim in claims}
        if claims:
            reports.append(path)
        else:
            others[path] = None
    skipped = [path for path in others if os.path.normpath(path) not in cited]
    for path in skipped:
        # A broken report must not drop out of the rate unseen. Other data may lie beside the reports.
        if (fault := others[path]) and (path.suffix.lower() in _DOCUMENT_SUFFIXES or _names_claims(path)):
            raise fault
    saved = {path.with_suffix("") for path in reports if path.suffix.lower() in LEDGER_SUFFIXES}
    superseded = [
        path for path in reports if path.suffix.lower() in _DOCUMENT_SUFFIXES and path.with_suffix("") in saved
    ]
    if not reports:
        raise InputError(f"{root}: no reports found. It needs tagged or labelled documents, or .csv or .jsonl ledgers.")
    return [path for path in reports if path not in superseded], sorted(skipped + superseded)


def _candidates(root: Path, results: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not name.endswith(".audit") and Path(parent, name) != results
        )
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (
            path for path in paths if path.suffix.lower() in LEDGER_SUFFIXES + _DOCUMENT_SUFFIXES and path.is_file()
        )


def _names_claims(path: Path) -> bool:
    with path.open("rb") as file:
        return b"claim" in file.read(4096).replace(b"\0", b"").lower()


def _rate(reports: list[list[bool]]) -> Rate | None:
    from test_kit import stats  # loads scipy, which one report or a replay does not need

    outcomes = [outcome for report in reports for outcome in report]
    if not outcomes:
        return None
    pooled = stats.rate(map(float, outcomes))
    by_report = stats.rate(sum(report) / len(report) for report in reports if report)
    count, total = sum(outcomes), len(outcomes)
    return Rate(count=count, total=total, mean=count / total, low=pooled.low, high=pooled.high, by_report=by_report)
