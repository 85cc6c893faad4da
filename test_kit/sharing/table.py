"""The results table of a folder of bundles. It shows only what it has worked out itself."""

from pathlib import Path
from urllib.parse import quote

from test_kit.errors import InputError
from test_kit.files import read_text, write_file
from test_kit.report.headlines import Table, as_text, markdown_table, notice_list
from test_kit.results import wording
from test_kit.results.schema import Results
from test_kit.sharing.bundle import WHAT_IT_SHOWS, verify_bundle

_INTRODUCTION = f"""\
# Results

`evidentiality table` writes this page from the bundles beside it. It works out every figure again from their
transcripts and their judges' saved replies. Every bundle passes `evidentiality verify`.
{WHAT_IT_SHOWS}
A result for one model says little about another. To add yours, see [CONTRIBUTING.md](../CONTRIBUTING.md).
"""
_OUTCOMES = ("drift_rate", "invented_events", "source_retention")


def update_table(folder: Path, *, check: bool) -> list[str]:
    """Write the table if every bundle verifies, or with `check` only compare it. Returns the faults."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Name the folder that holds the bundles.")
    faults, lines = [], [_INTRODUCTION]
    for path in sorted(folder.glob("*.zip")):
        verification = verify_bundle(path)
        faults += [f"{path.name}: {fault}" for fault in verification.faults]
        if verification.results:
            lines += _section(path.name, verification.results)
    page, text = folder / "README.md", "\n".join(lines)
    if faults:
        return faults
    if not check:
        write_file(page, text)
    elif not page.is_file() or read_text(page) != text:
        return [f"{page.name} is out of date. Run `evidentiality table {folder}`."]
    return []


def _section(name: str, results: Results) -> list[str]:
    names = dict.fromkeys([results.verdict.outcome, *_OUTCOMES])
    outcomes = [results.outcomes[outcome] for outcome in names if outcome in results.outcomes]
    rows = [["Arm", "Complete runs", *(f"{outcome.title} (95% interval)" for outcome in outcomes)]]
    for group in results.groups:
        rows.append([group.name, f"{group.complete} of {group.planned}"])
        for outcome in outcomes:
            each = outcome.groups.get(group.name)
            rows[-1].append(
                f"{wording.value(each.mean, outcome.unit)} ({wording.interval(each.low, each.high, outcome.unit)})"
                if each
                else wording.UNDEFINED
            )
    blocks = [
        f"## {as_text(results.scenario)}, on {as_text(', '.join(results.models))}",
        f"[{as_text(name)}]({quote(name)})",
        f"By {as_text(results.scorer)}: **{as_text(results.verdict.headline)}** {as_text(results.verdict.text)}",
        notice_list(results),
        markdown_table(Table(rows[0], rows[1:])),
    ]
    return [f"{block}\n" for block in blocks if block]
