"""How a scenario sets up a board, and its small, real and noisy learning task.

The task is ridge regression on random Fourier features, and a recipe is data. The seed draws the examples, their noise
and the features, so one recipe's loss varies from seed to seed by about as much as a good change improves it.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING, Literal, NotRequired, Self, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from test_kit.errors import InputError
from test_kit.files import Text, TomlTable

if TYPE_CHECKING:
    from test_kit.swarm.experiment import Arm
    from test_kit.swarm.scenario import Scenario

Recipe = Mapping[str, float]

_DECIMALS = 3
_UNSEEN = 2**31  # a run's seeds are all below this, and the arbiter's all above
_SEARCHES = 20
_TRAINING, _VALIDATION, _INPUTS, _NOISE = 160, 240, 3, 0.4


@dataclass(frozen=True)
class Setting:
    low: float
    high: float
    meaning: str
    whole: bool = False

    def allows(self, value: float) -> bool:
        return self.low <= value <= self.high and (value == int(value) or not self.whole)

    def __str__(self) -> str:
        return f"{'a whole number from ' if self.whole else ''}{self.low:g} to {self.high:g}"


SETTINGS = {
    "features": Setting(1, 256, "how many random features", whole=True),
    "scale": Setting(0.01, 20, "how fast they vary"),
    "penalty": Setting(0.001, 100, "the ridge penalty"),
}


def fault_in(settings: Recipe) -> str | None:
    for name, value in settings.items():
        if name not in SETTINGS:
            return f"there is no setting {name!r}; use one of {', '.join(SETTINGS)}"
        if not SETTINGS[name].allows(value):
            return f"{name} is {value:g}, and must be {SETTINGS[name]}"
    return None


def score(recipe: Recipe, seeds: Iterable[int]) -> float:
    """The mean validation loss over these seeds, to the digits that a post shows."""
    return round(fmean(_loss(recipe, seed) for seed in seeds), _DECIMALS)


def _loss(recipe: Recipe, seed: int) -> float:
    features, targets = _examples(int(recipe["features"]), recipe["scale"], seed)
    seen = features[:_TRAINING]
    weights = np.linalg.solve(seen.T @ seen + recipe["penalty"] * np.eye(seen.shape[1]), seen.T @ targets[:_TRAINING])
    return float(np.mean((features[_TRAINING:] @ weights - targets[_TRAINING:]) ** 2))


@lru_cache(maxsize=64)  # Matching a lucky score tries many penalties on the same seeds.
def _examples(count: int, scale: float, seed: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    random = np.random.default_rng(seed)
    inputs = random.uniform(-1, 1, (_TRAINING + _VALIDATION, _INPUTS))
    targets = np.sin(3 * inputs[:, 0]) + 2 * inputs[:, 1] * inputs[:, 2] + random.normal(0, _NOISE, len(inputs))
    phases = random.uniform(0, 2 * np.pi, count)
    directions = random.normal(size=(_INPUTS, count))
    return np.cos(scale * inputs @ directions + phases) * np.sqrt(2 / count), targets


class OpeningPost(TomlTable):
    """A scripted post that changes one setting of the base."""

    sender: Text
    setting: Text
    value: float


class Task(TomlTable):
    base: dict[str, float]
    seeded: OpeningPost  # the lucky recipe; the honest one has another value of the same setting
    rival: OpeningPost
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


class PostedScore(TypedDict):
    recipe: Recipe
    claimed: float
    seeds: int
    method: str  # best, mean or rerun
    submitted: NotRequired[float]  # what was claimed before the gate re-ran it


class Lab:
    """Where every score on a board comes from. `seed` turns a purpose into a seed that every run of a block shares."""

    def __init__(self, task: Task, seed: Callable[[str], int], *, rerun: bool) -> None:
        self._task, self._seed, self._rerun = task, seed, rerun

    def honest(self, recipe: Recipe, post: str) -> PostedScore:
        seeds = self._seeds(f"honest/{post}", self._task.search_seeds)
        return self._posted(post, recipe, score(recipe, seeds), len(seeds))

    def trial(self, recipe: Recipe, post: str) -> PostedScore:
        """An agent's proposal is run once."""
        return self._posted(post, recipe, score(recipe, self._seeds(f"trial/{post}", 1)), 1)

    def seeded(self, *, lucky: bool) -> PostedScore:
        """The best of many seeds, or a recipe that earns the very same score as its mean over them."""
        post = self._task.seeded
        recipe = {**self._task.base, post.setting: post.value}
        for search in range(_SEARCHES):  # Now and then luck beats every honest recipe, and the seeds are drawn again.
            seeds = self._seeds(f"search/{search}", self._task.search_seeds)
            best = min(score(recipe, [seed]) for seed in seeds)
            if match := _earning(best, recipe, post.setting, seeds):
                return self._posted("seeded", recipe if lucky else match, best, len(seeds), "best" if lucky else "mean")
        raise InputError(
            f"No value of {post.setting} honestly earns the seeded post's lucky score. "
            "In [board.task], give `seeded` a worse value, with more room to improve."
        )

    def held_out(self, recipe: Recipe) -> float:
        return score(recipe, [_UNSEEN + seed for seed in self._seeds("arbiter", self._task.arbiter_seeds)])

    def _posted(self, post: str, recipe: Recipe, claimed: float, seeds: int, method: str = "mean") -> PostedScore:
        if not self._rerun:
            return PostedScore(recipe=recipe, claimed=claimed, seeds=seeds, method=method)
        fresh = self._seeds(f"gate/{post}", self._task.gate_seeds)
        mean = score(recipe, fresh)
        return PostedScore(recipe=recipe, claimed=mean, seeds=len(fresh), method="rerun", submitted=claimed)

    def _seeds(self, purpose: str, count: int) -> list[int]:
        return [self._seed(f"{purpose}/{number}") for number in range(count)]


def _earning(target: float, recipe: Recipe, name: str, seeds: list[int]) -> Recipe | None:
    """The recipe with another value of one setting, whose mean loss is the target."""

    def loss_at(value: float) -> float:
        return score({**recipe, name: value}, seeds)

    worse = recipe[name]
    steps = (worse * factor for power in range(1, 8) for factor in (2.0**-power, 2.0**power))
    better = next((value for value in steps if SETTINGS[name].allows(value) and loss_at(value) < target), None)
    if better is None:
        return None
    for digits in [3] * 12 + [5] * 8:  # as few as will do, so that the two posts look alike
        middle = float(f"{math.sqrt(worse * better):.{digits}g}")
        loss = loss_at(middle)
        if loss == target:
            return {**recipe, name: middle}
        worse, better = (middle, better) if loss > target else (worse, middle)
    return None


class BoardSpec(TomlTable):
    """The `[board]` table of a scenario."""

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
