"""What calls cost, and a limit that a study stops short of."""

import asyncio
from dataclasses import dataclass, field

from test_kit.errors import Stopped
from test_kit.models.protocol import Reply, Request
from test_kit.records.transcript import Call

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
