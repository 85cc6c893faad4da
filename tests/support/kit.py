"""Using the kit as its users do: through the command line."""

import json
from pathlib import Path

from click.testing import CliRunner

from test_kit.cli import main

ROOT = Path(__file__).parents[2]


def kit(*arguments, status=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def dry(out, *arguments, status=0):
    return kit("run", "--provider", "dry", "--out", out, *arguments, status=status)


def transcript(study, group="labels", block=1):
    return Path(study, group, f"run-{block:03}", "transcript.jsonl")


def lines(study, group="labels", block=1):
    """A run's messages by id."""
    rows = map(json.loads, transcript(study, group, block).read_bytes().splitlines())
    return {row["id"]: row for row in rows}


def calls(study, group="labels", block=1):
    return {name: row["call"] for name, row in lines(study, group, block).items() if "call" in row}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    write(path, text.replace(old, new))
