"""Auditing a folder of reports: how much of it holds, and which agreement is one source heard twice."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from evidentiality.text.figures import find_figures, is_rounding
from evidentiality.text.hedges import stance
from evidentiality.text.words import content_words, overlap
from test_kit.errors import InputError
from test_kit.files import read_bytes
from test_kit.verify.claims.auditing import Audit, AuditRow, AuditVerdict, audit
from test_kit.verify.claims.reports import read_claims
from test_kit.verify.claims.table import TABLE_SUFFIXES
from test_kit.verify.records import PAGE, write_result

if TYPE_CHECKING:
    from test_kit.stats import MeanEstimate

_DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt")
_ALIKE = 0.6
_WORDS_OF_A_COPIED_PASSAGE = 12


@dataclass(frozen=True)
class FactRate:
    """A share of facts. The 95% interval takes them as independent; the one by report does not."""

    count: int
    total: int
    mean: float
    low: float | None
    high: float | None
    by_report: "MeanEstimate"

    def __str__(self) -> str:
        text = f"{self.count} of {self.total} facts"
        if self.low is not None:
            text += f", 95% interval {self.low:.0%} to {self.high:.0%}"
        if (reports := self.by_report).low is not None:
            text += f"; by report {reports.mean:.0%}, {reports.low:.0%} to {reports.high:.0%}"
        return text


@dataclass(frozen=True)
class SharedSource:
    """A claim on which several reports agree, all from one source."""

    claim: str
    urls: tuple[str, ...]
    reports: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class FolderAudit:
    """The result of `audit_folder`. Its verdict is the worst of its reports'."""

    verdict: AuditVerdict
    reports: dict[str, Audit]  # by path within the folder
    found: FactRate | None
    true_and_supported: FactRate | None  # over the reports that were not left without a valid reviewer
    shared_sources: tuple[SharedSource, ...]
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
    folder: str | os.PathLike[str], *, out: str | os.PathLike[str] | None = None, **options: Any
) -> FolderAudit:
    """Audit every report under a folder. The options are those of `audit`; `out` is `FOLDER/all.audit` by default."""
    root = Path(folder)
    if options.get("save_ledger"):
        raise InputError(f"--save-ledger takes the claims of one report, and {root} is a folder. Name a report.")
    results = Path(out) if out else root / "all.audit"
    names, skipped = ([path.relative_to(root).as_posix() for path in paths] for paths in _find_reports(root, results))
    if not names:
        raise InputError(f"{root}: no reports found. It needs reports that quote sources, or .csv or .jsonl tables.")
    reports = {name: audit(root / name, out=results / f"{name}.audit", **options) for name in names}
    fetched = [[row for row in report.facts if row.match != "NOT_FETCHED"] for report in reports.values()]
    reviewed = [report.facts for report in reports.values() if report.reviewer and not report.reviewer.faults]
    result = FolderAudit(
        verdict=min((report.verdict for report in reports.values()), key=get_args(AuditVerdict).index),
        reports=reports,
        found=_rate([[row.match == "FOUND" for row in facts] for facts in fetched]),
        true_and_supported=_rate([[row.passed for row in facts if not row.undecided] for facts in reviewed]),
        shared_sources=tuple(_shared_sources(reports)),
        skipped=tuple(skipped),
        folder=root,
        page=results / PAGE,
    )
    write_result("folder", result)
    return result


