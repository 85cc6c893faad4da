"""Trying again while a fault may pass, and giving up for everyone when it will not."""

import asyncio
import contextlib
import math
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from test_kit.errors import CallFailed, Stopped
from test_kit.models.hosted.endpoint import Endpoint
from test_kit.models.hosted.faults import STOPS_EVERY_CALL, ApiFault, Cause
from test_kit.terminal import note

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 60.0
ATTEMPTS = 8
_ATTEMPTS_AT_A_STRANGER = 4  # a server that has never answered is more likely a wrong address than an outage
_SLOW_ATTEMPTS = 3  # when each takes minutes or hours
_SECONDS_BETWEEN_NOTES = 30.0

Result = TypeVar("Result")


class Retrier:
    """Shared by all calls to one model, since what one call learns of the server holds for the others."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._successes = 0
        self._reason_to_stop = ""
        self._stopped = asyncio.Event()
        self._last_note = -math.inf

    async def __call__(self, attempt: Callable[[], Awaitable[Result]], *, batched: bool = False) -> Result:
        """A `batched` attempt has waited in the provider's queue, and is repeated at once to join the next batch."""
        failures, successes_before = 0, self._successes
        while not self._stopped.is_set():
            try:
                result = await attempt()
            except ApiFault as fault:
                others_succeed = self._successes > successes_before
                if fault.kind in (Cause.REJECTED, Cause.TOO_LONG):
                    raise CallFailed(self._describe(fault)) from None
                if fault.kind is Cause.THROTTLED and others_succeed and not batched:
                    # The queue is moving, so this call's turn will come.
                    failures, successes_before = min(failures, ATTEMPTS // 2), self._successes
                failures += 1
                if fault.kind in STOPS_EVERY_CALL:
                    self._stop(self._describe(fault))
                elif failures >= self._attempts(fault, batched):
                    reason = f"{self._describe(fault)} Gave up after {failures} attempts."
                    if others_succeed and fault.kind is not Cause.UNREACHABLE:
                        raise CallFailed(reason) from None
                    self._stop(reason)
                elif not batched:
                    await self._back_off(fault, failures)
            else:
                self._successes += 1
                return result
        raise Stopped(self._reason_to_stop)

    def _attempts(self, fault: ApiFault, batched: bool) -> int:
        if batched or fault.kind is Cause.TIMED_OUT:
            return _SLOW_ATTEMPTS
        if fault.kind in (Cause.UNREACHABLE, Cause.UNREADABLE) and not self._successes:
            return _ATTEMPTS_AT_A_STRANGER
        return ATTEMPTS

    async def _back_off(self, fault: ApiFault, failures: int) -> None:
        backoff = min(FIRST_WAIT * 2 ** (failures - 1), LONGEST_BACKOFF)
        # Jitter keeps calls that failed together from coming back together.
        seconds = max(backoff, min(fault.retry_after, LONGEST_RETRY_AFTER)) * random.uniform(1, 1.25)
        if seconds > 3 and time.monotonic() - self._last_note > _SECONDS_BETWEEN_NOTES:
            self._last_note = time.monotonic()
            note(f"{self.what_happened(fault)} Trying again in {seconds:.0f} s.")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def _stop(self, reason: str) -> None:
        self._reason_to_stop = self._reason_to_stop or reason
        self._stopped.set()

    def what_happened(self, fault: ApiFault, server: str = "") -> str:
        detail = self._endpoint.quote(fault.detail).rstrip(".")
        return f"{server or self._endpoint.name} {fault.kind.value[0]}{f' ({detail})' if detail else ''}."

    def _describe(self, fault: ApiFault) -> str:
        fix = fault.kind.value[1].format(key_variable=self._endpoint.key_variable)
        if fault.kind is Cause.BAD_KEY and self._endpoint.url and not self._endpoint.key:
            fix = f"No key was sent: put this server's in {self._endpoint.key_variable}."
        return f"{self.what_happened(fault)} {fix}".strip()
