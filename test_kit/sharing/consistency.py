"""Whether a study's record hangs together: its files are the registered ones, and each run follows from its replies."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import evidentiality
from evidentiality.text.words import words
from test_kit.calling.dispatch import run_to_end
from test_kit.errors import InputError
from test_kit.files import decode, sha256
from test_kit.records.judgements import saved_judgements
from test_kit.records.registration import OWN_SWARM, Registration, Settings
from test_kit.records.study import DONE, KEY, SCENARIO, TRANSCRIPT, Run, Study, instructions_file
from test_kit.records.transcript import USER, Call, Journal, Message
from test_kit.results.schema import Results
from test_kit.scoring import keyless
from test_kit.scoring.judge.verdicts import TOPIC
from test_kit.swarm.conversation import draft_id
from test_kit.swarm.experiment import Experiment, registered_arm
from test_kit.swarm.play import no_model, play
from test_kit.swarm.run import Asked, LiveRun
from test_kit.swarm.scenario import parse_scenario
from test_kit.swarm.shapes import check_shape
from test_kit.swarm.wording import prompts_sha256


@dataclass(frozen=True)
class Verification:
    faults: list[str]
    unchecked: list[str] = field(default_factory=list)  # sentences
    results: Results | None = None  # worked out here; None if the record is at fault


def check_record(study: Study) -> Verification:
    assert study.registration
    if faults := list(_registration_faults(study, study.registration)):
        return Verification(faults)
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
    return Verification(faults, list(dict.fromkeys(unchecked)))


def frozen_inputs(settings: Settings) -> dict[str, str]:
    """Each file that a registration names, with its SHA-256."""
    instructions = {instructions_file(arm): digest for arm, digest in settings.arms.items()}
    return {KEY: settings.key_sha256, SCENARIO: settings.scenario_sha256, **instructions}


def _registration_faults(study: Study, registration: Registration) -> Iterator[str]:
    settings, registered = registration.settings, registration.registered[:19]
    for name, digest in frozen_inputs(settings).items():
        if (sha256(_text(study, name)) if name in study.files else "") != digest:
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


def replay(study: Study, run: Run) -> Verification:
    """Play a registered run again on its saved replies, as far as its first fault. A run that was cut short has one."""
    assert study.registration
    settings = study.registration.settings
    try:
        arms = {name: registered_arm(name, _text(study, instructions_file(name))) for name in settings.arms}
        scenario = parse_scenario(_text(study, SCENARIO), SCENARIO)
        check_shape(settings.shape, scenario)
        if settings.rounds > len(run.messages):
            raise InputError(f"it is cut short: {len(run.messages)} lines cannot hold {settings.rounds} rounds.")
        ours = settings.prompts_sha256 == prompts_sha256(settings.shape, gated=any(arm.gated for arm in arms.values()))
        again = _SavedRun(Experiment(scenario, arms, {}, settings, {}), run, is_ours=ours)
        run_to_end(play(again))
        if again.unplayed:
            raise InputError(f"{min(again.unplayed)} has no place in the run.")
    except InputError as error:
        return Verification([f"{run.id}: {error.message}"])
    unchecked = "its prompts, or the labels that its gate refused" if arms[run.id.arm].gated else "its prompts"
    caveats = [] if ours else [f"Another release ran this study, so this one cannot work out {unchecked}."]
    return Verification([], caveats)


class _SavedRun(LiveRun):
    """Works out every line afresh, and holds the saved one to it."""

    def __init__(self, experiment: Experiment, run: Run, *, is_ours: bool) -> None:
        super().__init__(experiment, run.id, Journal(run.messages), no_model)
        self._is_ours = is_ours
        self.unplayed = {message.id for message in run.messages}
        # Another release's gate ruled in its own way. It is held only to leaving the words alone.
        self._had_another_gate = self.arm.gated and not is_ours
        self.arm = replace(self.arm, gated=self.arm.gated and is_ours)

    def saved(self, message_id: str) -> Message | None:
        """Only calls, so that no scripted line is taken on trust."""
        message = super().saved(message_id)
        return message if message and message.call else None

    def script(self, message: Message) -> Message:
        if not (saved := super().saved(message.id)):
            raise InputError(f"it is cut short, or has a gap: {message.id} is missing.")
        return self._matching(saved, message)

    def _reuse(self, saved: Message, asked: Asked, compose: Callable[[Call], Message]) -> Message:
        call = saved.call
        assert call
        if self._is_ours and (call.system, call.prompt, call.inputs, call.role) != asked:
            raise InputError(f"the prompt of {saved.id} is not what the earlier messages give.")
        if self._had_another_gate and (draft := self.saved(draft_id(saved.id))) and draft.kind == "draft":
            self.unplayed.discard(draft.id)
        return self._matching(saved, compose(call))

    def _matching(self, saved: Message, expected: Message) -> Message:
        self.unplayed.discard(saved.id)
        if self._had_another_gate and saved.refusals and _bare_words(saved) == _bare_words(expected):
            expected = expected.model_copy(update={"text": saved.text, "refusals": saved.refusals})
        before, now = _fields(saved), _fields(expected)
        if changed := [name for name in now if before[name] != now[name]]:
            origin = "its saved reply" if expected.call else "the scenario"
            raise InputError(f"the `{changed[0]}` of {saved.id} is not what {origin} gives.")
        return saved


def _text(study: Study, name: str) -> str:
    return decode(study.files.get(name, b""), name)


def _bare_words(message: Message) -> list[str]:
    return words(evidentiality.strip(message.text))


def _fields(message: Message) -> Any:
    # A board's scores are computed, and their last digits differ between machines.
    return json.loads(message.model_dump_json(exclude={"format"}), parse_float=lambda number: round(float(number), 6))
