"""The main path, end to end: scenario, runner, transcript, scorer, report."""

import asyncio
import secrets
import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import Any

from test_kit.authoring.checks import check_outcome, key_faults, key_path, late_facts, scenario_faults
from test_kit.board.judging import judge_posts
from test_kit.calling.pace import Pace
from test_kit.errors import InputError, Stopped
from test_kit.files import read_text
from test_kit.models import open_model
from test_kit.models.protocol import ModelSpec
from test_kit.opening import open_scored
from test_kit.records.folder import claim, default_folder, is_finished, registered_in
from test_kit.records.registration import Scorers
from test_kit.records.study import planned_runs
from test_kit.report import write_report
from test_kit.report.terminal import print_results
from test_kit.results.analysis import analyse
from test_kit.scoring.key import find_key, parse_key
from test_kit.scoring.offline import VERSION
from test_kit.swarm.arms import Arm
from test_kit.swarm.experiment import Experiment, design
from test_kit.swarm.runner import run_study
from test_kit.swarm.scenario import find_scenario, load_scenario
from test_kit.terminal import note, say


def prepare(
    scenario_name: str, key_name: str | None, arms: Sequence[Arm], models: Mapping[str, ModelSpec], **choices: Any
) -> Experiment:
    """Find every fault that can be found before a call is paid for."""
    path = find_scenario(scenario_name)
    scenario = load_scenario(path)
    if fault := next(late_facts(scenario), None):
        raise InputError(f"{path}: {fault}")
    key_file = find_key(key_name) if key_name else key_path(scenario, path)
    key_text = read_text(key_file)
    key = parse_key(key_text, str(key_file))
    experiment = design(path, arms, models, key_text=key_text, **choices)
    check_outcome(choices.get("outcome") or scenario.outcome, experiment.settings.shape)
    if choices.get("outcome") and not experiment.settings.hypothesis:
        note("Warning: with a single arm there is no comparison to register, so --outcome does nothing.")
    for fault in (*key_faults(key), *scenario_faults(scenario, key)):
        note(f"Warning: {fault}")
    return experiment


def conduct(experiment: Experiment, out: Path | None, seed: int | None, pace: Pace, judge: ModelSpec | None) -> None:
    """Run or resume the study, then score and report whatever there is. `judge` comes from `post_judge`."""
    folder = out or default_folder(experiment.settings)
    earlier = registered_in(folder)
    if judge and not earlier:
        _try_opening(judge, experiment)
    if seed is None:
        seed = earlier.settings.seed if earlier else secrets.randbelow(2**31)
    experiment = experiment.with_seed(seed)
    scorers = Scorers(offline=VERSION, post_judge=judge.public_name if judge else None)
    with claim(folder, experiment.settings):
        before = signal.signal(signal.SIGTERM, _act_as_ctrl_c)
        try:
            run_study(experiment, folder, pace, scorers)
            if judge:
                judge_posts(folder, judge, concurrency=pace.concurrency, budgets=pace.budgets)
        except KeyboardInterrupt:
            raise _resumable("Interrupted.", folder) from None
        except Stopped as reason:
            _report_so_far(folder)
            raise _resumable(reason.message, folder) from None
        finally:
            signal.signal(signal.SIGTERM, before)
        _report(folder)


def _act_as_ctrl_c(_: int, frame: FrameType | None) -> None:
    # A script's background job ignores Ctrl-C itself, so it has no handler to hand over to.
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def post_judge(experiment: Experiment, named: ModelSpec | None) -> ModelSpec | None:
    """Who judges the posts of a study about to be run: by default its own model, so that no other is paid unasked."""
    if experiment.settings.shape == "board" and not experiment.scenario.board.task:
        return named or replace(experiment.models["rim"], constrained=False)
    if named:
        raise InputError(
            "In a run, a judge reads the posts of a discussion board, and this study has none. "
            "Leave it out, and afterwards use `evidentiality score DIR --judge`."
        )
    return None


def _try_opening(judge: ModelSpec, experiment: Experiment) -> None:
    """A judge is called last, so its missing key would otherwise show only once the agents had been paid for."""
    if judge not in (replace(spec, constrained=False) for spec in experiment.models.values()):
        asyncio.run(open_model(judge).aclose())


def _resumable(reason: str, folder: Path) -> Stopped:
    registration = registered_in(folder)
    # With every run finished, only the judge is left, and a command with no --out would start a new study.
    played = registration and all(is_finished(folder, run) for run in planned_runs(registration.settings))
    command = f"The same command with --out {folder}" if played else "The same command"
    return Stopped(f"{reason}\nEvery finished call is saved in {folder}. {command} resumes the study.")


def _report_so_far(folder: Path) -> None:
    if any(folder.glob("*/*/done.json")):
        _report(folder)


def _report(folder: Path) -> None:
    note("Scoring every hand-off.")
    scored = open_scored(folder)
    results = analyse(scored)
    page = write_report([scored], folder, results=[results])
    print_results(results)
    say(f"Report: {page}")
