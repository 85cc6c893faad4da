"""The options that name a second model, a judge or a monitor, and those that pace its calls."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from test_kit.cli.options import COUNT, PROVIDERS, Command, Finite, model_spec, stacked
from test_kit.models.protocol import ModelSpec, Provider

if TYPE_CHECKING:
    from test_kit.scoring.asking import Judge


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


pace_options = stacked(
    click.option("--concurrency", type=COUNT, metavar="N", help="Calls in flight.  [default: 16; with --batch, all]"),
    click.option(
        "--batch", is_flag=True, help="Use the provider's batch endpoint: half price, and hours for each step."
    ),
    click.option("--prices", metavar="IN,OUT[,CACHED[,WRITTEN]]", help="List prices for a million tokens."),
    click.option("--budget", type=Finite(min=0), metavar="COST", help="Stop short of this. Needs --prices."),
    click.option("--token-budget", type=COUNT, metavar="N", help="Stop short of this many tokens."),
)
estimate_option = click.option("--estimate", is_flag=True, help="Print calls, tokens and cost, and call nothing.")

# For commands that run no agents. Pass them to `judge_spec`.
judge_options = stacked(
    click.option("--judge", is_flag=True, help="Ask a model judge. Its verdicts are saved, and a rerun resumes."),
    click.option("--judge-provider", "--provider", type=PROVIDERS, help="Who runs the judge.  [default: local]"),
    click.option("--judge-model", "--model", metavar="ID", help="The judge's model."),
    click.option("--judge-base-url", "--base-url", metavar="URL", help="Another server for the judge."),
    pace_options,
)


def judge_spec(
    judge: bool, judge_provider: Provider | None, judge_model: str | None, judge_base_url: str | None, **pace: Any
) -> "Judge | None":
    """Naming a judge's model asks for one too."""
    from test_kit.calling.pace import make_pace
    from test_kit.scoring.asking import Judge

    named = (judge_provider, judge_model, judge_base_url)
    return Judge(model_spec(*named), make_pace(**pace, own_prices={})) if judge or any(named) else None
