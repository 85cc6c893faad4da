"""Records the tool calls of an OpenAI Agents SDK run, as they are made and from a history."""

import asyncio
import copy
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

import agents
from agents import FunctionTool, ToolGuardrailFunctionOutput
from agents.tool import ToolOriginType, get_function_tool_origin

from evidentiality.guards.conversation import CALLER, SYSTEM, Conversation, ToolCaller
from evidentiality.guards.decision import text_of

WITHDRAWN = "[A draft was withdrawn.]"
HOSTED = {
    "web_search_call": ("action", "results"),
    "file_search_call": ("queries", "results"),
    "code_interpreter_call": ("code", "outputs"),
    "mcp_call": ("arguments", "output"),
}
"""Each tool that runs at the provider, with the fields of its arguments and its result."""

_FAILED = "The tool failed: "  # A session has no other place to say so.
_ERRORS = (_FAILED, "An error occurred while running the tool", "Tool execution was not approved")
_failures: weakref.WeakSet[Any] = weakref.WeakSet()  # The contexts of the calls that failed.


class CallRecorder:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._subagents: set[str] = set()

    def meet(self, tools: Iterable[agents.Tool]) -> None:
        """Note which tools are agents."""
        for tool in tools:
            origin = get_function_tool_origin(tool) if isinstance(tool, FunctionTool) else None
            if origin and origin.type == ToolOriginType.AGENT_AS_TOOL:
                self._subagents.add(tool.name)

    def watched(self, tool: agents.Tool, sender: str) -> agents.Tool:
        """A copy of a tool that asks before it acts, and records its result with whether it failed."""
        conversation, allow = self._conversation, ToolGuardrailFunctionOutput.allow()
        if not isinstance(tool, FunctionTool):
            if conversation.guard.is_action(tool.name):
                raise agents.UserError(f"{tool.name} cannot be a guarded action: only function and MCP tools can.")
            return tool

        async def before(data: Any) -> ToolGuardrailFunctionOutput:
            CALLER.set(ToolCaller(conversation, sender, []))  # Each call has a task of its own.
            objection = await conversation.aobjection(tool.name, data.context.tool_arguments, sender)
            return ToolGuardrailFunctionOutput.reject_content(objection) if objection else allow

        async def after(data: Any) -> ToolGuardrailFunctionOutput:
            call, failed, known = data.context.tool_call, data.context in _failures, conversation.known()
            output = agents.ItemHelpers.tool_call_output_item(call, data.output)["output"]
            id = next(id for use in count(1) if (id := f"{call.call_id}#{use}") not in known)
            await asyncio.to_thread(self._record, call.model_dump(), output, sender, id, failed)
            may_mark = conversation.guard.mode != "observe" and not tool.output_json_schema
            if failed and may_mark and not _text(output).startswith(_ERRORS):
                return ToolGuardrailFunctionOutput.reject_content(_FAILED + _text(output))
            return allow

        self.meet([tool])
        made = copy.copy(tool)
        made.tool_input_guardrails = [*(tool.tool_input_guardrails or []), agents.ToolInputGuardrail(before, "ledger")]
        made.tool_output_guardrails = [
            *(tool.tool_output_guardrails or []),
            agents.ToolOutputGuardrail(after, "ledger"),
        ]
        _note_failures(made)
        return made

    def follow(self, items: Iterable[Any], agent: str) -> None:
        """Record what a history holds that the ledger does not, as from a session that another process wrote."""
        known, calls = self._conversation.known(), {}
        uses: Counter[str] = Counter()  # Some providers use the same call id in every reply.
        for item in items:
            kind, role = item.get("type") or "", item.get("role")
            failed = bool(item.get("error")) or item.get("status") in ("failed", "incomplete")
            if kind in HOSTED and item["id"] not in known:
                arguments, result = map(item.get, HOSTED[kind])
                self._record({**item, "arguments": arguments}, item.get("error") or result, agent, item["id"], failed)
            elif kind.endswith("_call"):
                calls[item.get("call_id")] = item
            elif kind.endswith("_call_output") and (call := calls.get(item.get("call_id"))):
                uses[call["call_id"]] += 1
                if (id := f"{call['call_id']}#{uses[call['call_id']]}") not in known:
                    self._record(call, item.get("output"), agent, id, failed)
            elif role and (text := _text(item.get("content"))) != WITHDRAWN:
                self._conversation.hear(text, {"assistant": agent, "user": ""}.get(role, SYSTEM))

    def _record(self, call: Any, output: Any, agent: str, id: str, failed: bool) -> None:
        name, text = call.get("name") or call["type"].removesuffix("_call"), _text(output)
        arguments = call.get("arguments") or call.get("action") or call.get("operation") or call.get("input")
        exits = [each.get("outcome") for each in output if isinstance(each, dict)] if isinstance(output, list) else []
        failed = failed or text.startswith(_ERRORS) or any(each and each.get("exit_code") != 0 for each in exits)
        caller = CALLER.get()
        replies = caller.replies if caller and caller.conversation is self._conversation else []
        replies = [text_of(text)] if name in self._subagents else replies
        self._conversation.record(name, arguments, output, failed, agent, id, replies)


def _note_failures(tool: FunctionTool) -> None:
    """The SDK turns an error, a time-out and MCP's `isError` into plain results, each in its own place."""
    invoker: Any = tool.on_invoke_tool
    if hasattr(invoker, "_on_handled_error"):
        invoker._on_handled_error = _FailureNote(invoker._on_handled_error, lambda *arguments: arguments[-1])
    if tool.timeout_seconds:
        timed_out = tool.timeout_error_function or (lambda context, error: str(error))
        tool.timeout_error_function = _FailureNote(timed_out, lambda context, error: context)
    server: Any = tool._mcp_server_ref and tool._mcp_server_ref()
    if server and not isinstance(own := getattr(server, "custom_data_extractor", None), _FailureNote):
        server.custom_data_extractor = _FailureNote(own, lambda result: result.is_error and result.run_context)


@dataclass
class _FailureNote:
    """Stands in for one of the SDK's callbacks, and notes the context of the call if it failed."""

    callback: Any
    failed_context: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        if context := self.failed_context(*arguments):
            _failures.add(context)
        return self.callback and self.callback(*arguments)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n\n".join(part["text"] for part in content if isinstance(part, dict) and "text" in part)
    return content if isinstance(content, str) else ""
