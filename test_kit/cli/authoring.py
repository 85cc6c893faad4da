"""`scenario` and `key`: writing your own."""

from pathlib import Path

import click

from test_kit.cli.options import PATH, key_option
from test_kit.terminal import print_faults, print_table, say


@click.group()
def scenario() -> None:
    """List the scenarios, start your own, or check one."""


@scenario.command("list")
def list_scenarios() -> None:
    """List the scenarios that ship with the kit."""
    from test_kit.swarm.scenario import load_scenario, shipped_scenarios

    scenarios = map(load_scenario, shipped_scenarios().values())
    print_table(["Name", "Shape", "What it tests"], [(each.name, each.shape, each.about) for each in scenarios])


@scenario.command("new")
@click.argument("name")
def new_scenario(name: str) -> None:
    """Write NAME.toml and NAME.key.toml, ready to run and to edit."""
    from test_kit.authoring.starters import start_scenario

    path = Path(name.removesuffix(".toml") + ".toml")
    key = start_scenario(path)
    say(f"Wrote {path} and {key}. Edit both, then:")
    say(f"  evidentiality scenario check {path}\n  evidentiality run --scenario {path}")


@scenario.command("check")
@click.argument("name", metavar="NAME|FILE")
@key_option
def check_scenario(name: str, key: str | None) -> None:
    """Check a scenario and its key against each other."""
    from test_kit.authoring.checks import check_runnable, key_faults, key_path, scenario_faults
    from test_kit.scoring.key import find_key, load_key
    from test_kit.swarm.scenario import find_scenario, load_scenario

    path = find_scenario(name)
    loaded = load_scenario(path)
    check_runnable(loaded)
    answers = load_key(find_key(key) if key else key_path(loaded, path))
    print_faults(name, [*key_faults(answers), *scenario_faults(loaded, answers)])


@click.group()
def key() -> None:
    """Start an answer key, or find faults in one."""


@key.command("new")
@click.argument("scenario")
@click.option("--out", type=PATH, help="Where to write it.  [default: SCENARIO.key.toml]")
def new_key(scenario: str, out: Path | None) -> None:
    """Start a key from a scenario's agents and facts."""
    from test_kit.authoring.starters import start_key
    from test_kit.swarm.scenario import find_scenario, load_scenario

    loaded = load_scenario(find_scenario(scenario))
    path = out or Path(scenario).with_suffix(".key.toml")
    start_key(loaded, path)
    say(f"Wrote {path}. Add the guesses that you expect, and the events that never happen.")


@key.command("check")
@click.argument("name", metavar="NAME|FILE")
def check_key(name: str) -> None:
    """Find faults in a key: wrong sums, items that cannot be told apart, placeholders."""
    from test_kit.authoring.checks import key_faults
    from test_kit.scoring.key import find_key, load_key

    print_faults(name, list(key_faults(load_key(find_key(name)))))
