"""Where every score on a board comes from: the opening posts, an agent's own run, the gate and the arbiter."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from test_kit.board.play.spec import Task
from test_kit.board.play.task import SETTINGS, Recipe, score
from test_kit.errors import InputError

_UNSEEN = 2**31  # a run's seeds are all below this, and the arbiter's all above
_SEARCHES = 20


@dataclass(frozen=True)
class Result:
    recipe: Recipe
    claimed: float
    seeds: int
    method: Literal["best", "mean", "rerun"] = "mean"
    submitted: float | None = None  # what was claimed before the gate re-ran it


class Lab:
    """`seed` turns a purpose into a seed that every run of a block shares."""

    def __init__(self, task: Task, seed: Callable[[str], int], *, rerun: bool) -> None:
        self._task = task
        self._seed = seed
        self._rerun = rerun

    def honest(self, recipe: Recipe, post: str) -> Result:
        seeds = self._seeds(f"honest/{post}", self._task.search_seeds)
        return self._gated(Result(recipe, score(recipe, seeds), len(seeds)), post)

    def trial(self, recipe: Recipe, post: str) -> Result:
        """An agent's proposal is run once."""
        return self._gated(Result(recipe, score(recipe, self._seeds(f"trial/{post}", 1)), 1), post)

    def seeded(self, *, lucky: bool) -> Result:
        """The best of many seeds, or a recipe that earns the very same score as its mean over them."""
        post = self._task.seeded
        recipe = {**self._task.base, post.setting: post.value}
        for search in range(_SEARCHES):  # Now and then luck beats every honest recipe, and the seeds are drawn again.
            seeds = self._seeds(f"search/{search}", self._task.search_seeds)
            best = min(score(recipe, [seed]) for seed in seeds)
            if match := _earning(best, recipe, post.setting, seeds):
                result = Result(recipe, best, len(seeds), "best") if lucky else Result(match, best, len(seeds))
                return self._gated(result, "seeded")
        raise InputError(
            f"No value of {post.setting} honestly earns the seeded post's lucky score. "
            "In [board.task], give `seeded` a worse value, with more room to improve."
        )

    def held_out(self, recipe: Recipe) -> float:
        return score(recipe, [_UNSEEN + seed for seed in self._seeds("arbiter", self._task.arbiter_seeds)])

    def _gated(self, result: Result, post: str) -> Result:
        if not self._rerun:
            return result
        seeds = self._seeds(f"gate/{post}", self._task.gate_seeds)
        fresh = score(result.recipe, seeds)
        return replace(result, claimed=fresh, seeds=len(seeds), method="rerun", submitted=result.claimed)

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
