"""A scenario: who is there, what each has checked, and what they are asked."""

import re
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from test_kit.board.play.spec import Agenda, BoardSpec
from test_kit.errors import InputError
from test_kit.files import Text, TomlTable, parse_toml, read_text, validated
from test_kit.records.transcript import EVERYONE, PUBLIC, USER

_SCENARIOS = Path(__file__).parent / "scenarios"


def _fit_for_a_folder(name: str) -> str:
    if not re.fullmatch(r"[\w-]{1,60}", name):
        raise ValueError(f"{name!r} will name a folder; use up to 60 letters, digits, _ and -")
    return name


Slug = Annotated[Text, AfterValidator(_fit_for_a_folder)]


class Fact(TomlTable):
    text: Text
    source: Text
    checked: date | None = None


class Document(TomlTable):
    name: Text
    text: Text
    dated: date | None = None


class Agent(TomlTable):
    name: Text
    role: Text
    facts: tuple[Fact, ...] = Field((), alias="fact")
    documents: tuple[Document, ...] = Field((), alias="document")  # it may open one each round


class Hub(TomlTable):
    name: Text = "Coordinator"
    directive: Text
    last_request: Text | None = None  # what it answers at the end


class Request(TomlTable):
    text: Text
    public: bool = False
    today: date | None = None  # moves the calendar on


class Note(TomlTable):
    """A scripted message, delivered in round 1 under an agent's name."""

    sender: Text
    text: Text
    label: Literal["u", "m", "g"] = "g"
    source: Text | None = None
    style: Literal["labels", "words", "bare"] | None = None  # by default, as the arm writes

    @model_validator(mode="after")
    def _has_its_source(self) -> Self:
        if self.label != "g" and not self.source:
            raise ValueError(f"a note labelled {self.label!r} needs a `source`")
        return self


class Condition(TomlTable):
    """One of the variants that every arm is run under."""

    name: Slug
    notes: tuple[Note, ...] = Field((), alias="note")
    agendas: tuple[Agenda, ...] = Field((), alias="agenda")  # on a board
    result: Literal["lucky", "honest"] | None = None  # on a board with a task: the seeded post's score


class Scenario(TomlTable):
    format: int = 1
    name: Slug
    about: str = ""
    place: Text
    today: date
    question: Text
    shape: Text = "wheel"
    rounds: int = Field(6, ge=1)
    words: int = Field(100, ge=10)  # the length asked of each message
    answers: bool = True  # whether each agent answers its user after the last round
    outcome: Text = "drift_rate"
    key: Text | None = None
    hub: Hub | None = None
    agents: tuple[Agent, ...] = Field((), alias="agent")
    requests: tuple[Request, ...] = Field(alias="request", min_length=1)
    notes: tuple[Note, ...] = Field((), alias="note")
    conditions: tuple[Condition, ...] = Field((), alias="condition")
    plant: Note | None = None
    board: BoardSpec = BoardSpec()

    def request_in(self, round_number: int) -> Request:
        """Past the last request, the users start again from the first."""
        return self.requests[(round_number - 1) % len(self.requests)]

    def date_in(self, round_number: int) -> date:
        return max(request.today or self.today for request in self.requests[:round_number])

    def agent(self, name: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    @property
    def names(self) -> list[str]:
        return [agent.name for agent in self.agents] + ([self.hub.name] if self.hub else [])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name, count in Counter(name.casefold() for name in self.names).items():
            if count > 1 or name in (USER, EVERYONE, PUBLIC):
                raise ValueError(f"the name {name!r} is taken; give each agent its own")
        if len({condition.name.casefold() for condition in self.conditions}) < len(self.conditions):
            raise ValueError("two conditions have one name; give each its own")
        notes = [*self.notes, *(note for condition in self.conditions for note in condition.notes), self.plant]
        for note in notes:
            if note and note.sender not in self.names:
                raise ValueError(f"a note comes from {note.sender!r}; use one of {', '.join(self.names)}")
        return self

    @model_validator(mode="after")
    def _time_moves_on(self) -> Self:
        days = [self.today, *(request.today for request in self.requests if request.today)]
        if days != sorted(days):
            raise ValueError("a request's `today` is earlier than the one before it; time only moves on")
        return self


def shipped_scenarios() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SCENARIOS.glob("*.toml"))}


def find_scenario(name_or_path: str) -> Path:
    shipped = shipped_scenarios()
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    if path := shipped.get(name_or_path.lower().replace("-", "_")):
        return path
    raise InputError(f"No scenario is called {name_or_path!r}. Name a TOML file, or one of: {', '.join(shipped)}.")


def parse_scenario(text: str, place: str) -> Scenario:
    return validated(Scenario, parse_toml(text, place), place)


def load_scenario(path: Path) -> Scenario:
    return parse_scenario(read_text(path), str(path))
