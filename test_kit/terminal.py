"""Printing untrusted text: control characters and markup stay text."""

import io
import json
import sys
from collections.abc import Iterable, Sequence

import click


def printable(text: str) -> str:
    """Replace whatever could move the cursor, recolour or reorder the terminal."""
    from evidentiality.notation import problems  # late: it loads lark, which `--help` should not wait for

    return problems.printable(text.replace("\r\n", "\n"))


def prepare_streams() -> None:
    """Write UTF-8 to files and pipes, and let no character crash a terminal that lacks it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def say(text: str = "") -> None:
    """Print a result."""
    click.echo(printable(text))


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def note(text: str) -> None:
    """Print progress or a warning."""
    click.echo(printable(text), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        table.add_column(printable(title), overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    console.print(table)


def print_faults(subject: str, faults: Sequence[str]) -> None:
    """The result of a check. Exits with status 1 if there is any fault."""
    for fault in faults or ["no faults found."]:
        say(f"{subject}: {fault}")
    if faults:
        raise click.exceptions.Exit(1)
