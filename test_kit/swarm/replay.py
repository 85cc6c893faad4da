"""Whether a saved run is what its scenario and its saved replies give. No model is called."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import evidentiality
from evidentiality.text.words import words
from test_kit.errors import InputError
from test_kit.files import decode
from test_kit.records import study as stored
from test_kit.records.journal import Journal
from test_kit.records.transcript import Call, Message
from test_kit.swarm.arms import registered_arm
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.gating import draft_id
from test_kit.swarm.play import no_model, play_run
from test_kit.swarm.run import Asked, Run
from test_kit.swarm.scenario import parse_scenario
from test_kit.swarm.shapes import check_shape
from test_kit.swarm.wording import prompts_sha256


@dataclass(frozen=True)
class Replay:
    faults: list[str]
    unchecked: list[str]


def replay(study: stored.Study, run: stored.Run) -> Replay:
    """Play a registered run again on its saved replies, as far as its first fault. A run that was cut short has one."""
    assert study.registration
    settings = study.registration.settings

    def text(name: str) -> str:
        return decode(study.files.get(name, b""), name)

    try:
        arms = {name: registered_arm(name, text(stored.instructions_file(name))) for name in settings.arms}
        scenario = parse_scenario(text(stored.SCENARIO), stored.SCENARIO)
        check_shape(settings.shape, scenario)
        if settings.rounds > len(run.messages):
            raise InputError(f"it is cut short: {len(run.messages)} lines cannot hold {settings.rounds} rounds.")
        ours = settings.prompts_sha256 == prompts_sha256(settings.shape, gated=any(arm.gated for arm in arms.values()))
        again = _SavedRun(Experiment(scenario, arms, {}, settings, {}), run, is_ours=ours)
        asyncio.run(play_run(again))
        if again.unplayed:
            raise InputError(f"{min(again.unplayed)} has no place in the run.")
    except InputError as error:
        return Replay([f"{run.id}: {error.message}"], [])
    unchecked = "its prompts, or the labels that its gate refused" if arms[run.id.arm].gated else "its prompts"
    return Replay([], [] if ours else [f"Another release ran this study, so this one cannot work out {unchecked}."])


class _SavedRun(Run):
    """Works out every line afresh, and holds the saved one to it."""

    def __init__(self, experiment: Experiment, run: stored.Run, *, is_ours: bool) -> None:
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


def _bare_words(message: Message) -> list[str]:
    return words(evidentiality.strip(message.text))


def _fields(message: Message) -> Any:
    # A board's scores are computed, and their last digits differ between machines.
    return json.loads(message.model_dump_json(exclude={"format"}), parse_float=lambda number: round(float(number), 6))
