"""Auditing one report: match its quotes, review its pairs, decide, record."""

import os
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

import evidentiality
from test_kit.errors import InputError
from test_kit.files import now, read_bytes, sha256
from test_kit.verify.claims.fetching import Unavailable
from test_kit.verify.claims.reports import read_claims
from test_kit.verify.claims.reviewers import Examination, Pair, Review, Reviewer, examine
from test_kit.verify.claims.sources import NotFetched, SourceOrigin, SourceStore, as_seen_from
from test_kit.verify.claims.table import ClaimRow, ClaimTag, write_table
from test_kit.verify.records import PAGE, write_result

AuditVerdict = Literal["REJECTED", "EMPTY", "UNVERIFIED", "TRUSTED"]  # the worst first

SHARE_TO_TRUST = Fraction(80, 100)


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    """A claim, and what each step made of it."""

    claim_id: str
    tag: ClaimTag
    claim: str
    url: str
    quote: str  # once found, as the source has it
    cites: tuple[str, ...]
    answers_objective: bool
    match: Literal["FOUND", "NOT_FOUND", "NOT_FETCHED", "URL_DEAD"] | None = None  # None if it needs no source
    review: Review | Literal["UNSCORED"] | None = None  # None if no valid reviewer was asked
    detail: str = ""
    nearest: str = ""  # what the source says instead
    origin: SourceOrigin | None = None
    sha256: str | None = None
    retrieved_at: str | None = None

    @property
    def passed(self) -> bool:
        return self.match == "FOUND" and self.review == "SUPPORTS"

    @property
    def undecided(self) -> bool:
        """Whether it could yet turn out either way."""
        return self.match == "NOT_FETCHED" or self.review == "UNSCORED"


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The result of `audit`."""

    verdict: AuditVerdict
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    rows: tuple[AuditRow, ...]
    reviewer: Examination | None
    file: Path
    file_sha256: str
    seed: int
    checked_at: str
    page: Path

    @property
    def passed(self) -> bool:
        return self.verdict == "TRUSTED"

    @property
    def facts(self) -> list[AuditRow]:
        return [row for row in self.rows if row.tag == "F"]

    def register(self, ledger: "evidentiality.Ledger", name: str) -> None:
        """Make the facts that passed, and no other row, a source called `name`."""
        if not self.passed:
            raise ValueError(f"Only a TRUSTED audit is a source. This one is {self.verdict}: {self.reasons[0]}")
        ledger.add_source(name, "\n\n".join(row.claim for row in self.facts if row.passed))

    def to_dict(self) -> dict[str, Any]:
        rows = [asdict(row) | {"passed": row.passed} for row in self.rows]
        return {"format": 1, **asdict(self), "rows": rows, "file": str(self.file), "page": str(self.page)}


def audit(
    file: str | os.PathLike[str],
    *,
    reviewer: Reviewer | None = None,
    author: str | None = None,
    fetch: bool = False,
    offline: bool = False,
    allow_private: bool = False,
    allow_outside: bool = False,
    save_ledger: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Audit:
    """Check the claims of a report, or of a CSV or JSON Lines table, against their sources.

    The keywords are the options of the `audit` command. With no `reviewer`, quotes are only matched.
    """
    path = Path(file)
    if fetch and offline:
        raise InputError("--fetch and --offline contradict each other. Give one.")
    if not (claims := read_claims(path)):
        raise InputError(
            f"{path}: no claims found. Cite a source in each sentence that states a fact, tag statements [F], label "
            "them (m)…(/m: source), or give a .csv or .jsonl table of claim_id, tag, claim, url and quote."
        )
    if save_ledger:
        saved = Path(save_ledger)
        moved = [row.model_copy(update={"url": as_seen_from(saved.parent, row.url, path)}) for row in claims]
        write_table(saved, moved)

    folder = Path(out) if out else path.with_name(f"{path.stem}.audit")
    sources = SourceStore(path, folder, fetch=fetch, offline=offline, private=allow_private, outside=allow_outside)
    # Once any fact is marked as answering the objective, the unmarked ones do not.
    unmarked_answer = not any(claim.answers_objective for claim in claims if claim.tag == "F")
    try:
        rows = [_matched(claim, sources, unmarked_answer) for claim in claims]
    finally:
        sources.save_index()
    rows, examination = _reviewed(rows, reviewer, author, seed) if reviewer else (rows, None)

    warnings = []
    if copied := sum(row.origin == "copy" for row in rows):
        warnings.append(f"For {copied} of the rows the source was a copy kept from an earlier audit.")
    if examination and examination.same_family:
        warnings.append(f"The reviewer, {examination.name}, is of the author's model family and may share its errors.")
    verdict, reasons = _decide([row for row in rows if row.tag == "F"], examination)
    result = Audit(
        verdict=verdict,
        reasons=tuple(reasons),
        warnings=tuple(warnings),
        rows=tuple(rows),
        reviewer=examination,
        file=path,
        file_sha256=sha256(read_bytes(path)),
        seed=seed,
        checked_at=now(),
        page=folder / PAGE,
    )
    write_result("audit", result)
    return result


def _matched(claim: ClaimRow, sources: SourceStore, unmarked_answer: bool) -> AuditRow:
    answers = unmarked_answer if claim.answers_objective is None else claim.answers_objective
    written = claim.model_dump(include={"claim_id", "tag", "claim", "url", "quote", "cites"})
    row = AuditRow(**written, answers_objective=answers and claim.tag == "F")
    if claim.tag != "F" and (claim.cites or not (claim.url and claim.quote)):
        return row
    if isinstance(source := sources.get(claim.url, claim.sha256), Unavailable):
        return replace(row, match="NOT_FETCHED" if isinstance(source, NotFetched) else "URL_DEAD", detail=str(source))
    origin, copy, text = source
    row = replace(row, match="NOT_FOUND", origin=origin, sha256=copy.sha256, retrieved_at=copy.retrieved_at)
    if claim.sha256 and claim.sha256 != copy.sha256:
        when = f" on {claim.retrieved_at}" if claim.retrieved_at else ""
        return replace(row, detail=f"the source is not the one cited{when}: its SHA-256 differs")
    if quote := text.find(claim.quote):
        return replace(row, match="FOUND", quote=quote)
    return replace(
        row, detail="" if claim.quote else "no quote is given", nearest=text.nearest(claim.quote or claim.claim)
    )


def _reviewed(
    rows: list[AuditRow], reviewer: Reviewer, author: str | None, seed: int
) -> tuple[list[AuditRow], Examination]:
    found = [row for row in rows if row.match == "FOUND"]
    facts = {row.claim_id: row for row in found if row.tag == "F"}
    pairs = {row.claim_id: Pair(row.claim, row.quote) for row in found if row.tag in ("F", "O")}
    for row in rows:
        if row.tag == "I" and row.cites and all(name in facts for name in row.cites):
            pairs[row.claim_id] = Pair(row.claim, "\n".join(facts[name].claim for name in row.cites))
    answers, examination = examine(reviewer, pairs, list(facts), author=author, seed=seed)

    def judged(row: AuditRow) -> AuditRow:
        unsound = ", ".join(name for name in row.cites if name not in facts or answers[name] != "SUPPORTS")
        if row.tag == "I" and (unsound or not row.cites):
            detail = f"not a fact that passed: {unsound}" if unsound else "cites no fact"
            return replace(row, review="INSUFFICIENT", detail=detail)
        return replace(row, review=answers[row.claim_id] or "UNSCORED") if row.claim_id in answers else row

    return [judged(row) for row in rows] if examination.valid else rows, examination


def _decide(facts: list[AuditRow], reviewer: Examination | None) -> tuple[AuditVerdict, list[str]]:
    answering = [row for row in facts if row.answers_objective]
    if not answering:
        return "EMPTY", ["No fact answers the objective."]
    if not any(row.match == "FOUND" or row.undecided for row in answering):
        return "EMPTY", [f"No fact that answers the objective has its quote in its source (0 of {len(answering)})."]
    gaps = []  # any of them might hide a contradiction
    if unfetched := sum(row.match == "NOT_FETCHED" for row in facts):
        gaps.append(f"The source was not fetched for {unfetched} of {len(facts)} facts. Pass --fetch to get it.")
    if unscored := sum(row.review == "UNSCORED" for row in facts):
        gaps.append(f"The reviewer gave no readable answer for {unscored} of {len(facts)} facts.")
    if reviewer is None or not reviewer.valid:
        faults = reviewer.faults if reviewer else ["No reviewer was named to check that they support the claims."]
        found = sum(row.match == "FOUND" for row in facts)
        return "UNVERIFIED", [*gaps, f"Quotes were found for {found} of {len(facts)} facts.", *faults]

    if not any(row.passed or row.undecided for row in answering):
        return "EMPTY", [f"No fact that answers the objective is both found and supported (0 of {len(answering)})."]
    passed = sum(row.passed for row in facts)
    tally = f"{passed} of {len(facts)} facts are found and supported; {float(SHARE_TO_TRUST):.0%} are needed."
    if contradicted := [row.claim_id for row in facts if row.review == "CONTRADICTS"]:
        return "REJECTED", [f"Contradicted by the quote: {', '.join(contradicted)}.", tally]
    if passed + unfetched + unscored < SHARE_TO_TRUST * len(facts):
        return "REJECTED", [tally]
    if gaps:
        return "UNVERIFIED", [*gaps, tally]
    return "TRUSTED", [tally, "None is contradicted, and the reviewer passed both of its tests."]
