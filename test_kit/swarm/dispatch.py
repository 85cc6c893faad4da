"""The one door to the models: a cap on calls in flight, the budgets, and a stop for everyone."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from test_kit.errors import Stopped
from test_kit.models.protocol import Model, Reply, Request
from test_kit.swarm.budget import Budget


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
