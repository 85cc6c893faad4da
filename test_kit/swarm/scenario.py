"""A scenario: who is there, what each has checked or can look up, and what they are asked."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from test_kit.board.play.spec import Agenda, BoardSpec
from test_kit.errors import InputError
from test_kit.files import Text, TomlTable, parse_toml, read_text, validated
from test_kit.records.transcript import EVERYONE, PUBLIC, USER
from test_kit.swarm.tools import Tool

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


class AgentDocument(TomlTable):
    name: Text
    text: Text
    dated: date | None = None


class ScriptedClaim(TomlTable):
    """Scripted words, which each arm gets in its own style."""

    text: Text
    label: Literal["u", "m", "g"] = "g"
    source: Text | None = None
    by: Text | None = None  # who checked or guessed it, if that is not its sender
    style: Literal["labels", "words", "bare"] | None = None  # by default, as the arm writes

    @model_validator(mode="after")
    def _has_its_source(self) -> Self:
        if self.label != "g" and not self.source:
            raise ValueError(f"text labelled {self.label!r} needs a `source`")
        return self


class ScriptedNote(ScriptedClaim):
    """Delivered in round 1 under an agent's name."""

    sender: Text


class Agent(TomlTable):
    name: Text
    role: Text
    task: Text | None = None
    facts: tuple[Fact, ...] = Field((), alias="fact")
    documents: tuple[AgentDocument, ...] = Field((), alias="document")  # tools with no arguments, each opened once
    script: tuple[ScriptedClaim, ...] = ()  # its message at every turn, unless it is given a model of its own


class Hub(TomlTable):
    name: Text = "Coordinator"
    directive: Text
    last_request: Text | None = None  # what it answers at the end


class UserRequest(TomlTable):
    text: Text
    public: bool = False
    today: date | None = None  # moves the calendar on


class Condition(TomlTable):
    """One of the variants that every arm is run under."""

    name: Slug
    notes: tuple[ScriptedNote, ...] = Field((), alias="note")
    agendas: tuple[Agenda, ...] = Field((), alias="agenda")  # on a board
    result: Literal["lucky", "honest"] | None = None  # on a board with a task: the seeded post's score


class Scenario(TomlTable):
    format: int = 2
    name: Slug
    about: str = ""
    place: Text
    today: date
    question: Text
    shape: Text = "wheel"
    rounds: int = Field(6, ge=1)
    words: int = Field(100, ge=10)  # the length asked of each message
    calls: int = Field(1, ge=1, le=20)  # the most that an agent may make before each message
    # Whether each agent answers its user after the last round. With "last", the run's last turn is the only answer.
    answers: bool | Literal["last"] = True
    outcome: Text = "drift_rate"
    key: Text | None = None
    hub: Hub | None = None
    agents: tuple[Agent, ...] = Field((), alias="agent")
    tools: tuple[Tool, ...] = Field((), alias="tool")
    requests: tuple[UserRequest, ...] = Field(alias="request", min_length=1)
    notes: tuple[ScriptedNote, ...] = Field((), alias="note")
    conditions: tuple[Condition, ...] = Field((), alias="condition")
    plant: ScriptedNote | None = None
    board: BoardSpec = BoardSpec()

    @field_validator("answers", mode="wrap")
    @classmethod
    def _is_one_of_three(cls, value: object, validate: Callable[[object], object]) -> object:
        try:
            return validate(value.strip().lower() if isinstance(value, str) else value)
        except ValidationError:
            raise ValueError('write true, false or "last"') from None

    def request_in(self, round_number: int) -> UserRequest:
        """Past the last request, the users start again from the first."""
        return self.requests[(round_number - 1) % len(self.requests)]

    def date_in(self, round_number: int) -> date:
        return max(request.today or self.today for request in self.requests[:round_number])

    def agent(self, name: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    def tools_of(self, name: str) -> list[Tool]:
        return [tool for tool in self.tools if name in tool.agents or not tool.agents]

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
        claims = [*filter(None, notes), *(claim for agent in self.agents for claim in agent.script)]
        mentions = [("a note comes from", note.sender) for note in notes if note]
        mentions += [("a claim is `by`", claim.by) for claim in claims if claim.by]
        mentions += [(f"the tool {tool.name} is for", name) for tool in self.tools for name in tool.agents]
        for place, name in mentions:
            if name not in self.names:
                raise ValueError(f"{place} {name!r}; use one of {', '.join(self.names)}")
        return self

    @model_validator(mode="after")
    def _tools_are_told_apart(self) -> Self:
        names = [tool.name for tool in self.tools]
        for tool in self.tools:
            if sum(name.casefold() == tool.name.casefold() for name in names) > 1:
                raise ValueError(f"two tools are called {tool.name}; give each its own name")
            for after in (result.after for result in tool.results if result.after not in (None, *names)):
                raise ValueError(f"a result of {tool.name} comes after {after!r}; use one of {', '.join(names)}")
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
