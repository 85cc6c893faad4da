"""Playing a run: for real, or as a rehearsal that shows what a study would send and calls no model."""

import asyncio
import difflib
from collections.abc import Iterator

from test_kit.board.play.discussion import Discussion
from test_kit.board.play.search import Search
from test_kit.errors import InputError
from test_kit.models.protocol import Reply, Request
from test_kit.records.journal import Journal
from test_kit.records.study import RunId, planned_runs
from test_kit.records.transcript import Message
from test_kit.swarm.conversation import Conversation
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.run import Caller, Run


async def play(experiment: Experiment, run_id: RunId, journal: Journal, caller: Caller) -> None:
    await play_run(Run(experiment, run_id, journal, caller))


async def play_run(run: Run) -> None:
    if run.settings.shape != "board":
        await Conversation(run).play()
    elif task := run.scenario.board.task:
        await Search(run, task).play()
    else:
        await Discussion(run).play()


async def rebuild(experiment: Experiment, run_id: RunId, journal: Journal) -> None:
    """Build every input again from the saved outputs alone. Raises unless each matches exactly."""
    await play(experiment, run_id, Journal(journal.messages.values()), no_model)


async def no_model(role: str, request: Request) -> Reply:
    raise InputError(f"it is cut short, or has a gap: {request.id} is missing.")


def rehearsed_block(experiment: Experiment, *, placeholders: bool = False) -> dict[str, list[Message]]:
    """One run of each group, with every tool call that is allowed, and replies of the length asked for."""
    scenario = experiment.scenario

    async def stand_in(role: str, request: Request) -> Reply:
        reply = f"<reply {request.id.rpartition('/')[2]}>" if placeholders else "reply " * scenario.words
        offered = (tool.name for tool in scenario.tools if f"\n- {tool.usage}" in request.prompt)
        return Reply(text=next(offered, reply), model="none", stop="complete", seconds=0.0)

    journals = {run_id: Journal() for run_id in planned_runs(experiment.settings.model_copy(update={"runs": 1}))}
    for run_id, journal in journals.items():
        asyncio.run(play(experiment, run_id, journal, stand_in))
    return {run_id.group: list(journal.messages.values()) for run_id, journal in journals.items()}


def calls_planned(experiment: Experiment) -> int:
    """A gate's retries come on top."""
    block = rehearsed_block(experiment).values()
    return experiment.settings.runs * sum(bool(message.call) for messages in block for message in messages)


def prompt_diff(experiment: Experiment) -> Iterator[str]:
    """Each group's prompts against the first group's; with a single group, the prompts themselves."""
    block = rehearsed_block(experiment, placeholders=True)
    (base_name, base), *others = [(group, _prompt_lines(messages)) for group, messages in block.items()]
    if not others:
        yield from base
    for name, lines in others:
        yield from difflib.unified_diff(base, lines, base_name, name, lineterm="", n=2)


def _prompt_lines(messages: list[Message]) -> list[str]:
    calls = {message.id: message.call for message in messages if message.call}
    system = next((call.system for call in calls.values()), "")
    sections = {"system prompt": system} | {message_id: call.prompt for message_id, call in calls.items()}
    return "\n\n".join(f"== {name} ==\n{text}" for name, text in sections.items()).splitlines()
