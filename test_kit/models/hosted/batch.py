"""Gathering the calls that wait together into one batch, which is paid for once however often the study stops."""

import asyncio
import contextlib
import json
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from test_kit.errors import Stopped
from test_kit.files import parse_json, read_text, sha256, validated, write_file
from test_kit.models.hosted.faults import ApiFault, Cause
from test_kit.models.hosted.retry import Retrier
from test_kit.models.protocol import Reply
from test_kit.terminal import note

# The lower of the two providers' limits, with room for what wraps each body.
MAX_ITEMS = 50_000
MAX_BYTES = 180_000_000
FIRST_POLL = 0.25
_LONGEST_POLL = 60.0
_QUIET_TURNS = 25
_TURN_SECONDS = 0.002

Json = dict[str, Any]
BatchResults = tuple[
    dict[str, object], ApiFault
]  # an answer or a fault by custom id, and the fault of any id not there


@dataclass(frozen=True)
class Submission:
    """Enough to recognise a batch whose id never reached us."""

    tag: str
    size: int
    time: float


class BatchApi(Protocol):
    """Whatever goes wrong in these methods is raised as a `ApiFault`."""

    async def submit_batch(self, bodies: Mapping[str, Json], submission: Submission) -> str:
        """Start a batch of bodies, each under its custom id, and return the batch's id."""

    async def find_batch(self, submission: Submission, known: Collection[str]) -> str | None: ...

    async def batch_results(self, batch_id: str) -> BatchResults | None:
        """None while the batch is still running."""

    def read(self, answer: object) -> Reply:
        """The reply as the server gave it: inline thinking is still there, and it is not timed."""


class _Submitted(BaseModel):
    format: int = 1
    batches: dict[str, list[str]] = {}  # the custom ids in each; kept after collection, as a reply may be unsaved
    unconfirmed: tuple[Submission, list[str]] | None = None  # sent, with no id heard back yet


class Batcher:
    def __init__(self, api: BatchApi, retry: Retrier, path: Path) -> None:
        self._api = api
        self._retry = retry
        self._path = path
        self._state = validated(_Submitted, parse_json(read_text(path), str(path)) if path.exists() else {}, str(path))
        self._bodies: dict[str, Json] = {}
        self._answers: dict[str, asyncio.Future[object]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def send(self, request_id: str, body: Json) -> object:
        # A digest fits both providers' rules for an id, and cannot claim the answer to another prompt.
        custom_id = sha256(json.dumps([request_id, body], sort_keys=True))[:32]
        self._bodies[custom_id] = body
        answer = self._answers[custom_id] = asyncio.get_running_loop().create_future()
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            result = await answer
        finally:  # a cancelled call must not be submitted
            self._bodies.pop(custom_id, None)
            self._answers.pop(custom_id, None)
        if isinstance(result, Exception):
            raise result
        return result

    async def aclose(self) -> None:
        """Stop waiting. The batch runs on at the provider."""
        if self._worker:
            self._worker.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self._worker

    async def _work(self) -> None:
        try:
            while self._answers:
                await self._until_quiet()
                if self._state.unconfirmed:
                    await self._retry(self._recover)
                if not self._batches_awaited():
                    for bodies in _portions(dict(self._bodies)):
                        await self._retry(partial(self._submit, bodies))
                results: dict[str, object] = {}
                for batch_id in self._batches_awaited():
                    results |= await self._collect(batch_id)
                self._hand_out(results)
        except Exception as error:  # the callers raise it; unheard, they would wait for ever
            self._hand_out(dict.fromkeys(self._answers, error))

    async def _until_quiet(self) -> None:
        """Let every run reach its next call. Counting the loop's turns, not time, holds on a slow machine too."""
        quiet = 0
        while quiet < _QUIET_TURNS:
            waiting = len(self._answers)
            await asyncio.sleep(_TURN_SECONDS)
            quiet = quiet + 1 if len(self._answers) == waiting else 0

    def _batches_awaited(self) -> list[str]:
        return [batch_id for batch_id, ids in self._state.batches.items() if not self._answers.keys().isdisjoint(ids)]

    async def _submit(self, bodies: dict[str, Json]) -> None:
        if self._state.unconfirmed and await self._recover():
            return
        submission = Submission(tag=sha256("".join(bodies))[:32], size=len(bodies), time=time.time())
        self._state.unconfirmed = submission, list(bodies)
        self._save()
        try:
            batch_id = await self._api.submit_batch(bodies, submission)
        except ApiFault as fault:
            if fault.kind is Cause.NOT_FOUND:
                self._confirm(None)
                raise ApiFault(Cause.BATCH_ENDED, "it has no batch endpoint; drop --batch") from None
            raise
        self._confirm(batch_id)

    async def _recover(self) -> bool:
        """Look for a batch that was accepted just as the connection or this process died."""
        assert self._state.unconfirmed
        batch_id = None
        try:
            batch_id = await self._api.find_batch(self._state.unconfirmed[0], self._state.batches)
        except ApiFault as fault:
            if fault.kind is not Cause.NOT_FOUND:
                raise
        self._confirm(batch_id)
        return bool(batch_id)

    def _confirm(self, batch_id: str | None) -> None:
        if batch_id and self._state.unconfirmed:
            self._state.batches[batch_id] = self._state.unconfirmed[1]
        self._state.unconfirmed = None
        self._save()

    async def _collect(self, batch_id: str) -> dict[str, object]:
        ids = self._state.batches[batch_id]
        note(f"Waiting for batch {batch_id} of {len(ids)} calls. It is safe to stop: the same command collects it.")
        pause = FIRST_POLL
        while (results := await self._retry(partial(self._poll, batch_id))) is None:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL)
        found, missing = results
        outcomes = {custom_id: found.get(custom_id, missing) for custom_id in ids}
        self._state.batches[batch_id] = [custom_id for custom_id in ids if self._is_reply(outcomes[custom_id])]
        self._save()
        return outcomes

    async def _poll(self, batch_id: str) -> BatchResults | None:
        try:
            return await self._api.batch_results(batch_id)
        except ApiFault as fault:
            if fault.kind is not Cause.NOT_FOUND:
                raise
        raise Stopped(
            f"The provider has no batch {batch_id}: it is too old, or another key submitted it. "
            f"Use that key, or delete {self._path} to pay for its calls again."
        )

    def _is_reply(self, outcome: object) -> bool:
        """Anything else is forgotten, so that the call is submitted anew."""
        if isinstance(outcome, ApiFault):
            return False
        try:
            self._api.read(outcome)
        except ApiFault:
            return False
        return True

    def _hand_out(self, results: dict[str, object]) -> None:
        for custom_id, result in results.items():
            self._bodies.pop(custom_id, None)
            if (answer := self._answers.pop(custom_id, None)) and not answer.done():
                answer.set_result(result)

    def _save(self) -> None:
        write_file(self._path, self._state.model_dump_json() + "\n")


def _portions(bodies: dict[str, Json]) -> Iterator[dict[str, Json]]:
    portion: dict[str, Json] = {}
    total = 0
    for custom_id, body in bodies.items():
        size = len(json.dumps(body))
        if portion and (len(portion) == MAX_ITEMS or total + size > MAX_BYTES):
            yield portion
            portion, total = {}, 0
        portion[custom_id] = body
        total += size
    if portion:
        yield portion
