"""Items of OpenAI's Responses API, also as the Agents SDK and Codex keep them."""

from collections.abc import Iterator, Sequence

from test_kit.logs.blocks import result_of
from test_kit.logs.chat import read_message
from test_kit.logs.events import ASSISTANT, Called, Event, Row, Runs, Skipped, each, first, parsed

_RESULTS = ("_call_output", "_call_result", "tool_search_output", "program_output")
_WRAPPERS = ("raw_item", "rawItem", "payload")
# OpenAI runs these itself, and keeps what came of them in the call's own item.
_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp", "hosted_tool")


def knows(row: Row) -> bool:
    kind = str(row.get("type"))
    is_wrapped = kind == "response_item" or "raw_item" in row or "rawItem" in row
    return is_wrapped or kind == "reasoning" or kind.endswith(("_call", *_RESULTS))


def runs(rows: Sequence[Row]) -> Runs:
    agent = ASSISTANT

    def read_item(row: Row) -> Iterator[Event]:
        nonlocal agent
        if named := row.get("agent"):
            agent = named.get("name", agent) if isinstance(named, dict) else str(named)
        item = first(row, *_WRAPPERS) or row
        kind, call_id = str(item.get("type") or row.get("type") or "other"), first(item, "call_id", "callId", "id")
        if "role" in item:
            yield from read_message(item, agent)
        elif kind.endswith(_RESULTS):
            result = result_of(item | {"call_id": call_id})
            yield result
            if isinstance(taker := parsed(result.text), dict) and list(taker) == [ASSISTANT]:  # the SDK's handoff
                agent = str(taker[ASSISTANT])
        elif kind.endswith("_call") or kind == "program":
            tool = kind.removesuffix("_call")
            arguments = first(item, "arguments", "input", "action", "actions", "operation", "queries", "code")
            yield Called(agent, call_id, item.get("name") or tool, arguments)
            outcome = first(item, "output", "outputs", "results")
            if tool in _HOSTED and (outcome is not None or item.get("error") or item.get("status") == "failed"):
                yield result_of(item | {"call_id": call_id, "output": outcome})
        else:
            yield Skipped("thinking" if kind == "reasoning" else f"{kind} entry")

    yield "", each(rows, read_item)
