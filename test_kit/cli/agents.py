"""The options that give an agent a model of its own."""

from dataclasses import replace
from typing import cast

import click

from test_kit.cli.judging import second_model
from test_kit.cli.options import PROVIDERS, stacked
from test_kit.errors import InputError
from test_kit.models.protocol import ModelSpec, Provider

ByRole = dict[str, str]


def _by_role(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> ByRole:
    from test_kit.records.transcript import agent_role

    values: ByRole = {}
    for name, _, value in (pair.partition("=") for pair in given):
        # What was typed is not shown: a command line or an address may hold a key.
        if not (name.strip() and value.strip()) or agent_role(name) in values:
            raise click.BadParameter(f"write {option.metavar}, once for each agent.")
        values[agent_role(name)] = value.strip()
    return values


agent_options = stacked(
    *(
        click.option(f"--agent-{name}", metavar=f"NAME={value}", multiple=True, callback=_by_role, help=purpose)
        for name, value, purpose in (
            ("model", "ID", "Another model for one agent, even a scripted one. Repeat it for more."),
            ("provider", "PROVIDER", "Another provider for one agent."),
            ("base-url", "URL", "Another server for one agent."),
            ("prices", "IN,OUT", "The prices of that agent's model.  [default: --prices]"),
        )
    )
)


def agent_models(
    swarm: ModelSpec, providers: ByRole, models: ByRole, base_urls: ByRole, prices: ByRole
) -> tuple[dict[str, ModelSpec], dict[str, str | None]]:
    """Each such agent's model and prices, by role. What is left unsaid is as for the swarm."""
    specs = {}
    for role in sorted({*providers, *models, *base_urls, *prices}):
        provider = cast(Provider, PROVIDERS.convert(providers[role], None, None)) if role in providers else None
        if not (spec := second_model(swarm, provider, models.get(role), base_urls.get(role))):
            raise InputError(f"--agent-prices is for a model of an agent's own. Give the {role} an --agent-model too.")
        specs[role] = replace(spec, grammar_server=swarm.grammar_server if spec.base_url else None)
    return specs, {role: prices.get(role) for role in specs}
