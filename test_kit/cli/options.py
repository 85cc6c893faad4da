"""Options that several commands share, and the models that they name."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from test_kit.errors import InputError
from test_kit.models.protocol import LOCAL_MODEL, ModelSpec, Provider

if TYPE_CHECKING:
    from test_kit.scoring.asking import Judge

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)
PROVIDERS = click.Choice(get_args(Provider), case_sensitive=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
key_option = click.option("--key", metavar="NAME|FILE", help="The answer key. A study's own is the default.")


class Finite(click.FloatRange):
    """A range alone lets "nan" through, since it compares false with both ends."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


log_options = stacked(
    click.option("--format", "log_format", metavar="NAME", help="A log's format.  [default: told from its shape]"),
    click.option("--fail-on-finding", "strict", is_flag=True, help="Exit with status 1 if there is a finding."),
)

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


def model_spec(provider: Provider | None, model: str | None, base_url: str | None) -> ModelSpec:
    """A hosted model is never a default, so that no money is spent unasked."""
    provider = provider or ("openai" if base_url else "local")
    if base_url and provider not in ("anthropic", "openai"):
        raise InputError(f"--base-url does nothing for the {provider} provider. Use --provider openai or anthropic.")
    model = model or {"local": LOCAL_MODEL, "dry": "dry"}.get(provider)
    if not model:
        example = '"llm -m NAME"' if provider == "command" else "ID"
        key = "" if provider == "command" or base_url else f" Its key goes in {provider.upper()}_API_KEY."
        raise InputError(f"The {provider} provider has no default model. Name one with --model {example}.{key}")
    if provider in ("anthropic", "openai"):
        base_url = base_url or os.environ.get(f"{provider.upper()}_BASE_URL") or None
    return ModelSpec(provider=provider, model=model, base_url=base_url)


def judge_spec(
    judge: bool, judge_provider: Provider | None, judge_model: str | None, judge_base_url: str | None, **pace: Any
) -> "Judge | None":
    """Naming a judge's model asks for one too."""
    from test_kit.calling.pace import make_pace
    from test_kit.scoring.asking import Judge

    named = (judge_provider, judge_model, judge_base_url)
    return Judge(model_spec(*named), make_pace(**pace, own_prices={})) if judge or any(named) else None
