"""The main path, end to end: scenario, runner, transcript, scorer, report."""

import secrets
import signal
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from test_kit.authoring.checks import key_faults, key_path, late_facts, scenario_faults
from test_kit.calling.pace import Pace
from test_kit.errors import InputError, Stopped
from test_kit.files import read_text
from test_kit.models.protocol import ModelSpec
from test_kit.records.folder import claim, default_folder, is_finished, registered_in
from test_kit.records.study import planned_runs
from test_kit.report import write_report
from test_kit.report.terminal import print_results
from test_kit.results.analysis import analyse
from test_kit.results.board.judging import judge_posts
from test_kit.results.opening import open_scored
from test_kit.results.outcomes import OUTCOMES
from test_kit.scoring.key import find_key, parse_key
from test_kit.swarm.arms import Arm
from test_kit.swarm.experiment import Experiment, design
from test_kit.swarm.preview import Estimate, estimate
from test_kit.swarm.runner import run_study
from test_kit.swarm.scenario import find_scenario, load_scenario
from test_kit.terminal import note, print_table, progress, say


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
    outcome = choices.get("outcome") or scenario.outcome
    if outcome not in OUTCOMES:
        raise InputError(f"Unknown outcome {outcome!r}. Choose from: {', '.join(OUTCOMES)}.")
    experiment = design(path, arms, models, key_text=key_text, **choices)
    if OUTCOMES[outcome].family in ("board", "breakdown") and experiment.settings.shape != "board":
        raise InputError(f"The outcome {outcome!r} is measured on a board. Add --shape board, or choose another.")
    for fault in (*key_faults(key), *scenario_faults(scenario, key)):
        note(f"Warning: {fault}")
    return experiment


def conduct(
    experiment: Experiment, out: Path | None, seed: int | None, pace: Pace, judge: ModelSpec | None = None
) -> None:
    """Run or resume the study, then score and report whatever there is."""
    judge = _post_judge(experiment, judge)
    folder = out or default_folder(experiment.settings)
    if seed is None:
        earlier = registered_in(folder)
        seed = earlier.settings.seed if earlier else secrets.randbelow(2**31)
    experiment = experiment.with_seed(seed)
    with claim(folder, experiment.settings):
        # A plain `kill` is treated as Ctrl-C.
        before = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        try:
            run_study(experiment, folder, pace, progress)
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


def _post_judge(experiment: Experiment, named: ModelSpec | None) -> ModelSpec | None:
    """Who judges the posts of a study about to be run: by default its own model, so that no other is paid unasked."""
    if experiment.settings.shape == "board" and not experiment.scenario.board.task:
        return named or replace(experiment.models["rim"], constrained=False)
    if named:
        raise InputError(
            "In a run, a judge reads the posts of a discussion board, and this study has none. "
            "Leave it out, and afterwards use `evidentiality score DIR --judge`."
        )
    return None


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


def print_estimate(experiment: Experiment, pace: Pace) -> None:
    groups = estimate(experiment, pace.prices)
    groups["total"] = Estimate(*map(sum, zip(*map(astuple, groups.values()), strict=True)))
    rows = [
        (
            name,
            f"{it.calls:,}",
            f"{it.input_tokens:,}",
            f"{it.output_tokens:,}",
            f"{it.cost:,.2f}" if pace.prices else "-",
        )
        for name, it in groups.items()
    ]
    print_table(["Arm", "Calls", "Input tokens", "Output tokens", "Cost"], rows)
    say(
        f"\nFor replies of {experiment.scenario.words} words, at four bytes a token, with no caching. "
        f"Thinking can take each reply up to {experiment.settings.max_tokens:,} tokens."
    )
    if any(arm.gated for arm in experiment.arms.values()):
        say("The gated arm makes one more call for each message that it refuses.")
    if _post_judge(experiment, None):
        say("A judge then makes one more call for each post: the post, and about 100 tokens besides.")
    if not pace.prices:
        say("Give --prices IN,OUT for the cost.")
