"""Replaying a contract: freeze, run every case on the command and the control, decide, record."""

import os
import shlex
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import evidentiality
from test_kit.files import now
from test_kit.verify.contracts import running
from test_kit.verify.contracts.contract import read_contract
from test_kit.verify.contracts.freezing import Snapshot
from test_kit.verify.contracts.running import CommandRun, RunOutcome
from test_kit.verify.records import PAGE, write_result

ReplayVerdict = Literal["pass", "fail", "unverified"]


@dataclass(frozen=True)
class ReplayRow:
    """A case: what the claim demands, and what the command and the control did."""

    name: str
    stdin: str
    accept: bool
    command: CommandRun
    control: CommandRun

    @property
    def expected(self) -> RunOutcome:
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

    verdict: ReplayVerdict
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

    def register(self, ledger: "evidentiality.Ledger", name: str) -> None:
        """Make the claim a source called `name`, so that `(m)claim(/m: name)` passes the ledger."""
        if not self.passed:
            raise ValueError(f"Only a passing replay is a source. This one is {self.verdict}: {self.reasons[0]}")
        summary = f"All {len(self.rows)} cases matched when replayed with: {shlex.join(self.command)}"
        ledger.add_source(name, f"{self.claim}\n\n{summary}")

    def to_dict(self) -> dict[str, Any]:
        rows = [asdict(row) | {"match": row.match, "catches_control": row.catches_control} for row in self.rows]
        return {"format": 1, **asdict(self), "rows": rows, "contract": str(self.contract), "page": str(self.page)}


def replay(
    contract: str | os.PathLike[str],
    *,
    cases: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    freeze: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Replay:
    """Test a contract's claim. This runs the commands that the contract names, with your permissions.

    The keywords are the options of the `replay` command. `progress` gets the number of cases done and the total.
    """
    agreed = read_contract(Path(contract), Path(cases) if cases else None)
    terms, folder = agreed.terms, Path(out) if out else agreed.path.with_name(f"{agreed.path.stem}.replay")
    snapshot = Snapshot(agreed, folder)
    obstacles = list(snapshot.missing())
    if freeze and not obstacles:
        snapshot.freeze()
    if changed := snapshot.changed():
        obstacles.append(f"Changed since the freeze: {', '.join(changed)}. Restore them, or pass --freeze again.")

    rows = []
    for case in () if obstacles else agreed.cases:
        runs = (running.run(each, case.stdin, snapshot.files, terms) for each in (terms.command, terms.control))
        rows.append(ReplayRow(case.name, case.stdin, case.accept, *runs))
        if progress:
            progress(len(rows), len(agreed.cases))

    verdict, reasons = _decide(rows, obstacles)
    result = Replay(
        verdict=verdict,
        reasons=tuple(reasons),
        warnings=tuple(_weaknesses(rows) if rows else ()),
        claim=terms.claim,
        command=tuple(terms.command),
        control=tuple(terms.control),
        rows=tuple(rows),
        contract=agreed.path,
        contract_sha256=snapshot.digests.contract,
        cases_sha256=tuple(snapshot.digests.cases),
        files=snapshot.digests.files,
        network_off=bool(running.network_off_prefix()),
        timeout=terms.timeout,
        checked_at=now(),
        page=folder / PAGE,
    )
    write_result("replay", result)
    return result


def _decide(rows: list[ReplayRow], obstacles: list[str]) -> tuple[ReplayVerdict, list[str]]:
    """A mismatch refutes the claim whatever else went wrong. Short of that, any gap leaves it unverified."""
    gaps = list(obstacles)
    for who in ("command", "control"):
        if silent := [(row.name, run) for row in rows if not (run := getattr(row, who)).answered]:
            example = "{0!r} {1.outcome}: {1.detail}".format(*silent[0])
            gaps.append(f"The {who} gave no answer in {len(silent)} of {len(rows)} cases. {example}.")
    caught = sum(row.catches_control for row in rows)
    if rows and not caught and all(row.control.answered for row in rows):
        gaps.append("The broken control passes every case, so these cases prove nothing. Add one that it gets wrong.")
    if wrong := [row for row in rows if row.match is False]:
        first = f"{wrong[0].name!r} was {wrong[0].command.outcome} and must be {wrong[0].expected}"
        return "fail", [f"{len(wrong)} of {len(rows)} cases do not match: {first}.", *gaps]
    if gaps:
        return "unverified", gaps
    return "pass", [f"Every case matches ({len(rows)} of {len(rows)}), and the control is caught by {caught}."]


def _weaknesses(rows: list[ReplayRow]) -> Iterator[str]:
    if len({row.accept for row in rows}) == 1:
        yield f"Every case must be {rows[0].expected}, so a command that ignores its input would match."
    elif all(row.control.outcome == "refused" for row in rows):
        yield "The control refuses every input. One with a subtler fault would test the cases better."
    if not running.network_off_prefix():
        yield "The network stayed on: this system offers no way to turn it off for one command."
