"""Anthropic's Messages API."""

import contextlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from pathlib import Path

import anthropic
from pydantic import BaseModel

from test_kit.errors import InputError
from test_kit.models.hosted.batch import BatchResults, Json, Submission
from test_kit.models.hosted.endpoint import PLACEHOLDER_KEY, Endpoint, find_endpoint
from test_kit.models.hosted.faults import ApiFault, Cause, as_faults, fault_from
from test_kit.models.hosted.model import HostedModel, at
from test_kit.models.protocol import Model, ModelSpec, Reply, Request, Stop

_TOKEN_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
_CLOCK_SKEW_SECONDS = 300
_STOPS: dict[str | None, Stop] = {
    **dict.fromkeys(("end_turn", "stop_sequence", None), "complete"),
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded"), "truncated"),
    "refusal": "refused",
}


# The SDK does not check what it returns. These are the parts we need.
class _ContentBlock(BaseModel):
    type: str
    text: str = ""


class _MessageBody(BaseModel):
    content: list[_ContentBlock] | None
    model: str | None = None
    stop_reason: str | None = None
    uncached_tokens: int | None = at("usage", "input_tokens")
    output_tokens: int | None = at("usage", "output_tokens")
    cached_tokens: int | None = at("usage", "cache_read_input_tokens")
    cache_write_tokens: int | None = at("usage", "cache_creation_input_tokens")


class _MessageBatch(BaseModel):
    id: str
    processing_status: str = ""
    created_at: datetime | None = None
    request_counts: dict[str, int] = {}

    def could_be(self, submission: Submission) -> bool:
        seconds_apart = abs(self.created_at.timestamp() - submission.time) if self.created_at else 0
        return sum(self.request_counts.values()) == submission.size and seconds_apart < _CLOCK_SKEW_SECONDS


class _MessageBatches(BaseModel):
    data: list[_MessageBatch]


class _ResultLine(BaseModel):
    custom_id: str
    type: str = at("result", "type", default=...)
    message: object = at("result", "message")
    error: object = at("result", "error")

    def outcome(self) -> object:
        if self.type == "succeeded":
            return self.message
        if self.type == "errored":
            return fault_from(self.error)
        return ApiFault(Cause.BATCH_ENDED if self.type == "canceled" else Cause.FAILING, self.type)


class _Anthropic:
    optional = re.compile(r"temperature|metadata|cache_control")

    def __init__(self, spec: ModelSpec, endpoint: Endpoint) -> None:
        self._model = spec.model
        self._client = _open_client(endpoint)

    def body(self, request: Request, without: Collection[str]) -> Json:
        # Only the system prompt is marked for the cache. No later call repeats a user turn, and writing costs extra.
        cached = {} if "cache_control" in without else {"cache_control": {"type": "ephemeral"}}
        options = {
            "system": [{"type": "text", "text": request.system, **cached}] if request.system.strip() else None,
            "temperature": request.temperature,
            # The API takes no seed. Sent here, it still keeps a gateway's cache from taking repeats for one request.
            "metadata": None if request.seed is None else {"user_id": f"evidentiality-{request.seed}"},
        }
        return {
            "model": self._model,
            "messages": [{"role": "user", "content": request.prompt}],
            "max_tokens": request.max_tokens,
            **{name: value for name, value in options.items() if value is not None and name not in without},
        }

    async def send(self, body: Json) -> object:
        with _as_faults():
            response = await self._client.messages.with_raw_response.create(
                model=body["model"],
                max_tokens=body["max_tokens"],
                messages=(),
                extra_body=body,  # the SDK has no argument for a temperature, which older models still take
                timeout=self._client.timeout,  # or it refuses a large `max_tokens`
            )
            return json.loads(response.http_response.content)

    def read(self, answer: object) -> Reply:
        if isinstance(answer, dict) and answer.get("error"):
            raise fault_from(answer)
        with _as_faults():
            message = _MessageBody.model_validate(answer)
        if message.stop_reason == "schema_enforcement_failed":
            raise ApiFault(Cause.FAILING, message.stop_reason)
        inputs = (message.uncached_tokens, message.cached_tokens, message.cache_write_tokens)
        return Reply(
            text="".join(block.text for block in message.content or () if block.type == "text"),
            model=message.model or "",
            stop=_STOPS.get(message.stop_reason, "unfinished"),
            seconds=0.0,
            input_tokens=None if message.uncached_tokens is None else sum(filter(None, inputs)),
            output_tokens=message.output_tokens,
            cached_tokens=message.cached_tokens,
            cache_write_tokens=message.cache_write_tokens,
        )

    async def submit_batch(self, bodies: Mapping[str, Json], submission: Submission) -> str:
        requests = [{"custom_id": custom_id, "params": body} for custom_id, body in bodies.items()]
        with _as_faults():
            batches = self._client.messages.batches
            response = await batches.with_raw_response.create(requests=(), extra_body={"requests": requests})
            return _MessageBatch.model_validate_json(response.http_response.content).id

    async def find_batch(self, submission: Submission, known: Collection[str]) -> str | None:
        # A batch here carries no tag. A wrong guess only costs time, since its custom ids will not be ours.
        with _as_faults():
            page = await self._client.messages.batches.with_raw_response.list(limit=100)
            batches = _MessageBatches.model_validate_json(page.http_response.content).data
        return next((batch.id for batch in batches if batch.id not in known and batch.could_be(submission)), None)

    async def batch_results(self, batch_id: str) -> BatchResults | None:
        with _as_faults():
            response = await self._client.messages.batches.with_raw_response.retrieve(batch_id)
            if _MessageBatch.model_validate_json(response.http_response.content).processing_status != "ended":
                return None
            # The SDK's `results` follows a URL from the reply, which would take the key past a gateway.
            content = await self._client.get(f"/v1/messages/batches/{batch_id}/results", cast_to=bytes)
            lines = map(_ResultLine.model_validate_json, filter(bytes.strip, content.splitlines()))
            results = {line.custom_id: line.outcome() for line in lines}
        return results, ApiFault(Cause.FAILING, "the batch ended without this call")

    async def aclose(self) -> None:
        await self._client.close()


@contextlib.contextmanager
def _as_faults() -> Iterator[None]:
    try:
        with as_faults(anthropic):
            yield
    except anthropic.AnthropicError as error:  # what is left: a profile's token could not be read or renewed
        raise ApiFault(Cause.BAD_KEY, str(error)) from None


def _open_client(endpoint: Endpoint) -> anthropic.AsyncAnthropic:
    options = endpoint.client_options(anthropic)
    if endpoint.key or not endpoint.is_official:  # otherwise the SDK looks for a profile on disk
        argument = "auth_token" if endpoint.key_variable == _TOKEN_VARIABLE else "api_key"
        options[argument] = endpoint.key or PLACEHOLDER_KEY
    try:
        client = anthropic.AsyncAnthropic(**options)
    except anthropic.AnthropicError as error:
        problem = endpoint.quote(str(error))
        raise InputError(f"The Anthropic profile cannot be used ({problem}). Set ANTHROPIC_API_KEY.") from None
    if "api_key" in options:
        client.auth_token = None  # older SDKs would send the environment's as well
    if endpoint.is_official and not (endpoint.key or getattr(client, "credentials", None)):
        raise endpoint.missing_key()
    return client


def open_model(spec: ModelSpec, batch_state: Path | None = None) -> Model:
    endpoint = find_endpoint(spec, "ANTHROPIC_API_KEY", _TOKEN_VARIABLE)
    return HostedModel(spec, endpoint, _Anthropic(spec, endpoint), batch_state)
