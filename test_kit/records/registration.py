"""What a study freezes before its first call: `study.json`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from test_kit.models.protocol import Provider

_Name = Annotated[str, Field(pattern=r"^[^/\\:]+$")]  # becomes part of a path

OWN_SWARM = "own swarm"  # the shape of a study whose agents the user's own function ran


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Hypothesis(_Frozen):
    """The one comparison that is not exploratory."""

    outcome: str
    treatment: str  # group names: see `group_name`
    control: str
    rule: Literal["two-sided sign-flip test, paired by block"] = "two-sided sign-flip test, paired by block"
    alpha: float = Field(default=0.05, gt=0, lt=1)
    # An arm that is clearly worse on one of these outcomes is not called better, so silence and lying cannot win.
    guards: tuple[str, ...] = ("facts_delivered", "invented_rate", "unscored_rate")


class ModelRecord(_Frozen):
    provider: Provider
    model: str  # for `command`, the program's name alone: its arguments may hold keys and paths
    sha256: str  # of the whole specification, with its address or command line


class Settings(_Frozen):
    """Everything that could change a reply. A study resumes only if all of it is the same."""

    scenario: str
    scenario_sha256: str
    key_sha256: str
    prompts_sha256: str
    arms: dict[_Name, str] = Field(min_length=1)  # each arm's name, with the SHA-256 of its instructions
    conditions: tuple[_Name, ...] = ()
    models: dict[str, ModelRecord]  # by role: rim, hub, and monitor if there is one
    shape: str
    rounds: int
    runs: int = Field(ge=1)
    seed: int
    max_tokens: int
    temperature: float | None = None
    probe_every_round: bool = False
    plant: bool = False
    hypothesis: Hypothesis | None = None  # None with a single group

    @property
    def is_dry(self) -> bool:
        return any(model.provider == "dry" for model in self.models.values())


class Scorers(_Frozen):
    """Who is to score the study. Any other scorer's verdict is exploratory."""

    offline: str  # its name and version
    judge: str | None = None  # the model that passed its controls, and scores in the offline scorer's place
    failed_judge: str | None = None  # the model that was tried, and did not pass
    post_judge: str | None = None  # on a discussion board

    @property
    def name(self) -> str:
        """The registered scorer, as its scores name it."""
        return judge_scorer_name(self.judge) if self.judge else self.offline


def judge_scorer_name(judge: str) -> str:
    return f"judge {judge}"


class Registration(_Frozen):
    format: int = 1
    registered: str  # ISO 8601, UTC
    kit_version: str
    settings: Settings
    scorers: Scorers | None = None


def group_name(arm: str, condition: str | None) -> str:
    """Runs are compared by group: an arm, or an arm under one of the scenario's conditions."""
    return f"{arm}.{condition}" if condition else arm
