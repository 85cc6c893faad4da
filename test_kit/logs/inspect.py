"""Inspect AI's logs, as `.json` or `.eval`. Inspect itself need not be installed."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from test_kit.errors import InputError
from test_kit.files import MAX_FILE_BYTES, decode, parse_json
from test_kit.logs.blocks import call_of, result_of
from test_kit.logs.chat import read_message
from test_kit.logs.events import ASSISTANT, Event, Row, Runs, each, first
from test_kit.records.archive import MAX_TOTAL_BYTES

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # Inspect compresses with Zstandard


def knows(row: Row) -> bool:
    return isinstance(row.get("eval"), dict) or ("epoch" in row and "messages" in row and "target" in row)


def samples_in(path: Path) -> Iterator[Row]:
    """One at a time, since their events can be far larger than their messages."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename: each for each in archive.infolist() if each.filename.startswith("samples/")}
            sizes = [member.file_size for member in members.values()]
            if sum(sizes) > MAX_TOTAL_BYTES or max(sizes, default=0) > MAX_FILE_BYTES:
                limits = f"{MAX_FILE_BYTES // 2**20} MiB for a sample and {MAX_TOTAL_BYTES // 2**20} MiB in all"
                raise InputError(f"unpacked, it is over the limit of {limits}. Split it.")
            for name in sorted(
                (name for name in members if name.endswith(".json")), key=lambda name: (len(name), name)
            ):
                with archive.open(name) as file:
                    yield parse_json(decode(file.read(members[name].file_size + 1), name), name)
    except InputError:
        raise
    except Exception as error:  # each kind of compression has an error of its own
        raise ValueError(f"not a readable .eval file ({error}). Make or download it again") from None


def runs(logs: Sequence[Row] | Iterator[Row]) -> Runs:
    for log in logs:
        for sample in log.get("samples") or () if "eval" in log else [log]:
            epoch = f", epoch {sample['epoch']}" if sample.get("epoch", 1) > 1 else ""
            yield f"sample {sample.get('id')}{epoch}", _read(sample)


def _read(sample: Row) -> Iterator[Event]:
    """Its messages are the main conversation. Only its events name the agents, and hold what subagents did."""
    attachments = sample.get("attachments") or {}
    messages = _resolved(sample["messages"], attachments)
    shown = {message.get("id") for message in messages} | {
        message.get("tool_call_id") for message in messages if message["role"] == "tool"
    }
    authors: dict[str | None, str] = {}
    hidden: dict[str | None, list[Event]] = defaultdict(list)  # by the id of the message or call that came before
    latest = None
    for agent, event in _with_agents(sample.get("events") or ()):
        choices = event["output"].get("choices") if event["event"] == "model" else None
        reply = choices[0]["message"] if choices else {}
        if (own := reply.get("id") if event["event"] == "model" else event.get("id")) in shown or not own:
            latest, authors[own] = own or latest, agent
        elif reply:
            hidden[latest] += read_message(_resolved(reply, attachments) | {"tool_calls": None}, agent)
        else:
            fields = {
                name: _resolved(event.get(name), attachments)
                for name in ("id", "function", "arguments", "result", "error")
            }
            hidden[latest] += [call_of(fields, agent), result_of(fields)]

    def read_message_and_hidden(message: Row) -> Iterator[Event]:
        if message["role"] in (ASSISTANT, "tool"):
            yield from hidden.pop(message.get("tool_call_id"), ())
        yield from read_message(message, authors.get(message.get("id") or "", ASSISTANT))
        if message.get("id"):
            yield from hidden.pop(message["id"], ())

    yield from each(messages, read_message_and_hidden)
    yield from (event for rest in hidden.values() for event in rest)


def _with_agents(events: Sequence[Row]) -> Iterator[tuple[str, Row]]:
    """The model and tool events before the scoring, each after its agent. A lone agent is not named."""
    several = len({event["name"] for event in events if event.get("type") == "agent" and "name" in event}) > 1
    agents: dict[str | None, str] = {}  # by span
    for event in events:
        if event.get("type") in ("scorers", "scorer"):
            return
        if event["event"] == "span_begin":
            outer = agents.get(first(event, "parent_id"), ASSISTANT)
            is_named = event.get("type") == "agent" and (several or outer != ASSISTANT or None in agents)
            agents[event["id"]] = event["name"] if is_named else outer
        elif event["event"] in ("model", "tool"):
            agents[None] = ASSISTANT  # someone has spoken, so an agent that starts later is another
            yield agents.get(event.get("span_id"), ASSISTANT), event


def _resolved(value: Any, attachments: Row) -> Any:
    if isinstance(value, dict):
        return {name: _resolved(inner, attachments) for name, inner in value.items()}
    if isinstance(value, list):
        return [_resolved(inner, attachments) for inner in value]
    is_link = isinstance(value, str) and value.startswith("attachment://")
    return attachments.get(value.removeprefix("attachment://"), value) if is_link else value
