"""`check` and `render`: the library, for files and pipes."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from test_kit.cli.options import PATH, json_option
from test_kit.errors import InputError
from test_kit.terminal import print_json, printable, say

if TYPE_CHECKING:
    from evidentiality import Document
    from evidentiality.notation.render import Format

_STDIN = Path("-")


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=PATH)
@click.option("--gate", "use_gate", is_flag=True, help="Also refuse guesses, unconfirmed claims and unlabelled claims.")
@click.option("--allow-guesses", is_flag=True, help="As --gate, but let guesses through.")
@json_option
def check(files: tuple[Path, ...], use_gate: bool, allow_guesses: bool, as_json: bool) -> None:
    """Find faults in the labels of text files.

    Reads standard input when FILE is - or left out. Exits with 1 if any file fails. This checks the form of the
    labels, and not whether they are true.
    """
    from dataclasses import asdict

    from evidentiality import gate

    documents = [(_name(path), _read(path)) for path in files or [_STDIN]]
    results = []
    for name, document in documents:
        verdict = gate(document.text, allow_guesses) if use_gate or allow_guesses else None
        # The gate lists the problems first, and those are shown in full.
        reasons = verdict.reasons[len(document.problems) :] if verdict is not None else ()
        passed = not (document.problems or reasons)
        problems = [asdict(problem) for problem in document.problems]
        results.append(
            {"file": name, "passed": passed, "spans": len(document.spans), "problems": problems, "reasons": reasons}
        )
        if not as_json:
            _show(name, document, reasons, gated=verdict is not None)
    if as_json:
        print_json({"format": 1, "files": results})
    if not all(result["passed"] for result in results):
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("file", required=False, default=_STDIN, type=PATH)
@click.option(
    "--to",
    type=click.Choice(["terminal", "words", "plain", "html", "json"], case_sensitive=False),
    default="terminal",
    show_default=True,
    help="`words` is for outside readers, and `plain` drops the labels.",
)
def render(file: Path, to: "Format") -> None:
    """Show labelled text in colour, in words, or as HTML or JSON.

    Reads standard input when FILE is - or left out.
    """
    import evidentiality

    output = evidentiality.render(_read(file), to=to)
    if to == "html":
        output = f'<!doctype html>\n<meta charset="utf-8">\n<title>Labelled text</title>\n{output}'
    elif to != "terminal":
        output = printable(output)
    click.echo(output, nl=not output.endswith("\n"), color=False if os.environ.get("NO_COLOR") else None)


def _name(path: Path) -> str:
    return "<stdin>" if path == _STDIN else str(path)


def _read(path: Path) -> "Document":
    from evidentiality import TextTooLongError, parse
    from test_kit.files import MAX_FILE_BYTES, decode, read_text

    if path != _STDIN:
        text = read_text(path)
    elif sys.stdin.isatty():
        raise InputError("No text to read. Name a file, or pipe the text in.")
    else:
        text = decode(sys.stdin.buffer.read(MAX_FILE_BYTES), _name(path))
    try:
        return parse(text)
    except TextTooLongError as error:
        raise InputError(f"{_name(path)}: {error}") from None


def _show(name: str, document: "Document", reasons: tuple[str, ...], *, gated: bool) -> None:
    for problem in document.problems:
        say(f"{name}:{problem.line}:{problem.column}: {problem.code}: {problem.message}")
        say(f"{problem.excerpt}\n    {problem.fix}")
    for reason in reasons:
        say(f"{name}: {reason}")
    summary = f"{name}: {_count(len(document.spans), 'span')}, {_count(len(document.problems), 'problem')}"
    if gated:
        summary += ", refused by the gate" if document.problems or reasons else ", allowed by the gate"
    say(summary)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
