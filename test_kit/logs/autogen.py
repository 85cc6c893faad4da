"""AutoGen's messages and events, and a team's saved state. Its older chat histories are chat logs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from test_kit.logs.blocks import call_of, result_of, result_text
from test_kit.logs.chat import spoken
from test_kit.logs.events import SYSTEM, Event, Given, Returned, Row, Runs, Said, Skipped, each

_RESULTS = ("ToolCallExecutionEvent", "ToolCallResultMessage", "FunctionExecutionResultMessage")
_WORDLESS = ("SelectSpeakerEvent", "SelectorEvent", "UserInputRequestedEvent", "ModelClientStreamingChunkEvent")


def knows(row: Row) -> bool:
    is_message = ("source" in row and "content" in row) or row.get("type") in _RESULTS
    return "agent_states" in row or (is_message and "role" not in row)


def runs(rows: Sequence[Row]) -> Runs:
    """In a team's state, the manager's thread holds every message. Each agent's own context only repeats it."""
    states = [row["agent_states"].values() for row in rows if "agent_states" in row]
    threads = [[message for part in state for message in part.get("message_thread", ())] for state in states]
    return (("", _read(thread)) for thread in threads or [list(rows)])


def _read(rows: Sequence[Row]) -> Iterator[Event]:
    answered = False  # whether the results that a summary repeats have come already

    def read_message(row: Row) -> Iterator[Event]:
        nonlocal answered
        kind, agent, content = str(row.get("type")), row.get("source") or "assistant", row.get("content")
        listed = [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
        if kind in _RESULTS or any("call_id" in each for each in listed):
            answered = True
            yield from map(result_of, listed)
        elif calls := [call_of(each, agent) for each in listed if "arguments" in each]:
            yield Said(agent, row.get("thought") or "")
            yield from calls
        elif kind == "ToolCallSummaryMessage" and not answered:
            yield from (call_of(call, agent) for call in row.get("tool_calls", ()))
            yield from map(result_of, row.get("results") or [{"content": content}])
        elif kind in (*_WORDLESS, "ToolCallSummaryMessage"):
            answered = answered and kind in _WORDLESS
            yield Skipped(kind)
        elif kind == "CodeExecutionEvent":
            yield Returned(None, row["result"]["output"], bool(row["result"]["exit_code"]), "code")
        elif kind in ("SystemMessage", "MemoryQueryEvent"):
            yield Given(result_text(content), SYSTEM)
        else:
            parts = content if isinstance(content, list) else [content]
            text = "\n".join("[image]" if part in listed and "data" in part else result_text(part) for part in parts)
            for event in spoken(agent, text):
                yield replace(event, to=row["target"]) if isinstance(event, Said) and row.get("target") else event

    return each(rows, read_message)
