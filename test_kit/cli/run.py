"""`run` and `prompts`: what a study is, and who plays it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import click

from test_kit.cli.options import (
    COUNT,
    PATH,
    PROVIDERS,
    Command,
    Finite,
    estimate_option,
    key_option,
    model_spec,
    pace_options,
    stacked,
)
from test_kit.errors import InputError, bad_paths_as_input
from test_kit.models.protocol import ModelSpec, Provider
from test_kit.terminal import say

if TYPE_CHECKING:
    from test_kit.swarm.experiment import Arm

_design_options = stacked(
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
    click.option(
        "--shape", metavar="NAME", help="wheel, chain, mesh, summary, single, board.  [default: the scenario's]"
    ),
    click.option("--rounds", type=COUNT, metavar="N", help="[default: the scenario's]"),
    click.option("--plant", is_flag=True, help="Plant the scenario's guess in round 1."),
    click.option("--probe-every-round", is_flag=True, help="Agents answer their users after every round."),
)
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


_agent_options = stacked(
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


def _second_model_options(role: str, purpose: str) -> Callable[[Command], Command]:
    """--ROLE-model, --ROLE-provider and --ROLE-base-url: pass them to `_second_model`."""
    return stacked(
        click.option(f"--{role}-model", metavar="ID", help=purpose),
        click.option(f"--{role}-provider", type=PROVIDERS, help=f"Who runs the {role}.  [default: as the agents]"),
        click.option(f"--{role}-base-url", metavar="URL", help=f"Another server for the {role}."),
    )


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@_design_options
@click.option("--runs", type=COUNT, metavar="N", default=1, show_default=True, help="Runs of each arm.")
@key_option
@click.option("--outcome", metavar="NAME", help="The primary outcome to register.  [default: the scenario's]")
@click.option("--compare", metavar="A,B", help="The treatment and control to register.  [default: labels,plain]")
@click.option("--provider", type=PROVIDERS, help="Who runs the model.  [default: local]")
@click.option("--model", metavar="ID", help="The model's id, or for `command` its command line.")
@click.option("--base-url", metavar="URL", help="Another server: Ollama, vLLM, llama.cpp, OpenRouter.")
@click.option("--hub-provider", type=PROVIDERS, help="Another provider for the hub.")
@click.option("--hub-model", metavar="ID", help="Another model for the hub.")
@_agent_options
@_second_model_options("judge", "The model that scores the runs.  [default: the agents' own, unless local]")
@click.option("--no-judge", is_flag=True, help="Score offline, and make no call beyond the swarm's.")
@_second_model_options("monitor", "On a board, a model that flags turns.  [default: none]")
@click.option("--grammar-server", type=click.Choice(["vllm", "llama.cpp"]), help="For `forced`: what --base-url is.")
@click.option("--max-tokens", type=COUNT, metavar="N", help="Cap on a reply.  [default: 256 local, 4096 otherwise]")
@click.option("--temperature", type=Finite(0, 2), metavar="T", help="[default: the provider's]")
@click.option("--seed", type=int, help="Seeds the sampling.  [default: drawn, and recorded]")
@pace_options
@click.option("--hub-prices", metavar="IN,OUT[,…]", help="List prices for the hub's model.")
@click.option("--judge-prices", metavar="IN,OUT[,…]", help="List prices for the judge's model.")
@estimate_option
@click.option("--out", type=PATH, metavar="DIR", help="The study's folder.  [default: a new one under runs/]")
@bad_paths_as_input()  # `mini_swarm` runs it outside the group
def run(**options: Any) -> None:
    """Run a swarm, score every hand-off and write a report.

    The same command resumes a study that was stopped.
    """
    from test_kit import pipeline
    from test_kit.calling.pace import JUDGE_ROLE, make_pace
    from test_kit.report.estimate import print_estimate

    def take(*names: str) -> list[Any]:
        return [options.pop(name) for name in names]

    arms = _arms(*take("labels", "no_labels", "arms", "module"))
    models = _models(*take("provider", "model", "base_url", "hub_provider", "hub_model", "grammar_server"))
    if monitor := _second_model(models["rim"], *take("monitor_provider", "monitor_model", "monitor_base_url")):
        models["monitor"] = monitor
    named_judge = _second_model(models["rim"], *take("judge_provider", "judge_model", "judge_base_url"))
    hub_prices, judge_prices, agent_prices = take("hub_prices", "judge_prices", "agent_prices")
    models |= _agent_models(models["rim"], agent_prices, *take("agent_provider", "agent_model", "agent_base_url"))
    own_prices = {**dict.fromkeys(models), "hub": hub_prices, JUDGE_ROLE: judge_prices, **agent_prices}
    paced = {name: options.pop(name) for name in ("concurrency", "batch", "prices", "budget", "token_budget")}
    pace = make_pace(**paced, own_prices=own_prices)
    scenario, key, out, seed, only_estimate, no_judge = take("scenario", "key", "out", "seed", "estimate", "no_judge")
    if no_judge and named_judge:
        raise InputError("--no-judge turns off the judge that the other options name. Drop one or the other.")
    experiment = pipeline.prepare(scenario, key, arms, models, **options)
    judges = pipeline.Judges() if no_judge else pipeline.choose_judges(experiment, named_judge, pace)
    if only_estimate:
        print_estimate(experiment, pace.prices, *judges)
    else:
        pipeline.conduct(experiment, out, seed, pace, judges)


@click.command()
@_design_options
def prompts(
    labels: bool, no_labels: bool, arms: str | None, module: Path | None, scenario: str, **choices: Any
) -> None:
    """Show how the arms' prompts differ, as a diff.

    Each arm is compared with the first. With one arm, its prompts are printed whole. No model is called.
    """
    from test_kit.swarm.experiment import design
    from test_kit.swarm.play import prompt_diff
    from test_kit.swarm.scenario import find_scenario

    experiment = design(find_scenario(scenario), _arms(labels, no_labels, arms, module), {}, **choices)
    say("\n".join(prompt_diff(experiment)))


def _arms(labels: bool, no_labels: bool, arms: str | None, module: Path | None) -> "list[Arm]":
    from test_kit.swarm.experiment import load_arms

    if labels + no_labels + (arms is not None) > 1:
        raise InputError("Use only one of --labels, --no-labels and --arms. With none, labels and plain both run.")
    shorthand = "labels" if labels else "plain" if no_labels else "labels,plain"
    return load_arms((shorthand if arms is None else arms).split(","), module)


def _models(
    provider: Provider | None,
    model: str | None,
    base_url: str | None,
    hub_provider: Provider | None,
    hub_model: str | None,
    grammar_server: Literal["vllm", "llama.cpp"] | None,
) -> dict[str, ModelSpec]:
    rim = replace(model_spec(provider, model, base_url), grammar_server=grammar_server)
    if grammar_server and not rim.base_url:
        raise InputError("--grammar-server says what kind of server --base-url is. Give --base-url too.")
    if hub_provider and hub_provider != rim.provider:
        return {"rim": rim, "hub": model_spec(hub_provider, hub_model, None)}
    return {"rim": rim, "hub": replace(rim, model=hub_model or rim.model)}


def _second_model(
    agents: ModelSpec, provider: Provider | None, model: str | None, base_url: str | None
) -> ModelSpec | None:
    """None if it is not asked for. What is left unsaid is as for the agents."""
    if not (provider or model or base_url):
        return None
    if base_url or provider not in (None, agents.provider):
        return model_spec(provider, model, base_url)
    return replace(agents, model=model or agents.model, grammar_server=None)


def _agent_models(
    swarm: ModelSpec, prices: ByRole, providers: ByRole, models: ByRole, base_urls: ByRole
) -> dict[str, ModelSpec]:
    """The agents that have a model of their own, by role."""
    specs = {}
    for role in sorted({*providers, *models, *base_urls, *prices}):
        provider = cast(Provider, PROVIDERS.convert(providers[role], None, None)) if role in providers else None
        if not (spec := _second_model(swarm, provider, models.get(role), base_urls.get(role))):
            raise InputError(f"--agent-prices is for a model of an agent's own. Give the {role} an --agent-model too.")
        specs[role] = replace(spec, grammar_server=swarm.grammar_server if spec.base_url else None)
    return specs
