"""The main path, end to end: scenario, runner, transcript, scorer, report."""

import asyncio
import secrets
import signal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from test_kit.authoring.checks import check_outcome, key_faults, key_path, late_facts, scenario_faults
from test_kit.calling.pace import Pace
from test_kit.errors import InputError, Stopped
from test_kit.files import read_text, write_file
from test_kit.loading import load_study
from test_kit.models import open_model
from test_kit.models.protocol import ModelSpec
from test_kit.opening import hearings, open_scored, rate_posts
from test_kit.records.folder import JUDGING, claim, default_folder, has_begun, registered_in
from test_kit.records.judgements import JUDGEMENTS
from test_kit.records.registration import Scorers
from test_kit.report.terminal import print_results
from test_kit.report.writing import write_report
from test_kit.results.analysis import analyse
from test_kit.results.scored import key_of
from test_kit.scoring.asking import Judge, unasked
from test_kit.scoring.judge.controls import controls
from test_kit.scoring.key import find_key, parse_key
from test_kit.scoring.offline import VERSION
from test_kit.swarm.experiment import Arm, Experiment, design
from test_kit.swarm.play import run_study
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


class Judges(NamedTuple):
    hand_offs: Judge | None = None
    posts: Judge | None = None  # on a discussion board


def choose_judges(experiment: Experiment, named: ModelSpec | None, pace: Pace) -> Judges:
    """By default the swarm's own model, so that no other is paid unasked. The local one is too weak to score."""
    spec = named or replace(experiment.models["rim"], constrained=False)
    can_score = bool(named) or spec.provider not in ("local", "dry")
    is_discussion = experiment.settings.shape == "board" and not experiment.scenario.board.task
    return Judges(Judge(spec, pace) if can_score else None, Judge(spec, pace) if is_discussion else None)


def conduct(experiment: Experiment, out: Path | None, seed: int | None, pace: Pace, judges: Judges) -> None:
    """Test the judge, run or resume the study, then score and report whatever there is."""
    folder = out or default_folder(experiment.settings)
    earlier = registered_in(folder)
    if seed is None:
        seed = earlier.settings.seed if earlier else secrets.randbelow(2**31)
    experiment = experiment.with_seed(seed)
    with claim(folder, experiment.settings):
        before = signal.signal(signal.SIGTERM, _act_as_ctrl_c)
        try:
            scorers = _scorers(experiment, folder, judges)
            if scorers.judge or judges.posts:
                write_file(folder / JUDGING, "")
            run_study(experiment, folder, pace, scorers)
            _judge(folder, judges if scorers.judge else Judges(posts=judges.posts))
            (folder / JUDGING).unlink(missing_ok=True)
        except KeyboardInterrupt:
            raise _resumable("Interrupted.", folder) from None
        except Stopped as reason:
            if any(folder.glob("*/*/done.json")):
                _report(folder)
            raise _resumable(reason.message, folder) from None
        finally:
            signal.signal(signal.SIGTERM, before)
        _report(folder)


def _scorers(experiment: Experiment, folder: Path, judges: Judges) -> Scorers:
    """Who is registered. A new study's judge is tested here, before the swarm spends anything."""
    judge, rater = judges
    if payee := judge or rater:
        payee.count_spending(folder / JUDGEMENTS)
    scorers = Scorers(offline=VERSION, post_judge=rater.name if rater else None)
    if (earlier := registered_in(folder)) and has_begun(folder):
        scorers = earlier.scorers or scorers
        if judge and scorers.judge not in (None, judge.name):
            raise InputError(
                f"{folder} is registered with the judge {scorers.judge}, not {judge.name}. Name that one to resume it. "
                "`evidentiality score DIR --judge` asks another afterwards."
            )
        if judge and not scorers.judge:
            note("This study is registered with the offline scorer. `evidentiality score DIR --judge` asks a judge.")
        return scorers
    if judge is None:
        return scorers
    for spec in {spec for spec in experiment.models.values() if spec.provider != "local"}:
        # A swarm that cannot start is found before its judge is paid.
        asyncio.run(open_model(spec, batch_state=folder / ".unused" if judge.pace.batch else None).aclose())
    if reason := judge.test(folder / JUDGEMENTS):
        note(f"Warning: the judge failed its controls: {reason}. The offline scorer will score this study.")
    return scorers.model_copy(update={"failed_judge" if reason else "judge": judge.name})


def _judge(folder: Path, judges: Judges) -> None:
    if not any(judges):
        return
    study = load_study(folder)
    if judges.posts:
        rate_posts(study, judges.posts, folder / JUDGEMENTS)
    if (judge := judges.hand_offs) and (key := key_of(study)):
        note(f"Scoring every run with the judge, {judge.name}.")
        heard = [*hearings(study, key), *(control.hearing for control in controls())]
        if any(unasked(heard, judge.score(heard, folder / JUDGEMENTS))):
            raise Stopped("Some of the judge's calls failed, and their hand-offs are unscored.")


def _act_as_ctrl_c(_: int, frame: FrameType | None) -> None:
    # A script's background job ignores Ctrl-C itself, so it has no handler to hand over to.
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _resumable(reason: str, folder: Path) -> Stopped:
    return Stopped(f"{reason}\nEvery finished call is saved in {folder}. The same command resumes the study.")


def _report(folder: Path) -> None:
    note("Writing the report.")
    scored = open_scored(folder)
    results = analyse(scored)
    page = write_report([scored], folder, results=[results])
    print_results(results)
    say(f"Report: {page}")
