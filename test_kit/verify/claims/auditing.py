"""Auditing one report: match its quotes, review its pairs, decide, record."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from test_kit.errors import InputError
from test_kit.files import read_bytes, sha256
from test_kit.verify.claims.examination import Examination, examine
from test_kit.verify.claims.extraction import read_claims
from test_kit.verify.claims.fetching import Unavailable
from test_kit.verify.claims.ledger_file import LEDGER_SUFFIXES, Claim, write_ledger
from test_kit.verify.claims.matching import find_quote
from test_kit.verify.claims.result import Audit, AuditRow, decide
from test_kit.verify.claims.reviewers import Pair, Reviewer
from test_kit.verify.claims.sources import NOT_FETCHED, Access, Sources, as_seen_from
from test_kit.verify.pages import PAGE, write_result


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
    """Check a report's claims against its sources.

    Args:
        file: A labelled document, a tagged Markdown report, or a CSV or JSON Lines ledger.
        reviewer: Judges whether each quote supports its claim. With none, quotes are only matched.
        author: The id of the model that wrote the report, to flag a reviewer of its family.
        fetch: Download URLs. Otherwise a URL is read only from a copy kept earlier.
        offline: Read nothing but the kept copies, for files too.
        allow_private: Also fetch from private and loopback addresses.
        allow_outside: Also read files outside the folder of `file`.
        save_ledger: A new CSV or JSON Lines file for the extracted claims.
        out: The folder for the record, the page and the copies; `NAME.audit` beside the file by default.
        seed: Chooses the decoys.
    """
    path = Path(file)
    if fetch and offline:
        raise InputError("--fetch and --offline contradict each other. Give one.")
    claims = read_claims(path)
    if not claims:
        raise InputError(
            f"{path}: no claims found. Tag statements [F], [O], [I], [U] or [Q], label them (m)…(/m: source), "
            "or give a .csv or .jsonl ledger with rows of claim_id, tag, claim, url and quote."
        )
    if save_ledger:
        _save(claims, path, Path(save_ledger))

    folder = Path(out) if out else path.with_name(f"{path.stem}.audit")
    access = Access(fetch=fetch, offline=offline, allow_private=allow_private, allow_outside=allow_outside)
    sources = Sources(path, folder / "sources", access)
    # Once any fact is marked as answering the objective, the unmarked ones do not.
    unmarked_answer = not any(claim.answers_objective for claim in claims if claim.tag == "F")
    try:
        rows = [_matched(claim, sources, unmarked_answer) for claim in claims]
    finally:
        sources.save_index()
    examination = None
    if reviewer:
        rows, examination = _reviewed(rows, reviewer, author, seed)

    verdict, reasons = decide(rows, examination)
    result = Audit(
        verdict=verdict,
        reasons=tuple(reasons),
        warnings=tuple(_warnings(rows, examination)),
        rows=tuple(rows),
        reviewer=examination,
        file=path,
        file_sha256=sha256(read_bytes(path)),
        seed=seed,
        checked_at=datetime.now(UTC).isoformat(timespec="seconds"),
        page=folder / PAGE,
    )
    write_result("audit", result)
    return result


def _save(claims: list[Claim], report: Path, path: Path) -> None:
    if path.suffix.lower() not in LEDGER_SUFFIXES:
        raise InputError(f"{path}: a ledger is saved as .csv or .jsonl. Change the name.")
    if path.exists():
        raise InputError(f"{path}: already exists, and may hold your edits. Remove it or choose another name.")
    moved = [claim.model_copy(update={"url": as_seen_from(path.parent, claim.url, report)}) for claim in claims]
    write_ledger(path, moved)


def _matched(claim: Claim, sources: Sources, unmarked_answer: bool) -> AuditRow:
    answers = unmarked_answer if claim.answers_objective is None else claim.answers_objective
    row = AuditRow(
        **claim.model_dump(include={"claim_id", "tag", "claim", "url", "quote", "cites"}),
        answers_objective=answers and claim.tag == "F",
    )
    if claim.tag != "F" and (claim.cites or not (claim.url and claim.quote)):
        return row
    try:
        source = sources.get(claim.url, claim.sha256)
    except Unavailable as error:
        return replace(row, match="URL_DEAD", detail=str(error))
    row = replace(row, match="NOT_FOUND", origin=source.origin, sha256=source.sha256, retrieved_at=source.retrieved_at)
    if claim.sha256 and claim.sha256 != source.sha256:
        when = f" on {claim.retrieved_at}" if claim.retrieved_at else ""
        return replace(row, detail=f"the source is not the one cited{when}: its SHA-256 differs")
    if quote := find_quote(claim.quote, source.readings):
        return replace(row, match="FOUND", quote=quote)
    detail = "" if claim.quote else "no quote is given"
    return replace(row, detail=detail, nearest=source.passages.nearest(claim.quote or claim.claim))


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
    if not examination.valid:
        return rows, examination

    def judged(row: AuditRow) -> AuditRow:
        if row.tag == "I":
            if not row.cites:
                return replace(row, review="INSUFFICIENT", detail="cites no fact")
            if unsound := [name for name in row.cites if name not in facts or answers[name] != "SUPPORTS"]:
                return replace(row, review="INSUFFICIENT", detail=f"not a fact that passed: {', '.join(unsound)}")
        return replace(row, review=answers[row.claim_id] or "UNSCORED") if row.claim_id in answers else row

    return [judged(row) for row in rows], examination


def _warnings(rows: list[AuditRow], examination: Examination | None) -> list[str]:
    warnings = []
    if unfetched := sum(row.detail == NOT_FETCHED for row in rows):
        warnings.append(f"URLs were not fetched, so {unfetched} of the rows count as dead. Pass --fetch to get them.")
    if copied := sum(row.origin == "copy" for row in rows):
        warnings.append(f"For {copied} of the rows the source was a copy kept from an earlier audit.")
    if examination and examination.same_family:
        warnings.append(f"The reviewer, {examination.name}, is of the author's model family and may share its errors.")
    return warnings
