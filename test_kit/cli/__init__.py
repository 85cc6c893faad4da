"""The command group. Each command is arguments in, one call, output out."""

from importlib import import_module

import click

from test_kit import __version__
from test_kit.errors import bad_paths_as_input
from test_kit.terminal import prepare_streams

# What a user wants to do, then each command with the module that defines it.
_SECTIONS = {
    "Work with labelled text": {"check": "labels", "render": "labels"},
    "Guard an agent": {"hook": "hook"},
    "Run a swarm": {"run": "run", "prompts": "run", "scenario": "authoring", "key": "authoring"},
    "Read the results": {"score": "scoring", "report": "report"},
    "Check the scorer": {"calibrate": "scoring", "compare": "scoring", "review": "scoring"},
    "Share a result": {"bundle": "share", "verify": "share", "table": "share"},
    "Earn an (m)": {"audit": "earning", "replay": "earning"},
}
_MODULES = {name: module for commands in _SECTIONS.values() for name, module in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        with bad_paths_as_input():
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for title, names in _SECTIONS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), c.get_short_help_str(66)) for name, c in commands.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="evidentiality %(version)s")
def main() -> None:
    """Provenance labels for AI agents, and a kit that measures whether they help."""
    prepare_streams()
