"""What every provider takes and returns."""

import re
from dataclasses import dataclass
from typing import Literal, Protocol

Provider = Literal["local", "anthropic", "openai", "command", "dry"]
Stop = Literal["complete", "truncated", "refused", "empty", "unfinished"]

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    provider: Provider
    model: str  # for `command`, the command line
    base_url: str | None = None
    grammar_server: Literal["vllm", "llama.cpp"] | None = None  # which grammar option `base_url` takes
    constrained: bool = False  # some requests will be; a provider that cannot do it refuses when it is opened

    @property
    def public_name(self) -> str:
        """What records may call it: no arguments, which can hold keys, and no path of this machine."""
        name = self.model.strip()
        if self.provider == "command":
            name = re.split(r"[\"']", name)[1] if name.startswith(("'", '"')) else name.partition(" ")[0]
        elif not re.match(r"[/.~]|\w:[/\\]", name):
            return name
        return re.split(r"[/\\]", name.rstrip("/\\"))[-1]


@dataclass(frozen=True, kw_only=True)
class Request:
    id: str  # unique in its job, and the same again after a resume
    system: str
    prompt: str
    max_tokens: int
    temperature: float | None = None  # None leaves it to the provider
    seed: int | None = None
    constrained: bool = False  # decode under the label grammar


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str  # never holds thinking
    model: str  # the model that really answered
    stop: Stop
    seconds: float
    input_tokens: int | None = None  # cached ones included; None when the provider does not say
    output_tokens: int | None = None
    cached_tokens: int | None = None
    warnings: tuple[str, ...] = ()


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Answer one request, retrying passing faults. Raises `CallFailed` for this call, `Stopped` for all."""

    async def aclose(self) -> None: ...


def without_thinking(text: str) -> str:
    """Drop inline reasoning: whole blocks, all before a lone closing tag, and all after an unclosed one."""
    answer = re.split(r"(?i)</think(?:ing)?>", text)[-1]
    return re.split(r"(?i)<think(?:ing)?>", answer)[0].strip()
