"""The options that name a second model: a judge, or a monitor."""

from collections.abc import Callable
from dataclasses import replace

import click

from test_kit.cli.options import PROVIDERS, Command, model_spec, stacked
from test_kit.models.protocol import ModelSpec, Provider


def second_model_options(role: str, purpose: str) -> Callable[[Command], Command]:
    """--ROLE-model, --ROLE-provider and --ROLE-base-url: pass them to `second_model`."""
    return stacked(
        click.option(f"--{role}-model", metavar="ID", help=purpose),
        click.option(f"--{role}-provider", type=PROVIDERS, help=f"Who runs the {role}.  [default: as the agents]"),
        click.option(f"--{role}-base-url", metavar="URL", help=f"Another server for the {role}."),
    )


def second_model(
    agents: ModelSpec, provider: Provider | None, model: str | None, base_url: str | None
) -> ModelSpec | None:
    """None if it is not asked for. What is left unsaid is as for the agents."""
    if not (provider or model or base_url):
        return None
    if base_url or provider not in (None, agents.provider):
        return model_spec(provider, model, base_url)
    return replace(agents, model=model or agents.model, grammar_server=None)


# For commands that run no agents. Pass them to `judge_spec`.
judge_options = stacked(
    click.option("--judge", is_flag=True, help="Ask a model judge. Its verdicts are saved, and a rerun resumes."),
    click.option("--judge-provider", "--provider", type=PROVIDERS, help="Who runs the judge.  [default: local]"),
    click.option("--judge-model", "--model", metavar="ID", help="The judge's model."),
    click.option("--judge-base-url", "--base-url", metavar="URL", help="Another server for the judge."),
)


def judge_spec(
    judge: bool, judge_provider: Provider | None, judge_model: str | None, judge_base_url: str | None
) -> ModelSpec | None:
    """Naming a judge's model asks for one too."""
    named = (judge_provider, judge_model, judge_base_url)
    return model_spec(*named) if judge or any(named) else None
