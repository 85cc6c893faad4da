"""What a study would send and cost, found without calling."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from test_kit.calling.budget import Prices, tokens_in
from test_kit.records.study import RunId, planned_runs
from test_kit.records.transcript import Call
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.play import rehearse


@dataclass
class Estimate:
    """For one group, with replies of the length asked for."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0


def estimate(experiment: Experiment, prices: Mapping[str, Prices]) -> dict[str, Estimate]:
    runs = experiment.settings.runs
    estimates = {}
    for run_id in _first_block(experiment):
        total = estimates[run_id.group] = Estimate()
        for message in rehearse(experiment, run_id, lambda request: "reply " * experiment.scenario.words):
            assert message.call
            sent, received = tokens_in(message.call.system + message.call.prompt), tokens_in(message.call.reply)
            total.calls += runs
            total.input_tokens += runs * sent
            total.output_tokens += runs * received
            if prices:
                total.cost += runs * prices[message.call.role].cost(sent, received)
    return estimates


def calls_planned(experiment: Experiment) -> int:
    """A gate's retries come on top."""
    return sum(group.calls for group in estimate(experiment, {}).values())


def prompts(experiment: Experiment) -> dict[str, dict[str, Call]]:
    """For each group, its calls by message id, with a placeholder for every reply."""
    return {
        run_id.group: {
            message.id: message.call
            for message in rehearse(experiment, run_id, lambda request: f"<reply {request.id.rpartition('/')[2]}>")
            if message.call
        }
        for run_id in _first_block(experiment)
    }


def prompt_diff(experiment: Experiment) -> Iterator[str]:
    """Each group's prompts against the first group's; with a single group, the prompts themselves."""
    (base_name, base), *others = [(group, _as_lines(calls)) for group, calls in prompts(experiment).items()]
    if not others:
        yield from base
    for name, lines in others:
        yield from difflib.unified_diff(base, lines, base_name, name, lineterm="", n=2)


def _as_lines(calls: Mapping[str, Call]) -> list[str]:
    lines = ["== system prompt ==", *next(iter(calls.values())).system.splitlines()]
    for message_id, call in calls.items():
        lines += ["", f"== {message_id} ==", *call.prompt.splitlines()]
    return lines


def _first_block(experiment: Experiment) -> list[RunId]:
    return planned_runs(experiment.settings.model_copy(update={"runs": 1}))
