from pathlib import Path

import click

from test_kit.cli.options import PATH
from test_kit.terminal import print_faults, say


@click.group()
def key() -> None:
    """Start an answer key, or find faults in one."""


@key.command()
@click.argument("scenario", metavar="SCENARIO")
@click.option("--out", type=PATH, help="Where to write it.  [default: SCENARIO.key.toml]")
def new(scenario: str, out: Path | None) -> None:
    """Start a key from a scenario's agents and facts."""
    from test_kit.authoring.starters import start_key
    from test_kit.swarm.scenario import find_scenario, load_scenario

    loaded = load_scenario(find_scenario(scenario))
    path = out or Path(scenario).with_suffix(".key.toml")
    start_key(loaded, path)
    say(f"Wrote {path}. Add the guesses that you expect, and the events that never happen.")


@key.command()
@click.argument("name", metavar="NAME|FILE")
def check(name: str) -> None:
    """Find faults in a key: wrong sums, items that cannot be told apart, placeholders."""
    from test_kit.authoring.checks import key_faults
    from test_kit.scoring.key import find_key, load_key

    print_faults(name, list(key_faults(load_key(find_key(name)))))
