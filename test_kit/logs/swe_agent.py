"""SWE-agent's `.traj` files."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from test_kit.logs.blocks import result_of
from test_kit.logs.chat import read_message
from test_kit.logs.events import ASSISTANT, Called, Event, Row, Runs, Said, Skipped, each


def knows(row: Row) -> bool:
    entries = row.get("trajectory") or row.get("history")
    return isinstance(entries, list) and any(isinstance(entry, dict) and "action" in entry for entry in entries)


def runs(files: Sequence[Row]) -> Runs:
    for file in files:
        yield str(file.get("instance_id", "")), _read(file)


def _read(file: Row) -> Iterator[Event]:
    """The steps hold each observation whole. The history, which may shorten them, adds the task and the agent."""
    yield from (Skipped("demonstration") for entry in file.get("history", ()) if entry.get("is_demo"))
    history = [entry for entry in file.get("history", ()) if not entry.get("is_demo")]
    agent = next((entry["agent"] for entry in history if entry.get("agent")), ASSISTANT)
    yield from each(takewhile(lambda entry: entry["role"] != ASSISTANT, history), read_message)
    steps = file.get("trajectory") or [
        entry | {"observation": after.get("content")}
        for entry, after in pairwise([*history, dict[str, str]()])
        if entry["role"] == ASSISTANT
    ]
    for number, step in enumerate(steps):
        yield Said(step.get("agent", agent), step.get("thought") or "")
        if action := (step.get("action") or "").strip():
            yield Called(step.get("agent", agent), str(number), action.split()[0], action)
            if step.get("observation") is not None:
                yield result_of({"id": str(number), "content": step["observation"]})
