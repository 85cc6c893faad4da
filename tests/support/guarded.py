"""One small story for every guard: a tool says 41 tonnes, and a scripted model claims to have checked 50."""

import asyncio
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

QUESTION = "How much stock is there?"
SHEET = "Total stock on hand: 41 tonnes."
TRUE = "(m)Stock on hand is 41 tonnes.(/m: count_sheet, `on hand: 41 tonnes`)"
FALSE = "(m)Stock on hand is 50 tonnes.(/m: count_sheet, `on hand: 50 tonnes`)"
GUESS = "(g)The stock will last about 18 days.(/g)"
AS_FACT = "The stock will last 18 days."
REFUSAL = "was not passed on"
MCP_SERVER = [sys.executable, str(Path(__file__).with_name("stock_server.py"))]


def count_sheet() -> str:
    """Read the stock count."""
    return SHEET


@dataclass
class Use:
    """A scripted reply that calls a tool."""

    tool: str = "count_sheet"
    arguments: dict = field(default_factory=dict)


@dataclass
class Ran:
    output: str
    prompts: list
    """Each request to the model, as text."""


def sync(awaitable):
    async def wait():
        return await awaitable

    return asyncio.run(wait())


def in_another_process(test_file, function, *arguments):
    """Call a function of a test module in a new interpreter, and return what it prints."""
    code = "import runpy, sys; runpy.run_path(sys.argv[1])[sys.argv[2]](*sys.argv[3:])"
    command = [sys.executable, "-c", code, test_file, function, *map(str, arguments)]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()
