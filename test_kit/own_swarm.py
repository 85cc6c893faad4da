"""A study of the user's own agents: the kit registers it, calls them with and without the labels, and reports."""

import inspect
import secrets
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

import evidentiality
from test_kit.authoring.checks import check_outcome
from test_kit.calling.dispatch import event_loop
from test_kit.calling.pace import make_pace
from test_kit.cli.options import model_spec
from test_kit.errors import InputError, Refused
from test_kit.files import read_text, sha256, write_file
from test_kit.loading import listed_skips
from test_kit.logs.formats import read_file, read_values
from test_kit.models.protocol import Provider
from test_kit.opening import open_scored, try_reader
from test_kit.records.folder import claim, is_finished, mark_done, register, registered_in
from test_kit.records.judgements import JUDGEMENTS
from test_kit.records.registration import OWN_SWARM, Hypothesis, Scorers, Settings
from test_kit.records.study import KEY, TRANSCRIPT, instructions_file, planned_runs
from test_kit.records.transcript import USER, Message
from test_kit.report.terminal import print_results
from test_kit.report.writing import write_report
from test_kit.results.analysis import analyse
from test_kit.results.outcomes import DEFAULT_OUTCOME, KEYLESS_OUTCOME
from test_kit.results.schema import Results
from test_kit.scoring import keyless, offline
from test_kit.scoring.asking import Judge
from test_kit.scoring.key import find_key, parse_key
from test_kit.terminal import note, say


def study_swarm(
    swarm: Callable[[str, int], Any],
    out: str | Path,
    *,
    runs: int = 6,
    seed: int | None = None,
    instructions: str | None = None,
    key: str | Path | None = None,
    outcome: str | None = None,
    provider: Provider | None = None,
    model: str | None = None,
    base_url: str | None = None,
    token_budget: int | None = None,
) -> Results:
    """Run `swarm(addition, seed)` in pairs, with and without the label instructions, and write the report in `out`.

    `swarm`, plain or async, adds `addition` to each agent's system prompt and returns the run's log: its messages, any
    other format that `evidentiality report` reads, or the path of such a file. The same call resumes a stopped study.
    `provider`, `model` and `base_url` name a judge, and `token_budget` limits it.
    """
    if runs < 1:
        raise InputError("`runs` must be at least 1.")
    folder, additions = Path(out), {"labels": instructions or evidentiality.instructions("tools"), "plain": ""}
    inputs = {instructions_file(arm): text for arm, text in additions.items()}
    if key:
        inputs[KEY] = read_text(find_key(str(key)))
        parse_key(inputs[KEY], str(key))
    outcome = outcome or (DEFAULT_OUTCOME if key else KEYLESS_OUTCOME)
    check_outcome(outcome, OWN_SWARM)
    spec, earlier = (
        model_spec(provider, model, base_url) if provider or model or base_url else None,
        registered_in(folder),
    )

    def new_judge() -> Judge | None:
        """With a budget of its own, since scoring charges it again for all that was saved."""
        return Judge(spec, make_pace(None, False, None, None, token_budget, {})) if spec else None

    settings = Settings(
        scenario=getattr(swarm, "__name__", OWN_SWARM).strip("<>"),
        scenario_sha256="",
        key_sha256=sha256(inputs[KEY]) if key else "",
        prompts_sha256="",
        arms={arm: sha256(text) for arm, text in additions.items()},
        models={},
        shape=OWN_SWARM,
        rounds=0,
        runs=runs,
        seed=seed if seed is not None else earlier.settings.seed if earlier else secrets.randbelow(2**31),
        max_tokens=0,
        hypothesis=Hypothesis(outcome=outcome, treatment="labels", control="plain"),
    )
    with claim(folder, settings):
        if (judge := new_judge()) and not earlier:  # before the agents spend anything
            if not key:
                try_reader(judge, folder / JUDGEMENTS)
            elif reason := judge.test(folder / JUDGEMENTS):
                raise Refused(f"The judge {judge.name} is refused: {reason}. Choose a stronger model.")
        scorers = Scorers(offline=(offline if key else keyless).VERSION, judge=judge.name if judge else None)
        register(folder, settings, scorers, inputs)
        with event_loop() as run_async:  # one for every run, as a client that the swarm keeps expects
            for run in (run for run in planned_runs(settings) if not is_finished(folder, run)):
                note(f"Running {run}.")
                try:
                    log = swarm(additions[run.arm], int(sha256(f"{settings.seed}/{run.block}"), 16) % 2**31)
                    lines = _transcript(run_async(log) if inspect.iscoroutine(log) else log, additions[run.arm])
                except BaseException as error:
                    error.add_note(
                        f"This was in {run}. Finished runs are saved in {folder}, and the same call resumes."
                    )
                    raise
                write_file(folder / str(run) / TRANSCRIPT, "".join(line.to_line() for line in lines))
                mark_done(folder, run)
        scored = open_scored(folder, None, new_judge())
        results = analyse(scored)
        page = write_report([scored], folder, results=[results])
    print_results(results)
    say(f"Report: {page}")
    return results


def _transcript(log: object, addition: str) -> list[Message]:
    """The addition is taken out of the prompts: it tells a judge the arm, and its examples would count as given."""
    skipped: Counter[str] = Counter()
    if isinstance(log, str | Path):
        found = read_file(Path(log), skipped)
    else:
        place = "The log that the swarm returned"
        found = read_values([(place, to_jsonable_python(log, fallback=str, bytes_mode="base64"))], place, skipped)
    if len(found) != 1 or not any(line.is_hand_off for line in found[0][1]):
        raise InputError("The swarm must return the log of one run, with a message from an agent in it.")
    if +skipped:
        note(f"Skipped: {listed_skips(skipped)}.")
    return [
        line.model_copy(update={"text": line.text.replace(addition.strip(), "").strip()})
        if line.sender == USER
        else line
        for line in found[0][1]
    ]
