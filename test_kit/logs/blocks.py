"""A message's content as a list of blocks: Anthropic's, or the parts of OpenAI, OpenTelemetry and others."""

import re
from collections.abc import Iterator
from typing import Any

from test_kit.logs.events import Called, Event, Returned, Row, Skipped, as_text, first

_TEXTS = ("text", "input_text", "output_text", "refusal", "text-plain", "file", "document")
_MEDIA = ("image", "audio", "video", "blob", "screenshot")
_CALLS = ("tool_use", "tool_call", "tool-call", "function_call", "function", "custom")
_RESULTS = ("tool_result", "tool-result", "tool-return", "tool_call_response", "function_response")
_UNTYPED = {
    "functionCall": "tool_call",
    "function_call": "tool_call",
    "toolUse": "tool_call",
    "functionResponse": "tool_result",
    "function_response": "tool_result",
    "toolResult": "tool_result",
}
_IDS = ("tool_use_id", "tool_call_id", "call_id", "toolCallId", "toolUseId", "id")
_NAMES = ("name", "tool_name", "toolName", "function")
# Chat logs have no field for a failure. These are the words that frameworks put in a result's place.
_FAILURE = re.compile(
    r"Error: |Error executing tool|An error occurred while running the tool|<tool_use_error>"
    r"|(?:exitcode: |Exit code:? |<returncode>|The script ran[^\n]{0,80}exit code(?: was)?:? )-?[1-9]"
)


def read_blocks(content: Any, agent: str) -> Iterator[str | Event]:
    """Its words as strings, with its calls and results between them."""
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, dict):
            yield as_text(block)
        elif wrapper := next((name for name in _UNTYPED if block.get(name)), None):
            yield from read_blocks(block[wrapper] | {"type": _UNTYPED[wrapper]}, agent)
        else:
            yield from _read_block(block, agent)


def _read_block(block: Row, agent: str) -> Iterator[str | Event]:
    kind = _kind(block)
    if "thinking" in kind or "reasoning" in kind or block.get("thought") is True:
        yield Skipped("thinking")
    elif (words := _words(block)) is not None:
        yield words
    elif kind.endswith(_RESULTS):
        yield result_of(block)
    elif kind.endswith(_CALLS):
        yield call_of(block, agent)
        if "result" in block:  # Inspect keeps a provider's own tool in one block
            yield result_of(block)
    elif kind:
        yield Skipped(f"{kind} block")
        if any(medium in kind for medium in _MEDIA):
            yield f"[{kind}]"
    else:
        yield as_text(block)


def call_of(call: Row, agent: str) -> Called:
    inner = next((call[name] for name in ("function", "custom") if isinstance(call.get(name), dict)), call)
    return Called(
        agent, first(call, *_IDS), first(inner, *_NAMES) or "tool", first(inner, "arguments", "input", "args")
    )


def result_of(result: Row) -> Returned:
    content, error = first(result, "content", "output", "result", "response"), result.get("error")
    complaint = error.get("message", error) if isinstance(error, dict) else error
    text = "\n".join(filter(None, (result_text(content), as_text(complaint or None))))
    flag = first(result, "is_error", "isError")
    failed = (
        error
        or result.get("status") in ("error", "failed")
        or (isinstance(content, dict) and _kind(content).endswith("_error"))
        or (_FAILURE.match(text) if flag is None else flag)
    )
    return Returned(first(result, *_IDS), text, bool(failed), first(result, *_NAMES))


def result_text(content: Any) -> str:
    """Blocks as their words, and data as JSON."""
    if isinstance(content, list) and any(isinstance(block, dict) for block in content):
        return "\n".join(map(result_text, content))
    if isinstance(content, dict) and any(medium in _kind(content) for medium in _MEDIA):
        return f"[{_kind(content)}]"
    words = _words(content) if isinstance(content, dict) and content.get("type") in _TEXTS[:3] else None
    return as_text(content) if words is None else words


def _kind(block: Row) -> str:
    return str(first(block, "type", "part_kind") or ("text" if "text" in block else ""))


def _words(block: Row) -> str | None:
    if _kind(block) not in _TEXTS and not _kind(block).endswith("-prompt"):
        return None
    source = block.get("source")
    is_plain = isinstance(source, dict) and source.get("type") == "text"
    words = block["source"]["data"] if is_plain else first(block, "text", "content", "refusal")
    return words if isinstance(words, str) else None
