"""The one door to the models: a cap on calls in flight, the budgets, a stop for everyone, and the progress shown."""

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any, TypeVar

from test_kit.calling.pace import Budget
from test_kit.errors import CallFailed, Stopped
from test_kit.models.protocol import Model, Reply, Request
from test_kit.terminal import note

Result = TypeVar("Result")
FIRST_PAUSE = 5.0
_LONGEST_PAUSE = 60.0


class Dispatcher:
    def __init__(
        self, models: Mapping[str, Model], concurrency: int, budgets: Sequence[Budget], on_reply: Callable[[], None]
    ) -> None:
        self._stopped: Stopped | None = None
        self._models = models
        self._slots = asyncio.Semaphore(concurrency)  # first come, first served, which keeps the arms interleaved
        self._budgets = budgets
        self._on_reply = on_reply

    async def finish(self, jobs: Iterable[Awaitable[None]]) -> list[CallFailed]:
        """Do every job and close the models. Returns the failed calls, unless a job raised `Stopped`."""
        failures = []

        async def attempt(job: Awaitable[None]) -> None:
            try:
                await job
            except CallFailed as failure:
                failures.append(failure)
            except Stopped as reason:  # No more calls start. Those in flight are paid for, and are left to end.
                self._stopped = self._stopped or reason

        try:
            await together(map(attempt, jobs))
        finally:
            for model in {id(model): model for model in self._models.values()}.values():
                await model.aclose()
        if self._stopped:
            raise self._stopped
        return failures

    async def __call__(self, role: str, request: Request) -> Reply:
        async with self._slots:
            try:
                for budget in self._budgets:
                    await budget.reserve(role, request)
                if self._stopped:
                    raise Stopped(self._stopped.message)
                reply = await self._models[role].complete(request)
                for budget in self._budgets:
                    budget.charge(role, request, reply)
            except Stopped as reason:
                self._stopped = self._stopped or reason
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


def run_to_end(job: Coroutine[Any, Any, Result]) -> Result:
    """As `asyncio.run`, but also in a notebook or an agent, whose own loop is already running."""
    with event_loop() as run:
        result: Result = run(job)
    return result


@contextlib.contextmanager
def event_loop() -> Iterator[Callable[[Coroutine[Any, Any, Any]], Any]]:
    """Yields what runs a job to its end. If this thread has a loop running, the new one gets a thread of its own."""
    runner = asyncio.Runner()
    if not _loop_is_running():
        with runner:
            yield runner.run
        return
    with ThreadPoolExecutor(1) as thread:
        loop = thread.submit(runner.get_loop).result()

        def run(job: Coroutine[Any, Any, Result]) -> Result:
            task = loop.create_task(job)
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:  # After Ctrl-C the thread would go on making calls.
                loop.call_soon_threadsafe(task.cancel)

        try:
            yield run
        finally:
            thread.submit(runner.close)


def _loop_is_running() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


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
