"""OpenTelemetry traces in the `gen_ai.*` or OpenInference conventions. Each trace is a run."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from test_kit.logs.blocks import result_of, result_text
from test_kit.logs.chat import read_message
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
    as_text,
    first,
    parsed,
)
from test_kit.logs.spans import TraceSpan, attribute, span_rows, spans_in

_KINDS = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "span_kind")
_INPUTS = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
_OUTPUTS = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "gen_ai.output")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments", "input.value")
_RESULTS = ("gen_ai.tool.call.result", "tool_response", "output.value", "traceloop.entity.output")
_TOOL_KINDS = ("tool", "execute_tool", "retriever", "retrieval")
_SUMMARIES = ("agent", "invoke_agent", "invoke_workflow", "chain")


def knows(row: Row) -> bool:
    return any(span_rows(row))


def runs(rows: Sequence[Row]) -> Runs:
    traces: dict[str, dict[str, TraceSpan]] = defaultdict(dict)
    for span in (span for row in rows for span in spans_in(row)):
        traces[span.trace][span.id] = span
    for number, spans in enumerate(traces.values(), start=1):
        yield f"trace {number}", _read(spans)


def _read(spans: dict[str, TraceSpan]) -> Iterator[Event]:
    """A span that sums up others is read only if they hold no words."""
    ordered = sorted(spans.values(), key=lambda span: span.end if _is_tool(span) else span.start)
    replies = {span.id: [] if _is_tool(span) else _messages(span, outputs=True) for span in ordered}
    has_detail = any(replies[span.id] for span in ordered if _kind(span) not in _SUMMARIES)
    history = _History({_tool(span) for span in ordered if _is_tool(span) and _result(span) is not None})
    for span in ordered:
        agent, parent = _agent(span, spans), spans.get(span.parent)
        is_double = parent and _is_tool(parent) and _tool(parent) == _tool(span)  # instrumented twice
        if _is_tool(span) and not is_double and _tool(span) not in history.asked - history.traced:
            yield from _read_tool(span, agent)
        elif replies[span.id] and not (has_detail and _kind(span) in _SUMMARIES):
            for is_reply, messages in ((False, _messages(span, outputs=False)), (True, replies[span.id])):
                events = (event for message in messages for event in read_message(message, agent))
                yield from (event for event in events if history.takes(event, is_reply))
        else:
            yield Skipped("span that adds no reply or result")


class _History:
    """Every model call holds the conversation so far, so only what is new in it is taken."""

    def __init__(self, traced: set[str]) -> None:
        self.traced = traced  # the tools with spans of their own, which are the better record of a call
        self.asked: set[str] = set()
        self._seen: set[object] = {("result", None)} if traced else set()

    def takes(self, event: Event, is_reply: bool) -> bool:
        marks: list[object] = [event]  # what it is known by when it comes again
        if isinstance(event, Called):
            return self._takes_call(event, is_reply)
        if isinstance(event, Returned):
            marks = [("result", event.id if event.id or self.traced else event.text)]
        elif isinstance(event, Said | Given):
            is_signed = is_reply and isinstance(event, Said) and event.agent != ASSISTANT
            marks = [event if is_signed else event.text.strip(), event.text.strip()]
        is_new = marks[0] not in self._seen
        self._seen.update(marks)
        return is_new

    def _takes_call(self, call: Called, is_reply: bool) -> bool:
        content = (call.tool, json.dumps(parsed(call.arguments), sort_keys=True))
        is_new = not (call.id and ("call", call.id) in self._seen) and (is_reply or content not in self._seen)
        self._seen |= {("call", call.id), content}
        self.asked.add(call.tool)
        if call.tool in self.traced and (is_reply or not is_new):
            self._seen.add(("result", call.id))
            return False
        return is_new


def _read_tool(span: TraceSpan, agent: str) -> Iterator[Event]:
    yield Called(agent, span.id, _tool(span), span.get(*_ARGUMENTS, "traceloop.entity.input", *_INPUTS))
    if (text := _result(span)) is not None:
        result = result_of({"id": span.id, "content": text})
        yield replace(result, failed=result.failed or span.error is not None or bool(span.get("error.type")))


def _result(span: TraceSpan) -> str | None:
    value = span.get(*_RESULTS, *_OUTPUTS)
    if documents := span.get("retrieval.documents"):
        value = "\n\n".join(as_text(each["document"].get("content")) for each in parsed(documents))
    elif value is None:
        value = next((attribute(body, "message") for name, body in span.events if name == "gen_ai.choice"), None)
    return span.error if value is None else result_text(value)


def _messages(span: TraceSpan, *, outputs: bool) -> list[Row]:
    found = parsed(span.get(*(_OUTPUTS if outputs else _INPUTS)))
    for name, body in span.events if found is None else ():  # the older conventions put messages in events
        if inside := next(filter(None, (attribute(body, key) for key in (_OUTPUTS if outputs else _INPUTS))), None):
            found = parsed(inside)
        elif name == "gen_ai.choice" if outputs else name.startswith("gen_ai.") and name.endswith(".message"):
            fields = {key: parsed(value) for key, value in (attribute(body, "") or {}).items()}
            found = [*(found or ()), {"role": ASSISTANT if outputs else name.split(".")[1]} | fields]
    listed = found if isinstance(found, list) else [] if found is None else [found]
    messages = [_as_chat(message, ASSISTANT if outputs else "user") for message in listed]
    system = None if outputs else parsed(span.get("gen_ai.system_instructions"))
    return [{"role": SYSTEM, "content": system}, *messages] if system else messages


def _as_chat(message: Any, role: str) -> Row:
    """OpenInference wraps each message, part and call in an object of its own."""
    if isinstance(message, dict) and "tool.name" in message:
        return {"role": role, "tool_calls": [{"name": message["tool.name"], "arguments": message.get("tool.args")}]}
    if not isinstance(message, dict) or not message.keys() & {"role", "message", "content", "parts"}:
        return {"role": role, "content": as_text(message)}
    inner = message.get("message", message)
    fields: Row = inner if isinstance(inner, dict) else {"content": inner}
    content = [part.get("message_content", part) for part in fields.get("contents") or ()] or fields.get("content")
    calls = [call.get("tool_call", call) for call in parsed(fields.get("tool_calls")) or ()]
    ids = {"tool_call_id": first(fields, "tool_call_id", "id")}
    return fields | ids | {"role": fields.get("role") or role, "content": content, "tool_calls": calls}


def _agent(span: TraceSpan, spans: dict[str, TraceSpan]) -> str:
    """The nearest span above it that names an agent."""
    above: TraceSpan | None = span
    for _ in spans:  # no further, in case the parents form a circle
        if above is None:
            break
        if name := above.get("gen_ai.agent.name", "agent.name", "graph.node.name", "graph.node.id"):
            return str(name)
        if _kind(above) in ("agent", "invoke_agent") and not above.name.startswith("Runnable"):
            return above.name.removeprefix("invoke_agent ").removesuffix(".run").removesuffix(".agent")
        above = spans.get(above.parent)
    return ASSISTANT


def _kind(span: TraceSpan) -> str:
    return str(span.get(*_KINDS)).lower()


def _is_tool(span: TraceSpan) -> bool:
    return _kind(span) in _TOOL_KINDS or (_kind(span) == "none" and bool(span.get("gen_ai.tool.name")))


def _tool(span: TraceSpan) -> str:
    return str(
        span.get("gen_ai.tool.name", "tool.name", "traceloop.entity.name") or span.name.removeprefix("execute_tool ")
    )
