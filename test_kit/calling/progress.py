"""Showing calls as they end: a live bar on a terminal, and otherwise a plain line now and then."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from test_kit.terminal import note

FIRST_PAUSE = 5.0
_LONGEST_PAUSE = 60.0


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
