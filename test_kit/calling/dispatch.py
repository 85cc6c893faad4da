"""The one door to the models: a cap on calls in flight, the budgets, and a stop for everyone."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from test_kit.calling.budget import Budget
from test_kit.errors import Stopped
from test_kit.models.protocol import Model, Reply, Request

Result = TypeVar("Result")


class Dispatcher:
    def __init__(
        self, models: Mapping[str, Model], concurrency: int, budgets: Sequence[Budget], on_reply: Callable[[], None]
    ) -> None:
        self.stopped: Stopped | None = None
        self._models = models
        self._slots = asyncio.Semaphore(concurrency)  # first come, first served, which keeps the arms interleaved
        self._budgets = budgets
        self._on_reply = on_reply

    def stop(self, reason: Stopped) -> None:
        """Start no more calls. Those in flight are paid for, and are left to end."""
        self.stopped = self.stopped or reason

    async def __call__(self, role: str, request: Request) -> Reply:
        async with self._slots:
            try:
                for budget in self._budgets:
                    await budget.reserve(role, request)
                if self.stopped:
                    raise Stopped(self.stopped.message)
                reply = await self._models[role].complete(request)
                for budget in self._budgets:
                    budget.charge(role, request, reply)
            except Stopped as reason:
                self.stop(reason)
                raise
            finally:
                for budget in self._budgets:
                    budget.release(request)
        self._on_reply()
        return reply


async def together(jobs: Iterable[Awaitable[Result]]) -> list[Result]:
    """Wait for every job before raising the first failure, so that no paid call is dropped."""
    results = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
