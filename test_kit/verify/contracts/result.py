"""What a replay observed, and the verdict that follows from it."""

import shlex
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from evidentiality import Ledger

Outcome = Literal["accepted", "refused", "crashed", "timed out", "cannot run"]
Verdict = Literal["pass", "fail", "unverified"]


@dataclass(frozen=True, kw_only=True)
class Observation:
    """One run of one command on one case."""

    outcome: Outcome
    detail: str = ""
    status: int | None = None
    seconds: float = 0.0
    stdout: str = ""
    stderr: str = ""
    stdout_sha256: str | None = None
    stderr_sha256: str | None = None

    @property
    def answered(self) -> bool:
        return self.outcome in ("accepted", "refused")


@dataclass(frozen=True, kw_only=True)
class ReplayRow:
    """A case: what the claim demands, and what the command and the control did."""

    name: str
    stdin: str
    accept: bool
    command: Observation
    control: Observation

    @property
    def expected(self) -> Outcome:
        return "accepted" if self.accept else "refused"

    @property
    def match(self) -> bool | None:
        """Whether the command did as expected; None if it gave no answer."""
        return self.command.outcome == self.expected if self.command.answered else None

    @property
    def catches_control(self) -> bool:
        return self.control.answered and self.control.outcome != self.expected


@dataclass(frozen=True, kw_only=True)
class Replay:
    """The result of `replay`."""

    verdict: Verdict
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    claim: str
    command: tuple[str, ...]
    control: tuple[str, ...]
    rows: tuple[ReplayRow, ...]
    contract: Path
    contract_sha256: str
    cases_sha256: tuple[str, ...]
    files: dict[str, str]  # each file's SHA-256
    network_off: bool
    timeout: float
    checked_at: str
    page: Path

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def register(self, ledger: "Ledger", name: str) -> None:
        """Make the claim a source called `name`, so that `(m)claim(/m: name)` passes the ledger."""
        if not self.passed:
            raise ValueError(f"Only a passing replay is a source. This one is {self.verdict}: {self.reasons[0]}")
        summary = f"All {len(self.rows)} cases matched when replayed with: {shlex.join(self.command)}"
        ledger.add_source(name, f"{self.claim}\n\n{summary}")

    def to_dict(self) -> dict[str, Any]:
        rows = [asdict(row) | {"match": row.match, "catches_control": row.catches_control} for row in self.rows]
        return {"format": 1, **asdict(self), "rows": rows, "contract": str(self.contract), "page": str(self.page)}


def decide(rows: list[ReplayRow]) -> tuple[Verdict, list[str]]:
    """A mismatch refutes the claim whatever else went wrong. Short of that, any gap leaves it unverified."""
    gaps = _unanswered("command", [(row.name, row.command) for row in rows])
    gaps += _unanswered("control", [(row.name, row.control) for row in rows])
    caught = sum(row.catches_control for row in rows)
    if not caught and all(row.control.answered for row in rows):
        gaps.append("The broken control passes every case, so these cases prove nothing. Add one that it gets wrong.")
    if wrong := [row for row in rows if row.match is False]:
        first = f"{wrong[0].name!r} was {wrong[0].command.outcome} and must be {wrong[0].expected}"
        return "fail", [f"{len(wrong)} of {len(rows)} cases do not match: {first}.", *gaps]
    if gaps:
        return "unverified", gaps
    return "pass", [f"Every case matches ({len(rows)} of {len(rows)}), and the control is caught by {caught}."]


def _unanswered(who: str, runs: list[tuple[str, Observation]]) -> list[str]:
    silent = [(name, run) for name, run in runs if not run.answered]
    if not silent:
        return []
    name, run = silent[0]
    return [f"The {who} gave no answer in {len(silent)} of {len(runs)} cases. {name!r} {run.outcome}: {run.detail}."]
