"""What an audit found, and the verdict that follows from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from test_kit.verify.claims.examination import Examination
from test_kit.verify.claims.ledger_file import Tag
from test_kit.verify.claims.reviewers import Answer
from test_kit.verify.claims.sources import Origin

if TYPE_CHECKING:
    from evidentiality import Ledger

Match = Literal["FOUND", "NOT_FOUND", "URL_DEAD"]
Verdict = Literal["TRUSTED", "REJECTED", "UNVERIFIED", "EMPTY"]

SHARE_TO_TRUST = Fraction(80, 100)


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    """A claim, and what each step made of it."""

    claim_id: str
    tag: Tag
    claim: str
    url: str
    quote: str  # once found, as the source has it
    cites: tuple[str, ...]
    answers_objective: bool
    match: Match | None = None  # None for a row that is no fact and names no source
    review: Answer | Literal["UNSCORED"] | None = None  # None if no valid reviewer was asked
    detail: str = ""
    nearest: str = ""  # what the source says instead
    origin: Origin | None = None
    sha256: str | None = None
    retrieved_at: str | None = None

    @property
    def passed(self) -> bool:
        return self.match == "FOUND" and self.review == "SUPPORTS"


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The result of `audit`."""

    verdict: Verdict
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

    def register(self, ledger: "Ledger", name: str) -> None:
        """Make the facts that passed, and no other row, a source called `name`."""
        if not self.passed:
            raise ValueError(f"Only a TRUSTED audit is a source. This one is {self.verdict}: {self.reasons[0]}")
        ledger.add_source(name, "\n\n".join(row.claim for row in self.facts if row.passed))

    def to_dict(self) -> dict[str, Any]:
        record = {"format": 1, **asdict(self), "file": str(self.file), "page": str(self.page)}
        record["rows"] = [asdict(row) | {"passed": row.passed} for row in self.rows]
        if self.reviewer:
            record["reviewer"] = asdict(self.reviewer) | {"valid": self.reviewer.valid}
        return record


def decide(rows: Sequence[AuditRow], reviewer: Examination | None) -> tuple[Verdict, list[str]]:
    facts = [row for row in rows if row.tag == "F"]
    answering = [row for row in facts if row.answers_objective]
    found = sum(row.match == "FOUND" for row in facts)
    if not answering:
        return "EMPTY", ["No fact answers the objective."]
    if not any(row.match == "FOUND" for row in answering):
        return "EMPTY", [f"No fact that answers the objective has its quote in its source (0 of {len(answering)})."]
    if reviewer is None or not reviewer.valid:
        faults = reviewer.faults if reviewer else ["No reviewer was named to check that they support the claims."]
        return "UNVERIFIED", [f"Quotes were found for {found} of {len(facts)} facts.", *faults]

    passed = sum(row.passed for row in facts)
    unscored = sum(row.review == "UNSCORED" for row in facts)
    if not any(row.passed or row.review == "UNSCORED" for row in answering):
        return "EMPTY", [f"No fact that answers the objective is both found and supported (0 of {len(answering)})."]
    reasons = [f"{passed} of {len(facts)} facts are found and supported; {float(SHARE_TO_TRUST):.0%} are needed."]
    if contradicted := [row.claim_id for row in facts if row.review == "CONTRADICTS"]:
        return "REJECTED", [f"Contradicted by the quote: {', '.join(contradicted)}.", *reasons]
    if passed + unscored < SHARE_TO_TRUST * len(facts):
        return "REJECTED", reasons
    if unscored:  # any of them might have been a contradiction
        return "UNVERIFIED", [f"The reviewer gave no readable answer for {unscored} of {len(facts)} facts.", *reasons]
    return "TRUSTED", [*reasons, "None is contradicted, and the reviewer passed both of its tests."]