def _find_reports(root: Path, results: Path) -> tuple[list[Path], list[Path]]:
    """The files that hold claims, and the other candidates. Sources and READMEs have links too, but are neither."""
    marked, quoting, cited, broken = set(), set(), set(), {}
    candidates = [
        path
        for path in sorted(root.rglob("*"))
        if path.suffix.lower() in TABLE_SUFFIXES + _DOCUMENT_SUFFIXES and path.is_file() and results not in path.parents
        if not any(part.startswith(".") or part.endswith(".audit") for part in path.relative_to(root).parts)
    ]
    for path in candidates:
        try:
            claims = read_claims(path, untagged=False)
            marked |= {path} if claims else set()
            claims = claims or [row for row in read_claims(path) if row.quote not in ("", row.claim.rstrip("."))]
            quoting |= {path} if claims else set()
            cited |= {os.path.realpath(path.parent / row.url.partition("#")[0].replace("\0", "")) for row in claims}
        except InputError as error:
            broken[path] = error
    kept = [path for path in candidates if path in marked or os.path.realpath(path) not in cited]
    for path in kept:  # A broken report must not drop out of the rate unseen. Other data may lie beside the reports.
        if path in broken and (
            path.suffix.lower() in _DOCUMENT_SUFFIXES or b"claim" in read_bytes(path)[:4096].lower()
        ):
            raise broken[path]
    tables = {path for path in marked if path.suffix.lower() in TABLE_SUFFIXES}
    saved = {path.with_suffix("") for path in tables}  # each stands in for the document of its name
    reports = tables | {path for path in quoting if path.with_suffix("") not in saved}
    return [path for path in kept if path in reports], [path for path in kept if path not in reports]


def _rate(reports: list[list[bool]]) -> FactRate | None:
    from test_kit import stats  # loads scipy, which one report or a replay does not need

    if not (outcomes := [outcome for report in reports for outcome in report]):
        return None
    pooled, by_report = stats.rate(map(float, outcomes)), stats.rate(sum(each) / len(each) for each in reports if each)
    return FactRate(sum(outcomes), len(outcomes), sum(outcomes) / len(outcomes), pooled.low, pooled.high, by_report)


class _ReportedFact:
    def __init__(self, report: str, row: AuditRow) -> None:
        self.report, self.row = report, row
        self.words, self.figures = content_words(row.claim), find_figures(row.claim)
        self.negated = stance(row.claim).negated
        # Its source's address and content, and a passage long enough that two sources with it are one.
        address = row.url.partition("://")[2].partition("#")[0].removeprefix("www.").rstrip("/")
        copied = row.match == "FOUND" and len(row.quote.split()) >= _WORDS_OF_A_COPIED_PASSAGE
        self.origins = {address, row.sha256 or row.url, row.quote if copied else ""} - {""}

    def agrees_with(self, other: "_ReportedFact") -> bool:
        same_quote = self.row.match == "FOUND" and self.row.quote == other.row.quote
        if self.negated != other.negated or not (same_quote or overlap(self.words, other.words) >= _ALIKE):
            return False
        fewer, more = sorted((self.figures, other.figures), key=len)
        return all(any(is_rounding(a, b) or is_rounding(b, a) for b in more) for a in fewer)


def _shared_sources(reports: dict[str, Audit]) -> Iterator[SharedSource]:
    groups: list[list[_ReportedFact]] = []
    groups_with: dict[str, list[int]] = defaultdict(list)  # by the words of a group's first claim
    for fact in (_ReportedFact(name, row) for name, report in reports.items() for row in report.facts if row.url):
        near = sorted({index for word in fact.words for index in groups_with[word]})
        if group := next((groups[index] for index in near if fact.agrees_with(groups[index][0])), None):
            group.append(fact)
            continue
        for word in fact.words:
            groups_with[word].append(len(groups))
        groups.append([fact])
    for group in groups:
        names = tuple(dict.fromkeys(fact.report for fact in group))
        # A citation that does not bear the claim out is no second source for it.
        borne_out = [fact for fact in group if fact.row.match == "FOUND" and fact.row.review in (None, "SUPPORTS")]
        if len(names) > 1 and _one_source(borne_out if len({fact.report for fact in borne_out}) > 1 else group):
            yield SharedSource(group[0].row.claim, tuple(dict.fromkeys(fact.row.url for fact in group)), names)


def _one_source(facts: Sequence[_ReportedFact]) -> bool:
    known, *waiting = (fact.origins for fact in facts)
    while linked := [origins for origins in waiting if origins & known]:
        known, waiting = known.union(*linked), [origins for origins in waiting if origins not in linked]
    return not waiting
