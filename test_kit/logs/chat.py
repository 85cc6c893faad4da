"""Messages with a `role`: OpenAI's chat form, Anthropic's, and all that others have built on them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from test_kit.logs.blocks import call_of, read_blocks, result_of
from test_kit.logs.events import (
    ASSISTANT,
    SYSTEM,
    Called,
    Event,
    Given,
    Returned,
    Row,
    Runs,
    Said,
    Skipped,
    each,
    first,
)

_ALIASES = {
    "human": "user",
    "ai": ASSISTANT,
    "model": ASSISTANT,
    "developer": SYSTEM,
    "function": "tool",
    "tool-call": ASSISTANT,
    "tool-response": "tool",
}
_PERSON = re.compile(r"(?:user|human|admin)(?:istrator|user|human|admin|proxy|agent|input|[\W\d_])*", re.I)
# Some frameworks post what a program printed as an agent's message. Each is known by its fixed words.
_PROGRAMS = {
    "code": re.compile(r"exitcode: -?\d+ \(execution|The script ran[ ,]|<returncode>"),
    "browser": re.compile(r"(?s).{0,2000}?(?:Here is a screenshot of \[|The viewport shows \d+% of the webpage)"),
    "files": re.compile(r"(?:Address|Path): .*\n(?:.*\n){0,2}Viewport position"),
}


def knows(row: Row) -> bool:
    return "role" in row and "sender" not in row


def runs(rows: Sequence[Row]) -> Runs:
    yield "", read(rows)


def read(rows: Sequence[Row]) -> Iterator[Event]:
    named = _agents_as_users([row for row in rows if "role" in row])

    def read_row(row: Row) -> Iterator[Event]:
        if "role" not in row:
            return iter([Skipped(f"{row.get('type') or 'other'} entry")])
        return read_message(row | {"role": ASSISTANT} if _role(row) == "user" and row.get("name") in named else row)

    return each(rows, read_row)


def read_message(message: Row, agent: str = ASSISTANT) -> Iterator[Event]:
    role, content = _role(message), first(message, "content", "parts", "refusal")
    if role not in (SYSTEM, "user", ASSISTANT, "tool"):
        raise ValueError(
            f"unknown role {role!r}. Use system, developer, user, assistant or tool; "
            "or, if the roles are agents' names, --format who-and-when"
        )
    if role == "tool":
        results = [part for part in read_blocks(content, agent) if isinstance(part, Returned)]
        yield from results or map(
            result_of, message.get("tool_responses") or [message | {"id": None, "content": content}]
        )
        return
    agent = str(message.get("name") or "").strip() or agent
    if first(message, "reasoning_content", "reasoning"):
        yield Skipped("thinking")
    listed = [*(message.get("tool_calls") or ()), *filter(None, [message.get("function_call")])]
    calls = [call_of(call, agent) for call in listed]
    ids = {call.id for call in calls}  # LangChain holds each call twice: in the content, and beside it
    parts = [part for part in read_blocks(content, agent) if not (isinstance(part, Called) and part.id in ids)]
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        if not is_text:
            yield from (part for part in group if not isinstance(part, str))
        elif role == SYSTEM:
            yield Given("\n".join(map(str, group)), SYSTEM)
        else:
            yield from spoken(agent, "\n".join(map(str, group)), by_person=role == "user")
    yield from calls


def spoken(agent: str, text: str, *, by_person: bool = False) -> Iterator[Event]:
    if program := next((name for name, words in _PROGRAMS.items() if words.match(text)), None):
        if program != "code":  # code is run for whoever wrote it, and the others work for themselves
            yield Called(agent, None, program, None)
        yield result_of({"content": text, "name": agent if program == "code" and agent != ASSISTANT else program})
    else:
        yield Given(text) if by_person or _PERSON.fullmatch(agent) else Said(agent, text)


def _agents_as_users(messages: list[Row]) -> set[str]:
    """Group chats show other agents' messages under the user's role, with their names. One name alone is a person."""
    users, speakers = (
        {message["name"] for message in messages if isinstance(message.get("name"), str) and _role(message) == role}
        for role in ("user", ASSISTANT)
    )
    named = {name for name in users if name and not _PERSON.fullmatch(name)}
    # AutoGen's two-party chats are kept from the side of the person's proxy, with the roles swapped.
    return named if len(named) > 1 or any(map(_PERSON.fullmatch, speakers)) else named & speakers


def _role(message: Row) -> str:
    role = str(message["role"]).strip().lower()
    return _ALIASES.get(role, role)
