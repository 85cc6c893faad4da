"""A model behind a hosted API, called directly or in batches."""

import time
from dataclasses import replace
from pathlib import Path

from test_kit.models.hosted.api import Api
from test_kit.models.hosted.batch import Batcher
from test_kit.models.hosted.endpoint import Endpoint
from test_kit.models.hosted.faults import Fault, Kind
from test_kit.models.hosted.replies import held_to_grammar, unread_prompt_warnings
from test_kit.models.hosted.retry import Retrier
from test_kit.models.protocol import ModelSpec, Reply, Request, without_thinking
from test_kit.terminal import note

_NO_TEMPERATURE = "The model rejected the temperature, and answered at its own default."


class HostedModel:
    def __init__(self, spec: ModelSpec, endpoint: Endpoint, api: Api, batch_state: Path | None) -> None:
        self._spec = spec
        self._api = api
        self._retry = Retrier(endpoint)
        self._batcher = Batcher(api, Retrier(endpoint), batch_state) if batch_state else None
        self._rejected_options: set[str] = set()
        self._opens_in_thought = False

    async def complete(self, request: Request) -> Reply:
        reply = await self._retry(lambda: self._attempt(request), batched=bool(self._batcher))
        text = self._answer_in(reply)
        reply = replace(
            reply,
            text=text,
            stop="empty" if reply.stop == "complete" and not text else reply.stop,
            model=replace(self._spec, model=reply.model or self._spec.model).public_name,  # llama.cpp gives a path
            warnings=(*reply.warnings, *unread_prompt_warnings(request, reply)),
        )
        return held_to_grammar(reply) if request.constrained else reply

    async def aclose(self) -> None:
        if self._batcher:
            await self._batcher.aclose()
        await self._api.aclose()

    async def _attempt(self, request: Request) -> Reply:
        without = set(self._rejected_options)
        while True:
            body, started = self._api.body(request, without), time.monotonic()
            try:
                answer = await (self._batcher.send(request.id, body) if self._batcher else self._api.send(body))
                reply = replace(self._api.read(answer), seconds=time.monotonic() - started)
                break
            except Fault as fault:
                option = self._api.rejected_option(fault, body) if fault.kind is Kind.REJECTED else None
                if not option or option in without:
                    raise
                without.add(option)
        if "temperature" in without - self._rejected_options:
            note(f"Warning: {_NO_TEMPERATURE}")
        self._rejected_options |= without  # only now is it certain that they were the cause
        return replace(reply, warnings=(_NO_TEMPERATURE,)) if "temperature" in without else reply

    def _answer_in(self, reply: Reply) -> str:
        # Some chat templates write the opening tag themselves, so a reply cut off in mid-thought has no tag at all.
        text = reply.text.lower()
        if "</think" in text:
            self._opens_in_thought |= "<think" not in text
        elif self._opens_in_thought and reply.stop == "truncated":
            return ""
        return without_thinking(reply.text)
