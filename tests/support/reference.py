"""Writes docs/commands.md from the commands themselves."""

from pathlib import Path

import click

from test_kit.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

<!-- Written by `python tests/support/reference.py`. -->

`evidentiality` and `python -m test_kit` are the same, and `python -m test_kit.mini_swarm` is their `run`. Results go to
stdout and progress to stderr.

| Status | Meaning |
|---|---|
| 0 | Success |
| 1 | A check says no |
| 2 | Bad usage or input |
| 3 | The work stopped, and the same command resumes it |
"""


def sections(command, name, parent=None):
    width = {"terminal_width": 100, "max_content_width": 100}
    context = click.Context(command, info_name=name, parent=parent, **width, **command.context_settings)
    if parent is None or not isinstance(command, click.Group):
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from sections(command.get_command(context, child), child, context)


def reference():
    return "\n".join([INTRODUCTION, *sections(main, "evidentiality")])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
