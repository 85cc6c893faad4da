"""LangChain's messages, from `dumpd`, `messages_to_dict` or `model_dump`, and LangGraph's streamed updates."""

from collections.abc import Iterator, Sequence
from typing import Any

from test_kit.logs import chat
from test_kit.logs.events import Row, Runs

_TYPES = ("human", "ai", "system", "tool", "function", "chat")
_NOT_NODES = ("values", "channel_values", "state", "data", "result", "input", "inputs", "output", "outputs")


def knows(row: Row) -> bool:
    return _is_message(row) or any(isinstance(message, dict) and _is_message(message) for _, message in _updated(row))


def runs(rows: Sequence[Row]) -> Runs:
    messages: dict[object, Row] = {}  # by id, since a node may return the whole history again
    for node, row in (pair for step in rows for pair in list(_updated(step)) or [(None, step)]):
        message = _as_chat(row) if _is_message(row) else row
        name = message.get("name") or (node if message.get("role") in ("ai", "assistant") else None)
        messages.setdefault((node and message.get("id")) or len(messages), message | {"name": name})
    yield "", chat.read(list(messages.values()))


def _is_message(row: Row) -> bool:
    return "content" in (fields := _fields(row)) and "source" not in fields and _type(row) in _TYPES


def _updated(row: Row) -> Iterator[tuple[str | None, Any]]:
    """A step of `graph.stream(stream_mode="updates")` holds messages under the name of their node."""
    for node, update in row.items() if all(isinstance(value, dict | None) for value in row.values()) else ():
        if isinstance(update, dict) and (messages := update.get("messages")) and node not in _NOT_NODES:
            yield from ((node, message) for message in (messages if isinstance(messages, list) else [messages]))


def _fields(row: Row) -> Row:
    return next((row[name] for name in ("kwargs", "data") if isinstance(row.get(name), dict)), row)


def _type(row: Row) -> str:
    name = row["id"][-1] if row.get("type") == "constructor" else row.get("type")
    return str(name).lower().removesuffix("chunk").removesuffix("message")


def _as_chat(row: Row) -> Row:
    fields = _fields(row)
    older = fields.get("additional_kwargs") or {}
    calls = [*(fields.get("tool_calls") or ()), *(fields.get("invalid_tool_calls") or ())]
    return older | fields | {"role": fields.get("role") or _type(row), "tool_calls": calls or older.get("tool_calls")}
