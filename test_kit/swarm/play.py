"""Playing one run, for real or as a rehearsal that calls no model."""

import asyncio
from collections.abc import Callable

from test_kit.board.play.discussion import Discussion
from test_kit.board.play.search import Search
from test_kit.errors import InputError
from test_kit.models.protocol import Reply, Request
from test_kit.records.journal import Journal
from test_kit.records.study import RunId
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
    raise InputError(f"{request.id}: this call is missing from the saved transcript. Run the command again.")


def rehearse(experiment: Experiment, run_id: RunId, stand_in: Callable[[Request], str]) -> list[Message]:
    """The transcript that a run would leave, with `stand_in` for each reply and every tool call that is allowed."""

    async def answer(role: str, request: Request) -> Reply:
        offered = (tool.name for tool in experiment.scenario.tools if f"\n- {tool.usage}" in request.prompt)
        return Reply(text=next(offered, None) or stand_in(request), model="none", stop="complete", seconds=0.0)

    journal = Journal()
    asyncio.run(play(experiment, run_id, journal, answer))
    return list(journal.messages.values())
