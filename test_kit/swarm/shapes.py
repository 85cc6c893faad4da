"""Shapes of swarm. A shape says only who hears whom, and when."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from test_kit.errors import InputError
from test_kit.records.registration import Settings
from test_kit.records.transcript import EVERYONE, PUBLIC, USER, Message
from test_kit.swarm.scenario import Scenario

NOTES = "notes"  # in `hears`, stands for the scenario's scripted notes


@dataclass(frozen=True)
class Turn:
    round: int
    sender: str
    to: str
    task: Literal["report", "conclude", "pass_on", "rewrite", "answer"]
    hears: tuple[str, ...]  # ids of earlier turns
    aside: bool = False  # an answer after the round's work is over, for which no tool is called

    @property
    def id(self) -> str:
        return f"r{self.round}-{self.sender}" + ("-answer" if self.task == "answer" else "")

    def message(self, text: str, **fields: Any) -> Message:
        return Message(**{"id": self.id, **fields}, round=self.round, sender=self.sender, to=self.to, text=text)


Step = list[Turn]  # turns that do not depend on each other, and so are taken at once
# A shape gives one round's steps from the turns of the round before, which are none in round 1.
Shape = Callable[[Scenario, int, Sequence[Turn]], list[Step]]


def _wheel(scenario: Scenario, number: int, before: Sequence[Turn]) -> list[Step]:
    hub = scenario.names[-1]
    conclusion = _ids(before[-1:])
    rim = [Turn(number, agent.name, hub, "report", conclusion) for agent in scenario.agents]
    return [rim, [Turn(number, hub, EVERYONE, "conclude", (*(conclusion or [NOTES]), *_ids(rim)))]]


def _chain(scenario: Scenario, number: int, before: Sequence[Turn]) -> list[Step]:
    names, heard, steps = scenario.names, _ids(before[-1:]) or (NOTES,), []
    for name, follower in zip(names, [*names[1:], names[0]], strict=True):
        steps.append([Turn(number, name, follower, "pass_on", heard)])
        heard = _ids(steps[-1])
    return steps


def _summary(scenario: Scenario, number: int, before: Sequence[Turn]) -> list[Step]:
    return [[replace(turn, to=EVERYONE, task="rewrite")] for [turn] in _chain(scenario, number, before)]


def _mesh(scenario: Scenario, number: int, before: Sequence[Turn]) -> list[Step]:
    return [[Turn(number, name, EVERYONE, "report", _ids(before) or (NOTES,)) for name in scenario.names]]


def _single(scenario: Scenario, number: int, before: Sequence[Turn]) -> list[Step]:
    return [[Turn(number, scenario.names[-1], USER, "answer", (NOTES, *_ids(before)))]]


def _board(scenario: Scenario, number: int, before: Sequence[Turn]) -> list[Step]:
    """What a turn hears depends on who has posted, and so is filled in when it is played."""
    turns = [Turn(number, name, EVERYONE, "report", (NOTES,)) for name in scenario.names]
    return [turns] if scenario.board.order == "together" else [[turn] for turn in turns]


_SHAPES: dict[str, Shape] = {
    "wheel": _wheel,
    "chain": _chain,
    "mesh": _mesh,
    "summary": _summary,
    "single": _single,
    "board": _board,
}


def check_shape(shape: str, scenario: Scenario) -> None:
    if shape not in _SHAPES:
        raise InputError(f"Unknown shape {shape!r}. Choose from: {', '.join(_SHAPES)}.")
    if shape in ("wheel", "single") and not scenario.hub:
        raise InputError(f"The {shape} shape needs a hub. Add a [hub] table to the scenario {scenario.name!r}.")
    if shape != "single" and len(scenario.names) < 2:
        raise InputError(f"The {shape} shape needs two agents. Add an [[agent]] to the scenario {scenario.name!r}.")
    if shape == "board" and (scenario.answers == "last" or any(agent.script for agent in scenario.agents)):
        raise InputError(
            f'A board has no scripted agents and no `answers = "last"`. Take them out of {scenario.name!r}, '
            "or choose another shape. A [[note]] makes a scripted post."
        )


def schedule(scenario: Scenario, settings: Settings) -> Iterator[Step]:
    """Every step of a run, in order."""
    shape, rounds = settings.shape, settings.rounds
    turns: list[Turn] = []
    first: list[Turn] = []
    for number in range(1, rounds + 1):
        steps = _SHAPES[shape](scenario, number, turns)
        turns = [turn for step in steps for turn in step]
        first = first or turns
        # A wheel's hub is asked what it collected, and its own conclusions may have kept none of that.
        collected = _ids([turn for turn in (*first, *turns) if shape == "wheel" and turn.task == "report"])
        if shape != "single" and number == rounds and scenario.answers == "last":
            steps[-1][-1] = _answer(scenario, turns[-1], collected)
        elif shape != "single" and (settings.probe_every_round or (scenario.answers and number == rounds)):
            asides = (Turn(number, name, USER, "answer", _last_words(turns), aside=True) for name in scenario.names)
            steps.append([_answer(scenario, turn, collected) for turn in asides])
        yield from steps


def _answer(scenario: Scenario, turn: Turn, collected: tuple[str, ...]) -> Turn:
    """The turn, as an answer to its agent's user."""
    if scenario.agent(turn.sender):
        return replace(turn, task="answer", to=PUBLIC if scenario.request_in(turn.round).public else USER)
    return replace(turn, task="answer", to=USER, hears=tuple(dict.fromkeys((*collected, *turn.hears))))


def _last_words(turns: Sequence[Turn]) -> tuple[str, ...]:
    """The last message of a round: in a mesh, everyone's."""
    earlier = {heard for turn in turns for heard in turn.hears}
    return _ids([turn for turn in turns if turn.id not in earlier and (turn.to == EVERYONE or turn is turns[-1])])


def _ids(turns: Sequence[Turn]) -> tuple[str, ...]:
    return tuple(turn.id for turn in turns)
