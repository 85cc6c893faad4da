"""Playing a study: for real, or as a rehearsal that shows what it would send and calls no model.

Every run advances together, and whatever stops the study, the same command resumes it.
"""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from test_kit.board.play.boards import Discussion, Search
from test_kit.calling.dispatch import Dispatcher, progress, run_to_end
from test_kit.calling.pace import Pace
from test_kit.errors import CallFailed, InputError, Stopped
from test_kit.models import open_model
from test_kit.models.protocol import Model, ModelSpec, Reply, Request
from test_kit.records.folder import is_finished, mark_done, register
from test_kit.records.registration import Scorers
from test_kit.records.study import TRANSCRIPT, RunId, planned_runs
from test_kit.records.transcript import Journal, Message
from test_kit.swarm.conversation import SwarmConversation
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.run import LiveRun


def run_study(experiment: Experiment, folder: Path, pace: Pace, scorers: Scorers) -> None:
    """Finish the study in a claimed folder, or raise `Stopped` with all finished calls saved."""
    journals, saved = {}, 0
    for run_id in planned_runs(experiment.settings):
        journal = Journal.resume(folder / str(run_id) / TRANSCRIPT)
        for call in (message.call for message in journal.messages.values() if message.call):
            saved += 1
            for budget in pace.budgets:
                budget.charge(call.role, call, call)
        if not is_finished(folder, run_id):
            journals[run_id] = journal
    if not journals:
        return
    models = _open_models(experiment.models, folder if pace.batch else None)
    register(folder, experiment.settings, scorers, experiment.inputs)
    played: list[RunId] = []

    async def finish_run(run_id: RunId) -> None:
        try:
            await play(LiveRun(experiment, run_id, journals.pop(run_id), dispatcher))
        except CallFailed as failure:
            raise CallFailed(f"{run_id}: {failure.message}") from None
        played.append(run_id)

    with progress(saved, _calls_planned(experiment)) as on_reply:
        dispatcher = Dispatcher(models, pace.concurrency, pace.budgets, on_reply)
        try:
            failures = run_to_end(dispatcher.finish(map(finish_run, list(journals))))
        finally:
            for run_id in played:
                run_to_end(rebuild(experiment, run_id, Journal.resume(folder / str(run_id) / TRANSCRIPT)))
                mark_done(folder, run_id)
    if failures:
        raise Stopped(f"{len(failures)} of the runs stopped at a failed call. The first was {failures[0].message}")


def _open_models(specs: Mapping[str, ModelSpec], batch_folder: Path | None) -> dict[str, Model]:
    opened: dict[ModelSpec, Model] = {}
    for role, spec in specs.items():
        if spec not in opened:
            state = batch_folder / f".batches-{quote(role, safe='')}" if batch_folder else None
            opened[spec] = open_model(spec, batch_state=state)
    return {role: opened[spec] for role, spec in specs.items()}


async def play(run: LiveRun) -> None:
    if run.settings.shape != "board":
        await SwarmConversation(run).play()
    elif task := run.scenario.board.task:
        await Search(run, task).play()
    else:
        await Discussion(run).play()


async def rebuild(experiment: Experiment, run_id: RunId, journal: Journal) -> None:
    """Build every input again from the saved outputs alone. Raises unless each matches exactly."""
    await play(LiveRun(experiment, run_id, Journal(journal.messages.values()), no_model))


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
        run_to_end(play(LiveRun(experiment, run_id, journal, stand_in)))
    return {run_id.group: list(journal.messages.values()) for run_id, journal in journals.items()}


def _calls_planned(experiment: Experiment) -> int:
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
