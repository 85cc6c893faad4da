"""A model behind a hosted API: fitting each request to what the server takes, and checking what comes back."""

import json
import re
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from pydantic import AliasPath, Field

from test_kit.models.hosted.batch import BatchApi, Batcher, Json
from test_kit.models.hosted.endpoint import Endpoint
from test_kit.models.hosted.faults import ApiFault, Cause
from test_kit.models.hosted.retry import Retrier
from test_kit.models.protocol import ModelSpec, Reply, Request, opens_in_thought, without_thinking
from test_kit.terminal import note

_NO_TEMPERATURE = "The model rejected the temperature, and answered at its own default."
_LOWEST_CAP = 256
_FEWEST_TOKENS_A_WORD = 0.9  # English takes about 1.3, and no common tokenizer gets under 1
_FEWEST_WORDS_TO_TELL = 50
# Looser than the grammar: spans with nothing bare between them, the last of which may be cut short.
_FORCED_FORM = re.compile(r"(\([umg]\)[^()]*\(/[^()]*\)[.,;\s]*)*(\(([umg](\)[^()]*(\([^()]*)?)?)?)?")


class HostedApi(BatchApi, Protocol):
    """What a hosted provider supplies. Bodies are plain JSON, so that a call and a batch item are read alike."""

    optional: re.Pattern[str]  # finds, in a complaint, the options that a request can do without

    def body(self, request: Request, without: Collection[str]) -> Json:
        """The request in the API's own terms, leaving out the options that the server has rejected."""

    async def send(self, body: Json) -> object: ...

    async def aclose(self) -> None: ...


def at(first: str, *rest: str | int, default: object = None) -> Any:
    """A field that is read from deeper in a server's body."""
    return Field(default, validation_alias=AliasPath(first, *rest))


class HostedModel:
    def __init__(self, spec: ModelSpec, endpoint: Endpoint, api: HostedApi, batch_state: Path | None) -> None:
        self._spec = spec
        self._api = api
        self._retry = Retrier(endpoint)
        self._batcher = Batcher(api, Retrier(endpoint), batch_state) if batch_state else None
        self._rejected_options: set[str] = set()
        self._may_open_in_thought = not endpoint.is_official  # OpenAI and Anthropic keep thinking apart
        self._opens_in_thought = False

    async def complete(self, request: Request) -> Reply:
        reply = await self._retry(lambda: self._attempt(request), batched=bool(self._batcher))
        text = self._answer_in(reply)
        reply = replace(
            reply,
            text=text,
            stop="empty" if reply.stop == "complete" and not text else reply.stop,
            model=replace(self._spec, model=reply.model or self._spec.model).public_name,  # llama.cpp gives a path
            warnings=(*reply.warnings, *_unread_prompt_warnings(request, reply)),
        )
        return _held_to_grammar(reply) if request.constrained else reply

    async def aclose(self) -> None:
        if self._batcher:
            await self._batcher.aclose()
        await self._api.aclose()

    async def _attempt(self, request: Request) -> Reply:
        """A rejected request costs nothing, so it is sent again with a lower cap, or without the option at fault."""
        without, cap = set(self._rejected_options), request.max_tokens
        while True:
            body, started = self._api.body(replace(request, max_tokens=cap), without), time.monotonic()
            try:
                answer = await (self._batcher.send(request.id, body) if self._batcher else self._api.send(body))
                reply = replace(self._api.read(answer), seconds=time.monotonic() - started)
                break
            except ApiFault as fault:
                if fault.kind is Cause.FILTERED:
                    seconds, cause = time.monotonic() - started, self._retry.what_happened(fault, "The server")
                    return Reply(text="", model="", stop="refused", seconds=seconds, warnings=(cause,))
                named = self._api.optional.findall(fault.detail) if fault.kind is Cause.REJECTED else []
                option = next((name for name in named if f'"{name}":' in json.dumps(body)), None)
                if fault.kind is Cause.TOO_LONG and cap > _LOWEST_CAP:
                    cap = max(cap // 2, _LOWEST_CAP)
                elif option and option not in without:
                    without.add(option)
                else:
                    raise
        if "temperature" in without - self._rejected_options:
            note(f"Warning: {_NO_TEMPERATURE}")
        self._rejected_options |= without  # only now is it certain that they were the cause
        warnings = [_NO_TEMPERATURE] if "temperature" in without else []
        if cap < request.max_tokens and reply.stop == "truncated":
            warnings.append(f"The server had no room for --max-tokens, so this reply was cut at {cap:,} tokens.")
        return replace(reply, warnings=tuple(warnings))

    def _answer_in(self, reply: Reply) -> str:
        # Some chat templates write the opening tag themselves, so a reply cut off in mid-thought has no tag at all.
        if self._opens_in_thought and reply.stop == "truncated" and "</think" not in reply.text.lower():
            return ""
        self._opens_in_thought |= self._may_open_in_thought and opens_in_thought(reply.text)
        return without_thinking(reply.text, may_open_in_thought=self._may_open_in_thought)


def _unread_prompt_warnings(request: Request, reply: Reply) -> tuple[str, ...]:
    words = len(request.system.split()) + len(request.prompt.split())
    if words < _FEWEST_WORDS_TO_TELL or not reply.input_tokens or reply.input_tokens >= words * _FEWEST_TOKENS_A_WORD:
        return ()
    return ("The server counted too few tokens to have read the whole prompt. Raise its context length.",)


def _held_to_grammar(reply: Reply) -> Reply:
    """Drop the span that a truncated reply left open, or warn that the grammar cannot have been applied."""
    from evidentiality import parse
    from test_kit.models.grammar import whole_spans

    if not reply.text or reply.stop == "refused":
        return reply
    text = whole_spans(reply.text) if reply.stop == "truncated" else reply.text
    if _FORCED_FORM.fullmatch(reply.text) and not parse(text).problems:
        return replace(reply, text=text)
    ignored = "The server ignored the label grammar, so this reply was not forced. Check --grammar-server."
    return replace(reply, warnings=(*reply.warnings, ignored))
