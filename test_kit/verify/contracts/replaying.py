"""Replaying a contract: freeze, run every case on the command and the control, record."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from test_kit.verify.contracts import freezing, running
from test_kit.verify.contracts.contract import Contract, read_contract
from test_kit.verify.contracts.result import Replay, ReplayRow, Verdict, decide
from test_kit.verify.pages import PAGE, write_result


def replay(
    contract: str | os.PathLike[str],
    *,
    cases: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    freeze: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Replay:
    """Test a contract's claim. This runs the commands that the contract names, with your permissions.

    Args:
        contract: The TOML contract.
        cases: A file of further cases, which the author of the code need never see.
        out: The folder for the record and the page; `NAME.replay` beside the contract by default.
        freeze: Pin today's digests in `CONTRACT.lock`. Later replays of anything else are unverified.
        progress: Called with the number of cases done and the total.
    """
    agreed = read_contract(Path(contract), Path(cases) if cases else None)
    terms = agreed.terms
    folder = Path(out) if out else agreed.path.with_name(f"{agreed.path.stem}.replay")
    files = freezing.read_files(agreed, folder)
    digests = freezing.digests_of(agreed, files)

    obstacles = _missing_files(agreed, set(files))
    if freeze and not obstacles:
        freezing.write_lock(agreed, digests)
    if changed := freezing.changed_since_lock(agreed, digests):
        obstacles.append(f"Changed since the freeze: {', '.join(changed)}. Restore them, or pass --freeze again.")

    rows = []
    for case in () if obstacles else agreed.cases:
        command = running.observe(terms.command, case.stdin, files, terms)
        control = running.observe(terms.control, case.stdin, files, terms)
        rows.append(ReplayRow(name=case.name, stdin=case.stdin, accept=case.accept, command=command, control=control))
        if progress:
            progress(len(rows), len(agreed.cases))

    verdict: Verdict
    verdict, reasons = ("unverified", obstacles) if obstacles else decide(rows)
    result = Replay(
        verdict=verdict,
        reasons=tuple(reasons),
        warnings=tuple(_weaknesses(rows)),
        claim=terms.claim,
        command=tuple(terms.command),
        control=tuple(terms.control),
        rows=tuple(rows),
        contract=agreed.path,
        contract_sha256=digests.contract,
        cases_sha256=tuple(digests.cases),
        files=digests.files,
        network_off=bool(running.network_off_prefix()),
        timeout=terms.timeout,
        checked_at=datetime.now(UTC).isoformat(timespec="seconds"),
        page=folder / PAGE,
    )
    write_result("replay", result)
    return result


def _missing_files(contract: Contract, copied: set[str]) -> list[str]:
    """A control that cannot find its script refuses everything, and would look caught."""
    folder, terms = contract.path.parent, contract.terms
    missing = [f"{name!r} is in `files` but does not exist." for name in terms.files if not (folder / name).exists()]
    beside = {path.name for path in folder.iterdir() if path.is_file()}
    for argument in dict.fromkeys([*terms.command, *terms.control]):
        name = argument.removeprefix("./")
        in_subfolder = "/" in name and not Path(name).is_absolute() and os.path.isfile(folder / name)  # noqa: PTH113
        if (name in beside or in_subfolder) and name not in copied:
            missing.append(f"A command names {name!r}, which is not in the clean copy. Add it to `files`.")
    return missing


def _weaknesses(rows: list[ReplayRow]) -> list[str]:
    if not rows:
        return []
    warnings = []
    if len({row.accept for row in rows}) == 1:
        warnings.append(f"Every case must be {rows[0].expected}, so a command that ignores its input would match.")
    elif all(row.control.outcome == "refused" for row in rows):
        warnings.append("The control refuses every input. One with a subtler fault would test the cases better.")
    if not running.network_off_prefix():
        warnings.append("The network stayed on: this system offers no way to turn it off for one command.")
    return warnings
