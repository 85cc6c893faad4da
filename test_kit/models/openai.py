"""OpenAI's chat completions API, and the servers that copy it: Ollama, vLLM, llama.cpp, OpenRouter."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Final

import openai
from pydantic import BaseModel, Field

from test_kit.files import sha256
from test_kit.models.hosted.batch import BatchResults, Json, Submission
from test_kit.models.hosted.endpoint import PLACEHOLDER_KEY, Endpoint, find_endpoint
from test_kit.models.hosted.faults import ApiFault, Cause, as_faults, fault_from
from test_kit.models.hosted.model import HostedModel, at
from test_kit.models.protocol import Model, ModelSpec, Reply, Request, Stop

_CHAT_PATH: Final = "/v1/chat/completions"
_STOPS: dict[str | None, Stop] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence", "", None), "complete"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "truncated"),
    "content_filter": "refused",
}


# The SDK does not check what it returns, and compatible servers stray from its types. These are the parts we need.
class _ContentPart(BaseModel):
    type: str
    text: str = ""


class _Completion(BaseModel):
    choices: list[Json] = Field(min_length=1)
    model: str | None = None
    content: str | list[_ContentPart] | None = at("choices", 0, "message", "content")
    refusal: str | None = at("choices", 0, "message", "refusal")
    finish_reason: str | None = at("choices", 0, "finish_reason")
    error: object = at("choices", 0, "error")
    prompt_tokens: int | None = at("usage", "prompt_tokens")
    completion_tokens: int | None = at("usage", "completion_tokens")
    total_tokens: int | None = at("usage", "total_tokens")
    cached_tokens: int | None = at("usage", "prompt_tokens_details", "cached_tokens")
    cache_write_tokens: int | None = at("usage", "prompt_tokens_details", "cache_write_tokens")

    @property
    def output_tokens(self) -> int | None:
        """Gemini bills thinking as output, yet counts it in the total alone."""
        if self.total_tokens and self.prompt_tokens:
            return max(self.completion_tokens or 0, self.total_tokens - self.prompt_tokens)
        return self.completion_tokens


class _Created(BaseModel):
    id: str


class _FileBatch(_Created):
    status: str = ""
    output_file_id: str | None = None
    error_file_id: str | None = None
    error: str | None = at("errors", "data", 0, "message")
    tag: str | None = at("metadata", "evidentiality")


class _FileBatches(BaseModel):
    data: list[_FileBatch]


class _OutputLine(BaseModel):
    custom_id: str
    status: int | None = at("response", "status_code")
    body: object = at("response", "body")
    error: Json | None = None


class _OpenAI:
    optional = re.compile(r"temperature|seed|prompt_cache_key|max_tokens(?=.*max_completion_tokens)")

    def __init__(self, spec: ModelSpec, endpoint: Endpoint) -> None:
        self._spec = spec
        self._is_official = endpoint.is_official
        self._client = openai.AsyncOpenAI(api_key=endpoint.key or PLACEHOLDER_KEY, **endpoint.client_options(openai))
        if not endpoint.is_official:
            self._client.organization = self._client.project = self._client.admin_api_key = None

    def body(self, request: Request, without: Collection[str]) -> Json:
        turns = {"system": request.system, "user": request.prompt}
        # Newer OpenAI models refuse `max_tokens`, and Ollama ignores `max_completion_tokens`.
        cap = "max_completion_tokens" if self._is_official or "max_tokens" in without else "max_tokens"
        options = {
            "temperature": request.temperature,
            "seed": request.seed,
            "prompt_cache_key": sha256(request.system)[:32] if self._is_official else None,
        }
        return {
            "model": self._spec.model,
            "messages": [{"role": role, "content": text} for role, text in turns.items() if text or role == "user"],
            cap: request.max_tokens,
            **{name: value for name, value in options.items() if value is not None and name not in without},
            **(self._grammar_option() if request.constrained else {}),
        }

    def _grammar_option(self) -> Json:
        from test_kit.models.grammar import gbnf_grammar

        # Every vLLM backend reads GBNF, whereas its default one reads only some of Lark.
        option = {"grammar": gbnf_grammar()}
        return {"structured_outputs": option} if self._spec.grammar_server == "vllm" else option

    async def send(self, body: Json) -> object:
        with as_faults(openai):
            response = await self._client.chat.completions.with_raw_response.create(
                model=body["model"], messages=(), extra_body=body
            )
            return json.loads(response.http_response.content)

    def read(self, answer: object) -> Reply:
        if isinstance(answer, dict) and answer.get("error"):
            raise fault_from(answer)
        with as_faults(openai):
            completion = _Completion.model_validate(answer)
        if completion.error or completion.finish_reason == "error":
            raise fault_from(completion.error or "the reply broke off")
        content = completion.content
        if isinstance(content, list):
            content = "".join(part.text for part in content if part.type == "text")
        return Reply(
            text=content or completion.refusal or "",
            model=completion.model or "",
            stop="refused" if completion.refusal else _STOPS.get(completion.finish_reason, "unfinished"),
            seconds=0.0,
            input_tokens=completion.prompt_tokens,
            output_tokens=completion.output_tokens,
            cached_tokens=completion.cached_tokens,
            cache_write_tokens=completion.cache_write_tokens,
        )

    async def submit_batch(self, bodies: Mapping[str, Json], submission: Submission) -> str:
        lines = "".join(
            json.dumps({"custom_id": custom_id, "method": "POST", "url": _CHAT_PATH, "body": body}) + "\n"
            for custom_id, body in bodies.items()
        )
        with as_faults(openai):
            file = await self._client.files.with_raw_response.create(
                file=("requests.jsonl", lines.encode()), purpose="batch"
            )
            batch = await self._client.batches.with_raw_response.create(
                input_file_id=_Created.model_validate_json(file.http_response.content).id,
                endpoint=_CHAT_PATH,
                completion_window="24h",
                metadata={"evidentiality": submission.tag},
            )
            return _Created.model_validate_json(batch.http_response.content).id

    async def find_batch(self, submission: Submission, known: Collection[str]) -> str | None:
        with as_faults(openai):
            page = await self._client.batches.with_raw_response.list(limit=100)
            batches = _FileBatches.model_validate_json(page.http_response.content).data
        return next((batch.id for batch in batches if batch.tag == submission.tag and batch.id not in known), None)

    async def batch_results(self, batch_id: str) -> BatchResults | None:
        results: dict[str, object] = {}
        with as_faults(openai):
            response = await self._client.batches.with_raw_response.retrieve(batch_id)
            batch = _FileBatch.model_validate_json(response.http_response.content)
            if batch.status not in ("completed", "expired", "cancelled", "failed"):
                return None
            for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
                file = await self._client.files.content(file_id)
                for line in map(_OutputLine.model_validate_json, filter(bytes.strip, file.content.splitlines())):
                    if line.status:
                        results[line.custom_id] = (
                            line.body if line.status == 200 else fault_from(line.body, line.status)
                        )
                    elif batch.status != "cancelled":
                        results[line.custom_id] = fault_from(line.error)
        if batch.status in ("completed", "expired"):
            return results, ApiFault(Cause.FAILING, f"the batch {batch.status} without this call")
        return results, ApiFault(Cause.BATCH_ENDED, batch.error or batch.status)

    async def aclose(self) -> None:
        await self._client.close()


def open_model(spec: ModelSpec, batch_state: Path | None = None) -> Model:
    endpoint = find_endpoint(spec, "OPENAI_API_KEY")
    if endpoint.is_official and not endpoint.key:
        raise endpoint.missing_key()
    return HostedModel(spec, endpoint, _OpenAI(spec, endpoint), batch_state)
