from pathlib import Path

import click

from test_kit.cli.options import PATH
from test_kit.terminal import print_faults, say


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--out", type=PATH, metavar="FILE.zip", help="Where to write it.  [default: DIR.zip]")
def bundle(folder: Path, out: Path | None) -> None:
    """Pack a study into one zip that anyone can verify."""
    from test_kit.loading import load_study
    from test_kit.sharing.bundle import write_bundle

    out = out or Path(f"{folder.resolve().name}.zip")
    write_bundle(load_study(folder), folder, out)
    say(f"Bundle: {out}")


@click.command()
@click.argument("path", metavar="FILE.zip", type=PATH)
def verify(path: Path) -> None:
    """Work out all that a bundle shows again, from its transcripts.

    This shows that it is consistent, and not that a model wrote the text. Nothing in the zip is run.
    """
    from test_kit.sharing.bundle import WHAT_IT_SHOWS, verify_bundle

    verification = verify_bundle(path)
    if verification.faults or not verification.unchecked:
        print_faults(str(path), verification.faults)
    else:
        say(f"{path}: no faults found in what could be checked.")
    for line in verification.unchecked:
        say(f"Unchecked: {line}")
    if results := verification.results:
        say(f"Worked out again, by {results.scorer}: {results.verdict.headline}")
    say(WHAT_IT_SHOWS)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH, default="logs")
@click.option("--check", is_flag=True, help="Write nothing, and fail if the table is out of date.")
def table(folder: Path, check: bool) -> None:
    """Verify a folder of bundles, and write their results table.

    The table is DIR/README.md, and DIR is logs/ by default.
    """
    from test_kit.sharing.table import update_table

    print_faults(str(folder), update_table(folder, check=check))
