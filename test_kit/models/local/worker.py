"""The thread that drives the engine, so that the event loop never waits on arithmetic."""

import asyncio
import atexit
import threading
from concurrent.futures import Future
from queue import SimpleQueue

from test_kit.errors import Stopped
from test_kit.models.local import settings
from test_kit.models.local.download import first_line
from test_kit.models.local.engine import Call, Engine
from test_kit.models.protocol import Reply, Request

_CLOSED = "The local model was closed before it answered."


class LocalModel:
    def __init__(self, engine: Engine) -> None:
        self._inbox: SimpleQueue[Call | None] = SimpleQueue()  # None asks the thread to end
        self._closed = False
        self._thread = threading.Thread(target=_serve, args=(engine, self._inbox), name="local-model", daemon=True)
        self._thread.start()
        atexit.register(self._close)  # Python aborts if it exits while a thread is inside torch.

    async def complete(self, request: Request) -> Reply:
        if self._closed:
            raise Stopped(_CLOSED)
        call = Call(request, Future())
        self._inbox.put(call)
        return await asyncio.wrap_future(call.outcome)

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._close)
        atexit.unregister(self._close)

    def _close(self) -> None:
        self._inbox.put(None)
        self._thread.join()


def _serve(engine: Engine, inbox: SimpleQueue[Call | None]) -> None:
    while True:
        while engine.is_idle or not inbox.empty():
            call = inbox.get()
            if call is None:
                engine.fail_all(Stopped(_CLOSED))
                return
            engine.add(call)
        try:
            engine.step()
        except Exception as error:  # If this thread died, every caller would wait for ever.
            stopped = Stopped(
                f"The local model failed: {first_line(error)}\n"
                f"If memory ran out, lower {settings.CACHE_GB} or choose a smaller model."
            )
            stopped.__cause__ = error
            engine.fail_all(stopped)
