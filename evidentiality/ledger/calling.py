"""Calls the application's own functions, plain or async: its tools, which are recorded, and its reader.

`asyncio` is imported only where it is used, because a hook process that records one call has to start quickly.
"""

import contextvars
import functools
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

Reader = Callable[[str], str | Awaitable[str]]


def recording(
    function: Callable[..., Any], record: Callable[[dict[str, Any], object, bool], None]
) -> Callable[..., Any]:
    """Wrap a function so that `record` gets each call's arguments, its result or error, and whether it raised."""

    def named(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            bound = inspect.signature(function).bind(*args, **kwargs).arguments
        except (TypeError, ValueError):
            return {"arguments": args, **kwargs}
        return {name: value for name, value in bound.items() if name not in ("self", "cls")}

    @contextmanager
    def recording_errors(arguments: dict[str, Any]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            record(arguments, f"{type(error).__name__}: {error}", True)
            raise

    async def finish(pending: Awaitable[object], arguments: dict[str, Any]) -> object:
        with recording_errors(arguments):
            result = await pending
        record(arguments, result, False)
        return result

    @functools.wraps(function)
    def plain_tool(*args: Any, **kwargs: Any) -> object:
        arguments = named(args, kwargs)
        with recording_errors(arguments):
            result = function(*args, **kwargs)
        if inspect.isawaitable(result):
            return finish(result, arguments)
        record(arguments, result, False)
        return result

    @functools.wraps(function)
    async def async_tool(*args: Any, **kwargs: Any) -> object:
        return await finish(function(*args, **kwargs), named(args, kwargs))

    return async_tool if inspect.iscoroutinefunction(function) else plain_tool


def ask(reader: Reader, prompt: str, timeout: float | None) -> object:
    """The reader's reply, or the exception that it raised. It runs in a thread, where an async one gets a loop."""
    import asyncio

    outcome: list[object] = []

    async def wait_for(pending: Awaitable[str]) -> str:
        return await pending

    def work() -> None:
        try:
            reply = reader(prompt)
            outcome.append(asyncio.run(wait_for(reply)) if inspect.isawaitable(reply) else reply)
        except BaseException as error:
            outcome.append(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    thread.join(timeout)
    if outcome and isinstance(outcome[0], BaseException) and not isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0] if outcome else TimeoutError(f"no reply in {timeout} s")


async def ask_async(reader: Reader, prompt: str, timeout: float | None) -> object:
    import asyncio

    try:
        async with asyncio.timeout(timeout):
            reply = reader(prompt) if inspect.iscoroutinefunction(reader) else await asyncio.to_thread(reader, prompt)
            return await reply if inspect.isawaitable(reply) else reply
    except Exception as error:
        return error
