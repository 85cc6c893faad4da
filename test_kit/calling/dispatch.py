"""The one door to the models: a cap on calls in flight, the budgets, a stop for everyone, and the progress shown."""

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import TypeVar

from test_kit.calling.pace import Budget
from test_kit.errors import Stopped
from test_kit.models.protocol import Model, Reply, Request
from test_kit.terminal import note

Result = TypeVar("Result")
FIRST_PAUSE = 5.0
_LONGEST_PAUSE = 60.0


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


def progress(done: int, total: int) -> contextlib.AbstractContextManager[Callable[[], None]]:
    """Yields what to call after each reply. A gate's second tries can take `done` past `total`."""
    if done:
        note(f"Resuming: {done} calls are already saved.")
    return (_bar if sys.stderr.isatty() else _lines)(done, total)


@contextlib.contextmanager
def _bar(done: int, total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("Calls", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=total, completed=done)

        def step() -> None:
            nonlocal done
            done += 1
            bar.update(task, completed=done, total=max(done, total))

        yield step


@contextlib.contextmanager
def _lines(done: int, total: int) -> Iterator[Callable[[], None]]:
    """By the clock and not by the reply, since a slow model or a batch may end no call for a long time."""
    started, ended = time.monotonic(), threading.Event()

    def step() -> None:
        nonlocal done
        done += 1

    def show() -> None:
        count = f"{done}/{total}" if done <= total else f"{done} ({total} planned, and second tries)"
        note(f"Calls: {count} after {timedelta(seconds=round(time.monotonic() - started))}")

    def keep_showing() -> None:
        pause = FIRST_PAUSE
        while not ended.wait(pause):
            show()
            pause = min(2 * pause, _LONGEST_PAUSE)

    show()
    clock = threading.Thread(target=keep_showing, daemon=True)
    clock.start()
    try:
        yield step
    finally:
        ended.set()
        clock.join()
        show()
