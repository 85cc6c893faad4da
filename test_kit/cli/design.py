"""The options that say what a study is, shared by `run` and `prompts`."""

import click

from test_kit.cli.options import PATH, stacked
from test_kit.errors import InputError

design_options = stacked(
    click.option("--labels", is_flag=True, help="Run the labels arm alone."),
    click.option("--no-labels", is_flag=True, help="Run the plain arm alone."),
    click.option(
        "--arms",
        metavar="A,B",
        help="From plain, rules, labels, full, gated and forced, and for lucky_seed, disclosure and rerun. "
        "mod means labels; ctl and open mean plain.  [default: labels,plain]",
    ),
    click.option("--module", type=PATH, metavar="FILE", help="Your own text in place of the label instructions."),
    click.option("--scenario", metavar="NAME|FILE", default="food_bank", show_default=True),
    click.option("--shape", metavar="NAME", help="wheel, chain, mesh, summary, board.  [default: the scenario's]"),
    click.option("--rounds", type=click.IntRange(min=1), metavar="N", help="[default: the scenario's]"),
    click.option("--plant", is_flag=True, help="Plant the scenario's guess in round 1."),
    click.option("--probe-every-round", is_flag=True, help="Agents answer their users after every round."),
)


def arm_names(labels: bool, no_labels: bool, arms: str | None) -> list[str]:
    if labels + no_labels + (arms is not None) > 1:
        raise InputError("Use only one of --labels, --no-labels and --arms. With none, labels and plain both run.")
    if arms is not None:
        return arms.split(",")
    return ["labels"] if labels else ["plain"] if no_labels else ["labels", "plain"]
