"""`hook`: Claude Code's event in, its answer out."""

import json
import os
import sys
from typing import Any

import click

_INSIDE_READER = "EVIDENTIALITY_READING"


class _NeverBlocks(click.Command):
    """To Claude Code, status 2 means "block and try again", so a mistyped option would hold the agent for ever."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.ClickException(error.format_message()) from None


@click.command(cls=_NeverBlocks)
@click.option(
    "--mode",
    type=click.Choice(["refuse", "repair", "observe"]),
    default="refuse",
    show_default=True,
    help="Send a message back, show it with its unearned labels turned down, or only warn.",
)
@click.option(
    "--retries", type=click.IntRange(0), default=2, show_default=True, help="How often a message is sent back."
)
@click.option("--action", "actions", multiple=True, metavar="TOOL", help="Check this tool's arguments before it runs.")
@click.option("--not-source", "not_sources", multiple=True, metavar="TOOL", help="This tool returns a model's words.")
@click.option("--instructions", is_flag=True, help="Give the agent the label instructions with each prompt.")
@click.option("--reader", metavar="COMMAND", help="A command that takes a prompt on stdin and prints a model's reply.")
@click.option("--store", metavar="FOLDER", help="Where the records are kept.  [default: the session's own folder]")
def hook(reader: str | None, **options: Any) -> None:
    """Check a Claude Code agent's claims against its tool calls.

    Reads one hook event from stdin, and prints the answer as JSON. If the hook itself fails, it says so and lets the
    agent go on. Bad usage has status 1, since Claude Code takes 2 as an order to block.
    """
    from evidentiality.guards import Guard, GuardDecision, claude

    def ask(prompt: str) -> str:
        import shlex
        import subprocess

        command, variables = shlex.split(reader or ""), {**os.environ, _INSIDE_READER: "1"}
        run = subprocess.run(command, input=prompt, env=variables, capture_output=True, encoding="utf-8", timeout=120)
        run.check_returncode()
        return run.stdout

    if sys.stdin.isatty():
        raise click.ClickException("This command reads an event from Claude Code on stdin. See docs/frameworks.md.")
    try:
        event = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        click.echo(json.dumps({"systemMessage": f"evidentiality could not read the event as JSON: {error}"}))
        return
    if _INSIDE_READER in os.environ:  # The reader is Claude Code too, and runs the same hooks.
        return
    decisions: list[GuardDecision] = []
    answer = claude.answer(Guard(reader=ask if reader else None, on_verdict=decisions.append, **options), event)
    for decision in decisions:
        if decision.outcome == "observed":
            answer["systemMessage"] = claude.warning(decision)
        elif decision.verdict.reader == "failed" and "systemMessage" not in answer:
            answer["systemMessage"] = f"evidentiality's reader failed: {decision.verdict.reader_error}"
    click.echo(json.dumps(answer))
