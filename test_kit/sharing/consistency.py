"""Whether a study's record hangs together: its files are the registered ones, and each run follows from its replies."""

from collections.abc import Iterator

import evidentiality
from test_kit.files import decode, sha256
from test_kit.records.judgements import saved_judgements
from test_kit.records.registration import OWN_SWARM, Registration
from test_kit.records.study import DONE, KEY, SCENARIO, TRANSCRIPT, Run, Study, instructions_file
from test_kit.records.transcript import USER, Message
from test_kit.scoring import keyless
from test_kit.scoring.judge.verdicts import TOPIC
from test_kit.swarm.replay import Replay, replay


def check_record(study: Study) -> Replay:
    assert study.registration
    if faults := list(_registration_faults(study, study.registration)):
        return Replay(faults, [])
    unchecked = []
    for run in study.runs:
        if run.complete and study.registration.settings.shape == OWN_SWARM:
            unchecked.append("Its author's own program ran the agents, so the runs cannot be played again.")
        elif run.complete:
            played = replay(study, run)
            faults += played.faults
            unchecked += played.unchecked
            if played.unchecked and not played.faults:
                faults += _prompt_faults(run, study.registration)
        elif f"{run.id}/{DONE}" in study.files:
            faults.append(f"{run.id}: its transcript changed after the run ended.")
        elif run.messages:
            unchecked.append(f"{run.id} is incomplete, so it cannot be played again. It counts in no figure.")
    return Replay(faults, list(dict.fromkeys(unchecked)))


def _registration_faults(study: Study, registration: Registration) -> Iterator[str]:
    settings, registered = registration.settings, registration.registered[:19]
    frozen = {KEY: settings.key_sha256, SCENARIO: settings.scenario_sha256}
    frozen |= {instructions_file(arm): digest for arm, digest in settings.arms.items()}
    for name, digest in frozen.items():
        if (sha256(decode(study.files[name], name)) if name in study.files else "") != digest:
            yield f"{name} is not the file that was registered."
    planned = {f"{run.id}/{name}" for run in study.runs for name in (TRANSCRIPT, DONE)}
    strays = (name for name in study.files if name.endswith((TRANSCRIPT, DONE)) and name not in planned)
    yield from (f"{name} is no registered run." for name in strays)
    for run in study.runs:
        if any(message.call.ended[:19] < registered for message in run.messages if message.call):
            yield f"{run.id}: it has a call dated before the registration."
    if judge := registration.scorers and registration.scorers.judge:
        replies = saved_judgements(study.files, TOPIC if settings.key_sha256 else keyless.TOPIC).get(judge, {}).values()
        if not any(reply.ended[:19] <= registered for reply in replies):
            yield f"the registered judge, {judge}, was not tested before the registration."


def _prompt_faults(run: Run, registration: Registration) -> Iterator[str]:
    """Another release's prompts cannot be built again, but each must hold what it claims to be built from."""
    earlier: dict[str, Message] = {}
    for message in run.messages:
        if call := message.call:
            if call.role != "monitor" and sha256(call.system) != registration.settings.arms[run.id.arm]:
                yield f"{run.id}: the system prompt of {message.id} is not the arm's registered instructions."
            for name in call.inputs:
                if name not in earlier or not _holds(call.prompt, earlier[name]):
                    yield f"{run.id}: the prompt of {message.id} does not hold the words of {name}."
        earlier[message.id] = message


def _holds(prompt: str, source: Message) -> bool:
    # What a user or a tool gave is wrapped in a label, with its own brackets escaped.
    is_there = not source.is_answered or all(line in prompt for line in source.text.splitlines())
    return is_there or (source.sender == USER and source.text in evidentiality.strip(prompt))
