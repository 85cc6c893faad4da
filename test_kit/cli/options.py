"""Options that several commands share."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from test_kit.errors import InputError
from test_kit.models.protocol import LOCAL_MODEL, ModelSpec, Provider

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

# Pass these to `model_spec`.
model_options = stacked(
    click.option("--provider", type=PROVIDERS, help="Who runs the model.  [default: local]"),
    click.option("--model", metavar="ID", help="The model's id, or for `command` its command line."),
    click.option("--base-url", metavar="URL", help="Another server: Ollama, vLLM, llama.cpp, OpenRouter."),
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
