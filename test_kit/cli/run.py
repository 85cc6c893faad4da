from dataclasses import replace
from typing import Any, Literal

import click

from test_kit.cli.agents import agent_models, agent_options
from test_kit.cli.design import arm_names, design_options
from test_kit.cli.judging import estimate_option, pace_options, second_model, second_model_options
from test_kit.cli.options import COUNT, PATH, PROVIDERS, Finite, key_option, model_options, model_spec
from test_kit.errors import InputError, bad_paths_as_input
from test_kit.models.protocol import ModelSpec, Provider


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@design_options
@click.option("--runs", type=COUNT, metavar="N", default=1, show_default=True, help="Runs of each arm.")
@key_option
@click.option("--outcome", metavar="NAME", help="The primary outcome to register.  [default: the scenario's]")
@click.option("--compare", metavar="A,B", help="The treatment and control to register.  [default: labels,plain]")
@model_options
@click.option("--hub-provider", type=PROVIDERS, help="Another provider for the hub.")
@click.option("--hub-model", metavar="ID", help="Another model for the hub.")
@agent_options
@second_model_options("judge", "The model that scores the runs.  [default: the agents' own, unless local]")
@click.option("--no-judge", is_flag=True, help="Score offline, and make no call beyond the swarm's.")
@second_model_options("monitor", "On a board, a model that flags turns.  [default: none]")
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
    from test_kit.swarm.experiment import load_arms

    def take(*names: str) -> list[Any]:
        return [options.pop(name) for name in names]

    arms = load_arms(arm_names(*take("labels", "no_labels", "arms")), *take("module"))
    models = _models(*take("provider", "model", "base_url", "hub_provider", "hub_model", "grammar_server"))
    if monitor := second_model(models["rim"], *take("monitor_provider", "monitor_model", "monitor_base_url")):
        models["monitor"] = monitor
    named_judge = second_model(models["rim"], *take("judge_provider", "judge_model", "judge_base_url"))
    own_models, agent_prices = agent_models(
        models["rim"], *take("agent_provider", "agent_model", "agent_base_url", "agent_prices")
    )
    models |= own_models
    own_prices = {"hub": options.pop("hub_prices"), JUDGE_ROLE: options.pop("judge_prices"), **agent_prices}
    paced = {name: options.pop(name) for name in ("concurrency", "batch", "prices", "budget", "token_budget")}
    pace = make_pace(**paced, own_prices=own_prices)
    scenario, key, out, seed, only_estimate = take("scenario", "key", "out", "seed", "estimate")
    no_judge = options.pop("no_judge")
    if no_judge and named_judge:
        raise InputError("--no-judge turns off the judge that the other options name. Drop one or the other.")
    experiment = pipeline.prepare(scenario, key, arms, models, **options)
    judges = pipeline.Judges() if no_judge else pipeline.choose_judges(experiment, named_judge, pace)
    if only_estimate:
        print_estimate(experiment, pace.prices, *judges)
    else:
        pipeline.conduct(experiment, out, seed, pace, judges)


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
