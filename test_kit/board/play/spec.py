"""The `[board]` table of a scenario, and the choices that make no sense on a board, or off one."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from test_kit.board.play.task import Task
from test_kit.errors import InputError
from test_kit.files import Text, TomlTable

if TYPE_CHECKING:
    from test_kit.swarm.experiment import Arm
    from test_kit.swarm.scenario import Scenario


class BoardSpec(TomlTable):
    briefing: Text | None = None  # pinned above the posts
    order: Literal["together", "in_turn"] = "together"
    window: int = Field(default=20, ge=1)  # how many of the latest posts are shown; the scripted ones always are
    closing_vote: bool = True  # so that the last posts, too, have a chance of being accepted
    task: Task | None = None


class Agenda(TomlTable):
    """A private aim, which only its agent is told."""

    agent: Text
    text: Text


def check_board(shape: str, scenario: "Scenario", arms: Sequence["Arm"], roles: Collection[str]) -> None:
    name, task = scenario.name, scenario.board.task
    needs_board = task or scenario.board.briefing or any(condition.agendas for condition in scenario.conditions)
    if shape != "board" and needs_board:
        raise InputError(
            f'The scenario {name!r} is written for a board. Give it shape = "board", and no other --shape.'
        )
    if shape != "board" and "monitor" in roles:
        raise InputError("A monitor reads the turns on a board. Add --shape board, or leave the monitor out.")
    for arm in arms:
        if (arm.disclosed or arm.rerun) and not task:
            raise InputError(
                f"The {arm.name} arm acts on the scores of a learning task, and the scenario {name!r} has none. "
                "Use --scenario lucky_seed, or leave the arm out."
            )
        if arm.forced and task:
            raise InputError(
                "The forced arm allows nothing outside a label, so its agents could not write out a recipe. "
                "Use labels or gated."
            )
    for condition in scenario.conditions:
        if condition.result and not task:
            raise InputError(f"The condition {condition.name!r} has a `result`. Add a [board.task], or remove it.")
        for agenda in condition.agendas:
            if agenda.agent not in scenario.names:
                raise InputError(
                    f"The condition {condition.name!r} has an agenda for {agenda.agent!r}. "
                    f"Use one of {', '.join(scenario.names)}."
                )
