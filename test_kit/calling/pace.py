"""How a study is run. None of it changes a reply, so it may differ when the study is resumed."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from test_kit.calling.budget import PER_TOKEN, Budget, Prices
from test_kit.errors import InputError
from test_kit.records.transcript import ROLES

DEFAULT_CONCURRENCY = 16
JUDGE_ROLE = "judge"


@dataclass(frozen=True)
class Pace:
    concurrency: int
    batch: bool
    prices: Mapping[str, Prices]  # by role; empty when the user gave none
    budgets: Sequence[Budget]


def make_pace(
    concurrency: int | None,
    batch: bool,
    prices: str | None,
    budget: float | None,
    token_budget: int | None,
    own_prices: Mapping[str, str | None],  # by role, for each model whose prices may differ
) -> Pace:
    if not prices and (budget is not None or any(own_prices.values())):
        raise InputError("Give --prices IN,OUT too: the cost of a million tokens. Or use --token-budget.")
    listed = {**dict.fromkeys((*ROLES, JUDGE_ROLE)), **own_prices}
    by_role = {role: _prices(own or prices, batch) for role, own in listed.items()} if prices else {}
    budgets = [] if budget is None else [Budget(budget, by_role)]
    if token_budget:
        budgets.append(Budget(token_budget, dict.fromkeys(listed, PER_TOKEN)))
    return Pace(concurrency or (sys.maxsize if batch else DEFAULT_CONCURRENCY), batch, by_role, budgets)


def _prices(text: str, batch: bool) -> Prices:
    try:
        numbers = [float(part.strip().lstrip("$€£")) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3, 4) or not all(0 <= number < math.inf for number in numbers):
        raise InputError(f"Cannot read the prices {text!r}. Write IN,OUT[,CACHED[,WRITTEN]], such as 3,15,0.30.")
    return Prices(*(number / 2 if batch else number for number in numbers))
