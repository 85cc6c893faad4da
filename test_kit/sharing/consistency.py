"""Whether a study's record hangs together. It reads the record as data, and so holds for any release's prompts."""

from collections.abc import Iterator

import evidentiality
from test_kit.files import decode, sha256
from test_kit.records.registration import Registration
from test_kit.records.study import DONE, KEY, SCENARIO, TRANSCRIPT, Run, Study, instructions_file
from test_kit.records.transcript import USER, Message


def record_faults(study: Study) -> Iterator[str]:
    registration = study.registration
    assert registration
    settings = registration.settings
    frozen = {KEY: settings.key_sha256, SCENARIO: settings.scenario_sha256}
    frozen |= {instructions_file(arm): digest for arm, digest in settings.arms.items()}
    for name, digest in frozen.items():
        if name not in study.files or sha256(decode(study.files[name], name)) != digest:
            yield f"{name} is not the file that was registered."
    planned = {f"{run.id}/{TRANSCRIPT}" for run in study.runs}
    yield from (
        f"{name} is no registered run." for name in study.files if name.endswith(TRANSCRIPT) and name not in planned
    )
    for run in study.runs:
        if f"{run.id}/{DONE}" in study.files and not run.complete:
            yield f"{run.id}: its transcript changed after the run ended."
        yield from _chain_faults(run, registration)


def _chain_faults(run: Run, registration: Registration) -> Iterator[str]:
    earlier: dict[str, Message] = {}
    for message in run.messages:
        for fault in _link_faults(message, earlier, registration.settings.arms[run.id.arm], registration.registered):
            yield f"{run.id}, message {message.id}: {fault}."
        earlier[message.id] = message


def _link_faults(message: Message, earlier: dict[str, Message], instructions: str, registered: str) -> Iterator[str]:
    call = message.call
    if call is None:
        if message.is_hand_off:
            yield "no call stands behind it"
        return
    if call.ended[:19] < registered[:19]:
        yield "it is dated before the registration"
    if call.role != "monitor" and sha256(call.system) != instructions:
        yield "its system prompt is not the arm's registered instructions"
    # A gate's repair changes labels, and a board's post is one part of its reply.
    if message.is_hand_off and not message.refusals and not message.data and message.text != call.reply:
        yield "its text is not what the model replied"
    for input_id in call.inputs:
        source = earlier.get(input_id)
        if source is None:
            yield f"it was built from {input_id}, which does not come before it"
        elif source.is_answered and not _holds(call.prompt, source):
            yield f"its prompt does not hold the words of {input_id}"


def _holds(prompt: str, source: Message) -> bool:
    # What a user or a tool gave is wrapped in a label, with its own brackets escaped.
    is_there = all(line in prompt for line in source.text.splitlines())
    return is_there or (source.sender == USER and source.text in evidentiality.strip(prompt))
