"""What a study would send, found without calling."""

import difflib
from collections.abc import Iterator, Mapping

from test_kit.records.study import RunId, planned_runs
from test_kit.records.transcript import Call, Message
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.play import rehearse


def rehearsed_block(experiment: Experiment) -> dict[str, list[Message]]:
    """One run of each group, with replies of the length asked for."""
    reply = "reply " * experiment.scenario.words
    return {run_id.group: rehearse(experiment, run_id, lambda request: reply) for run_id in _first_block(experiment)}


def calls_planned(experiment: Experiment) -> int:
    """A gate's retries come on top."""
    block = rehearsed_block(experiment).values()
    return experiment.settings.runs * sum(bool(message.call) for messages in block for message in messages)


def _prompts(experiment: Experiment) -> dict[str, dict[str, Call]]:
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
    (base_name, base), *others = [(group, _as_lines(calls)) for group, calls in _prompts(experiment).items()]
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
