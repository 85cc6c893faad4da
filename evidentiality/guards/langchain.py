"""A Ledger as middleware for a LangChain agent, or as a node of a LangGraph graph."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from itertools import count, takewhile
from typing import Any

from evidentiality.guards.checkpoint import Checkpoint, needs_extra, text_of
from evidentiality.ledger import Ledger

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage, ToolMessage
    from langgraph.graph import END
    from langgraph.types import Command

__all__ = ["LedgerMiddleware", "gate_node"]

_ToolResult = ToolMessage | Command[Any]
_FEEDBACK_ON = "ledger-feedback-on-"  # Followed by the id of the refused message.


class LedgerMiddleware(AgentMiddleware):
    """Registers each tool result and checks each reply. A refused reply is asked for again and never joins the state.

    Args:
        sender: the agent's name. The default is the name given to `create_agent`, or else "agent".
        retries: how often a refused reply is sent back before `RefusedError` is raised.
        not_sources: tools whose results prove nothing, such as one that asks another agent.
    """

    def __init__(
        self, ledger: Ledger, *, sender: str | None = None, retries: int = 2, not_sources: Collection[str] = ()
    ) -> None:
        super().__init__()
        self._checkpoint = Checkpoint(ledger, not_sources, retries)
        self._sender = sender

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        for refusals in count():
            response = handler(request)
            if (retry := self._retry(request, response, refusals)) is None:
                break
            request = retry
        return response

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        for refusals in count():
            response = await handler(request)
            if (retry := await asyncio.to_thread(self._retry, request, response, refusals)) is None:
                break
            request = retry
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        return self._register(request, handler(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        return await asyncio.to_thread(self._register, request, await handler(request))

    def _retry(self, request: ModelRequest, response: ModelResponse, refusals: int) -> ModelRequest | None:
        reply = next((message for message in response.result if isinstance(message, AIMessage)), AIMessage(""))
        structured = response.structured_response
        text = reply.text if structured is None else text_of(structured)
        if feedback := self._checkpoint.feedback(text, self._sender or reply.name or "agent", refusals):
            # Only the draft's text goes back: a tool call in it would need an answer.
            return request.override(messages=[*request.messages, AIMessage(text), HumanMessage(feedback)])
        return None

    def _register(self, request: ToolCallRequest, result: _ToolResult) -> _ToolResult:
        call = request.tool_call
        messages = [result]
        if isinstance(result, Command) and isinstance(result.update, dict):
            messages = result.update.get("messages", [])
        for message in messages:
            if isinstance(message, ToolMessage) and message.tool_call_id == call["id"] and message.status == "success":
                self._checkpoint.register(call["name"], message.text, call["args"])
        return result


def gate_node(
    ledger: Ledger,
    *,
    writer: str,
    then: str = END,
    sender: str | None = None,
    retries: int = 2,
    not_sources: Collection[str] = (),
) -> Callable[..., Command[str]]:
    """A node that checks the last reply in `state["messages"]`, and goes on to `then` or back to the `writer` node.

    Once a reply passes, the refused drafts and their feedback are removed from the state.
    """
    checkpoint = Checkpoint(ledger, not_sources, retries)

    def gate(state: Any) -> Command[str]:
        messages: Sequence[BaseMessage] = state["messages"] if isinstance(state, dict) else state.messages
        reply = messages[-1] if messages else None
        if not isinstance(reply, AIMessage):
            raise ValueError(f"The gate must come straight after {writer!r} has added its reply as an AIMessage.")
        _register_results(checkpoint, messages)
        this_turn = takewhile(lambda m: _is_feedback(m) or not isinstance(m, HumanMessage), reversed(messages))
        refusals = sum(map(_is_feedback, this_turn))
        if feedback := checkpoint.feedback(reply.text, sender or reply.name or writer, refusals):
            return Command(goto=writer, update={"messages": [HumanMessage(feedback, id=f"{_FEEDBACK_ON}{reply.id}")]})
        return Command(goto=then, update={"messages": _removals(messages)})

    return gate


def _register_results(checkpoint: Checkpoint, messages: Sequence[BaseMessage]) -> None:
    calls = {call["id"]: call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls}
    for message in messages:
        if isinstance(message, ToolMessage) and message.status == "success":
            call = calls.get(message.tool_call_id)
            checkpoint.register(call["name"] if call else message.name, message.text, call["args"] if call else None)


def _is_feedback(message: BaseMessage) -> bool:
    return (message.id or "").startswith(_FEEDBACK_ON)


def _removals(messages: Sequence[BaseMessage]) -> list[RemoveMessage]:
    ids = {message.id for message in messages}
    return [RemoveMessage(m.id) for m in messages if m.id and (_is_feedback(m) or f"{_FEEDBACK_ON}{m.id}" in ids)]
