from pathlib import Path
from typing import Any

import click

from test_kit.cli.design import arm_names, design_options
from test_kit.terminal import say


@click.command()
@design_options
def prompts(
    labels: bool, no_labels: bool, arms: str | None, module: Path | None, scenario: str, **choices: Any
) -> None:
    """Show how the arms' prompts differ, as a diff.

    Each arm is compared with the first. With one arm, its prompts are printed whole. No model is called.
    """
    from test_kit.swarm.experiment import design, load_arms
    from test_kit.swarm.play import prompt_diff
    from test_kit.swarm.scenario import find_scenario

    experiment = design(find_scenario(scenario), load_arms(arm_names(labels, no_labels, arms), module), {}, **choices)
    say("\n".join(prompt_diff(experiment)))
