"""Running a study: every run advances together, and whatever stops it, the same command resumes."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from test_kit.calling.dispatch import Dispatcher, progress, together
from test_kit.calling.pace import Pace
from test_kit.errors import CallFailed, Stopped
from test_kit.models import open_model
from test_kit.models.protocol import Model, ModelSpec
from test_kit.records.folder import is_finished, mark_done, register
from test_kit.records.journal import Journal
from test_kit.records.registration import Scorers
from test_kit.records.study import TRANSCRIPT, RunId, planned_runs
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.play import calls_planned, play, rebuild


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
    with progress(saved, calls_planned(experiment)) as on_reply:
        asyncio.run(_finish(experiment, folder, journals, models, pace, on_reply))


def _open_models(specs: Mapping[str, ModelSpec], batch_folder: Path | None) -> dict[str, Model]:
    opened: dict[ModelSpec, Model] = {}
    for role, spec in specs.items():
        if spec not in opened:
            state = batch_folder / f".batches-{quote(role, safe='')}" if batch_folder else None
            opened[spec] = open_model(spec, batch_state=state)
    return {role: opened[spec] for role, spec in specs.items()}


async def _finish(
    experiment: Experiment,
    folder: Path,
    journals: dict[RunId, Journal],
    models: Mapping[str, Model],
    pace: Pace,
    on_reply: Callable[[], None],
) -> None:
    dispatcher = Dispatcher(models, pace.concurrency, pace.budgets, on_reply)
    played: list[RunId] = []
    failures: list[str] = []

    async def finish_run(run_id: RunId) -> None:
        try:
            await play(experiment, run_id, journals.pop(run_id), dispatcher)
        except CallFailed as failure:
            failures.append(f"{run_id}: {failure.message}")
        except Stopped as reason:
            dispatcher.stop(reason)
        else:
            played.append(run_id)

    try:
        await together(finish_run(run_id) for run_id in list(journals))
    finally:
        for model in {id(model): model for model in models.values()}.values():
            await model.aclose()
    for run_id in played:
        await rebuild(experiment, run_id, Journal.resume(folder / str(run_id) / TRANSCRIPT))
        mark_done(folder, run_id)
    if dispatcher.stopped:
        raise dispatcher.stopped
    if failures:
        raise Stopped(f"{len(failures)} of the runs stopped at a failed call. The first was {failures[0]}")
