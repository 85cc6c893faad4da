"""A chat log in the OpenAI messages form, with agents told apart by `name`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from test_kit.errors import InputError
from test_kit.models.protocol import without_thinking
from test_kit.records.transcript import EVERYONE, USER, Message, messages_from

_GIVEN_ROLES = ("system", "developer")
_TOOL_ROLES = ("tool", "function")


def is_chat(row: object) -> bool:
    return isinstance(row, dict) and "role" in row and "sender" not in row


def read_chat(rows: Iterable[tuple[str, Any]]) -> list[Message]:
    entries = list(rows)
    for place, entry in entries:
        if not is_chat(entry):
            raise InputError(f"{place}: expected a chat message with a `role` and its `content`.")
    return messages_from(_lines(entries))


def _lines(entries: list[tuple[str, dict[str, Any]]]) -> Iterator[tuple[str, object]]:
    """A new round starts when the user speaks again, or an agent does."""
    number, spoken = 1, set[str]()
    agents = _agents_as_users([entry for _, entry in entries])
    tools: dict[str, tuple[str, str]] = {}  # by call id: the tool's name, and who called it
    for index, (place, entry) in enumerate(entries, start=1):
        role, text = _role(entry), _text(entry.get("content"), place)
        line = {"id": f"m{index:02}", "sender": USER, "to": EVERYONE, "text": text}
        if role in _TOOL_ROLES:
            name, caller = tools.get(str(entry.get("tool_call_id")), (entry.get("name") or "tool", EVERYONE))
            line |= {"kind": "tool", "source": name, "to": caller}
        elif role == "assistant" or (role == "user" and str(entry.get("name")) in agents):
            sender = str(entry.get("name") or "assistant")
            calls = _tool_calls(entry)
            tools |= {call_id: (name, sender) for call_id, name in calls.items()}
            if (calls or entry.get("function_call")) and not text:
                continue
            if sender in spoken:
                number, spoken = number + 1, set()
            spoken.add(sender)
            line |= {"sender": sender, "text": without_thinking(text)}
        elif role == "user":
            number, spoken = number + bool(spoken), set()
        elif role not in _GIVEN_ROLES:
            raise InputError(f"{place}: unknown role {role!r}. Use system, developer, user, assistant or tool.")
        yield place, line | {"round": number}


def _agents_as_users(entries: list[dict[str, Any]]) -> set[str]:
    """Group chats show other agents' messages under the user's role, with their names. One name alone is a person."""
    names: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.get("name"):
            names[_role(entry)].add(str(entry["name"]))
    named = {name for name in names["user"] if not name.lower().startswith(("user", "human", "admin"))}
    return named if len(named) > 1 else named & names["assistant"]


def _role(entry: dict[str, Any]) -> str:
    return str(entry["role"]).strip().lower()


def _tool_calls(entry: dict[str, Any]) -> dict[str, str]:
    calls = entry.get("tool_calls")
    return {
        str(call.get("id")): str(call["function"].get("name") or "tool")
        for call in (calls if isinstance(calls, list) else [])
        if isinstance(call, dict) and isinstance(call.get("function"), dict)
    }


def _text(content: object, place: str) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise InputError(f"{place}: `content` must be text, or a list of parts.")
    parts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))
