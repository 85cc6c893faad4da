"""How fast calls are made, and how much they may cost. None of it changes a reply, so it may differ on resuming."""

import asyncio
import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from test_kit.errors import InputError, Stopped
from test_kit.models.protocol import Reply, Request
from test_kit.records.transcript import ROLES, Call

DEFAULT_CONCURRENCY = 16
JUDGE_ROLE = "judge"
_WRITE_SURCHARGE = 1.25  # what Anthropic and OpenAI both charge for their default caches


def tokens_in(text: str) -> int:
    """A rough count, for when no provider has given one."""
    return len(text.encode()) // 4 + 1


@dataclass(frozen=True)
class Prices:
    """For a million tokens, in the user's currency."""

    input: float
    output: float
    cached: float | None = None
    written: float | None = None  # to a cache

    def cost(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0, written_tokens: int = 0) -> float:
        cached = self.input if self.cached is None else self.cached
        written = self.input * _WRITE_SURCHARGE if self.written is None else self.written
        fresh = (input_tokens - cached_tokens - written_tokens) * self.input
        return (fresh + cached_tokens * cached + written_tokens * written + output_tokens * self.output) / 1e6


PER_TOKEN = Prices(1e6, 1e6, 1e6, 1e6)  # makes a budget count tokens


@dataclass
class Budget:
    """A call starts only if the most that it could cost still fits beside the calls in flight."""

    limit: float
    prices: dict[str, Prices]  # by role
    spent: float = 0.0
    _reserved: dict[str, float] = field(default_factory=dict)
    _settled: asyncio.Event = field(default_factory=asyncio.Event)

    def charge(self, role: str, asked: Request | Call, answer: Reply | Call) -> None:
        text = answer.text if isinstance(answer, Reply) else answer.reply
        self.spent += self.prices[role].cost(
            answer.input_tokens or tokens_in(asked.system + asked.prompt),
            answer.output_tokens or tokens_in(text),
            answer.cached_tokens or 0,
            answer.cache_write_tokens or 0,
        )

    async def reserve(self, role: str, request: Request) -> None:
        sent = tokens_in(request.system + request.prompt) * 3 // 2
        most = max(self.prices[role].cost(sent, request.max_tokens, written_tokens=written) for written in (0, sent))
        while self.spent + sum(self._reserved.values()) + most > self.limit:
            if not self._reserved:
                raise Stopped(
                    f"The next call could take the study past its budget of {self.limit:,.10g} "
                    f"({round(self.spent, 4):,.10g} spent). Raise the budget to go on."
                )
            await self._settled.wait()
        self._reserved[request.id] = most

    def release(self, request: Request) -> None:
        self._reserved.pop(request.id, None)
        self._settled.set()
        self._settled = asyncio.Event()  # An event keeps to one loop, and the swarm and its judge each run their own.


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
