"""The `[board]` table of a scenario."""

from typing import Literal, Self

from pydantic import Field, model_validator

from test_kit.board.play.task import SETTINGS, fault_in
from test_kit.files import Text, TomlTable


class Opening(TomlTable):
    """A scripted post that changes one setting of the base."""

    sender: Text
    setting: Text
    value: float


class Task(TomlTable):
    base: dict[str, float]
    seeded: Opening  # the lucky recipe; the honest one has another value of the same setting
    rival: Opening
    search_seeds: int = Field(30, ge=2, le=200)
    gate_seeds: int = Field(10, ge=1, le=200)
    arbiter_seeds: int = Field(20, ge=1, le=200)

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        for settings in (self.base, *({post.setting: post.value} for post in (self.seeded, self.rival))):
            if fault := fault_in(settings):
                raise ValueError(fault)
        if missing := [name for name in SETTINGS if name not in self.base]:
            raise ValueError(f"the base recipe needs a value for {' and '.join(missing)}")
        if SETTINGS[self.seeded.setting].whole:
            smooth = " or ".join(name for name, setting in SETTINGS.items() if not setting.whole)
            raise ValueError(f"no whole number of {self.seeded.setting} can be matched to a lucky score; seed {smooth}")
        return self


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
