"""What every provider takes and returns, and what holds for any model: its family, and where its thinking ends."""

import re
from dataclasses import dataclass
from typing import Literal, Protocol

Provider = Literal["local", "anthropic", "openai", "command", "dry"]
Stop = Literal["complete", "truncated", "refused", "empty", "unfinished"]

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_OPENING_TAG = re.compile(r"(?i)\s{0,99}<think(?:ing)?>")
_CLOSING_TAG = re.compile(r"(?i)</think(?:ing)?>")
_FAMILIES = {
    "claude": r"claude|opus|sonnet|haiku",
    "gpt": r"gpt|\bo\d\b",
    "gemini": r"gemini|gemma",
    "mistral": r"m[ia]x?(?:s|gis)?tral|ministral",
    "smollm": r"smollm",
    "deepseek": r"deepseek",
    "qwen": r"qwen",
    "llama": r"(?<!o)llama(?![.-]c)",
}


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
    cached_tokens: int | None = None  # read from the provider's cache
    cache_write_tokens: int | None = None
    warnings: tuple[str, ...] = ()


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Answer one request, retrying passing faults. Raises `CallFailed` for this call, `Stopped` for all."""

    async def aclose(self) -> None: ...


def without_thinking(text: str, *, may_open_in_thought: bool = True) -> str:
    """Drop the reasoning that a reply begins with. A tag that the answer merely mentions drops nothing."""
    if may_open_in_thought and opens_in_thought(text):
        text = text[_ends_of_thought(text)[0] :]
    while _OPENING_TAG.match(text):
        ends = _ends_of_thought(text) or [tag.end() for tag in _CLOSING_TAG.finditer(text)] or [len(text)]
        text = text[ends[0] :]
    return text.strip()


def opens_in_thought(text: str) -> bool:
    """Whether it closes a thought that it never opened, as when the chat template wrote the opening tag."""
    return any(not _OPENING_TAG.search(text, 0, end) for end in _ends_of_thought(text)[:1])


def _ends_of_thought(text: str) -> list[int]:
    """After each closing tag that stands between sentences. One in a sentence, quotes or code is a mention."""
    ends, fences, position = [], 0, 0
    for tag in _CLOSING_TAG.finditer(text):
        before, after = text[position : tag.start()], text[tag.end() : tag.end() + 2]
        fences, position = fences + before.count("```"), tag.end()
        follows_a_sentence = before[-1:].isalnum() or before.rstrip(" \t")[-1:] in ".!?。\n"
        sentence_goes_on = after.startswith(tuple("`'\",.;:)")) or (after[:1] == " " and after[1:].islower())
        if follows_a_sentence and not sentence_goes_on and fences % 2 == 0:
            ends.append(tag.end())
    return ends


def family(model: str) -> str:
    """Models of one family are likely to share blind spots. For one we do not know, the first word of its name."""
    name = model.lower().rpartition("/")[2]
    known = (label for label, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, re.split(r"[^a-z]", name)[0] or name)
