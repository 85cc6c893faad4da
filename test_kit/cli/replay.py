"""The `replay` command."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from test_kit.cli.options import PATH, json_option
from test_kit.terminal import note, print_table, say

if TYPE_CHECKING:
    from test_kit.verify import Replay


@click.command()
@click.argument("contract", type=PATH)
@click.option("--cases", type=PATH, metavar="FILE", help="More cases, kept where the author cannot see them.")
@click.option("--freeze", is_flag=True, help="Pin the digests in CONTRACT.lock; later changes are unverified.")
@click.option("--out", type=PATH, metavar="DIR", help="For the record and the page.  [default: NAME.replay]")
@json_option
def replay(contract: Path, cases: Path | None, freeze: bool, out: Path | None, as_json: bool) -> None:
    """Test a claim about behaviour against counterexamples.

    Runs the contract's command and its broken control on every case, with your permissions: this is no security
    sandbox. Exits 0 for pass, and 1 for fail or unverified.
    """
    from test_kit import verify

    progress = _show_progress if sys.stderr.isatty() else None
    result = verify.replay(contract, cases=cases, out=out, freeze=freeze, progress=progress)
    if as_json:
        say(json.dumps(result.to_dict(), indent=2))
    else:
        _print(result)
    for warning in result.warnings:
        note(f"Warning: {warning}")
    note(f"Page: {result.page}")
    sys.exit(0 if result.passed else 1)


def _show_progress(done: int, total: int) -> None:
    click.echo(f"\rCase {done} of {total}", err=True, nl=done == total)


def _print(result: "Replay") -> None:
    say(f"Claim: {result.claim}\n")
    if result.rows:
        print_table(
            ["Case", "Must be", "Command", "Control"],
            (
                (
                    row.name,
                    row.expected,
                    row.command.outcome + (" (MISMATCH)" if row.match is False else ""),
                    row.control.outcome + (" (caught)" if row.catches_control else ""),
                )
                for row in result.rows
            ),
        )
        say(f"\nNetwork: {'off' if result.network_off else 'on'}")
    say(f"{result.verdict}: {' '.join(result.reasons)}")
