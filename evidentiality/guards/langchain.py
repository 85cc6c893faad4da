"""A guard as middleware for a LangChain agent, or as a node of a LangGraph graph."""

import asyncio
import operator
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import count, takewhile
from typing import Annotated, Any, NotRequired, Unpack

from evidentiality.guards.conversation import SYSTEM, Conversation, setting
from evidentiality.guards.decision import NOT_RUN, GuardDecision, RefusedError, text_of
from evidentiality.guards.guard import Guard, GuardOptions, Ledgers, needs_extra

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
    from langchain.agents.middleware.types import AgentState, ExtendedModelResponse, PrivateStateAttr
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.outputs import LLMResult
    from langchain_core.runnables import Runnable, RunnableConfig
    from langchain_core.runnables.config import ensure_config, merge_configs, var_child_runnable_config
    from langchain_core.tracers.context import register_configure_hook
    from langgraph.constants import END, TAG_NOSTREAM
    from langgraph.errors import GraphBubbleUp
    from langgraph.runtime import get_runtime
    from langgraph.types import Command

__all__ = ["LedgerMiddleware", "gate_node"]

_ToolResult = ToolMessage | Command[Any]
_FEEDBACK_ON = "ledger-feedback-on-"  # Followed by the id of the refused message.
_UNSTREAMED: RunnableConfig = {"tags": [TAG_NOSTREAM]}


class _LedgerState(AgentState[Any]):
    ledger_records: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr, operator.add]]


class _FinalRefusal(RefusedError, GraphBubbleUp):
    """The retry and fallback middleware catch every other kind of error."""


class _NestedReplies(BaseCallbackHandler):
    """Hears what any model says while a tool runs, which is how a subagent is known."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        self._texts += [text_of(reply.text) for replies in response.generations for reply in replies]


_nested_replies: ContextVar[Any] = ContextVar("evidentiality_nested_replies", default=None)
register_configure_hook(_nested_replies, inheritable=True)


class LedgerMiddleware(AgentMiddleware[Any, Any]):
    """Checks each reply and action. A refused reply is asked for again, and is neither streamed nor kept.

    It takes the options of `Guard`. `sender` overrides the name given to `create_agent`.
    """

    state_schema = _LedgerState

    def __init__(self, ledger: Ledgers = None, *, sender: str | None = None, **options: Unpack[GuardOptions]) -> None:
        super().__init__()
        self._guard = _guard(ledger, options)
        self._sender = sender

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> Any:
        conversation, request = self._prepare(request)
        for refusals in count():
            with self._drafting():
                response = handler(request)
                decision = conversation.review(*self._draft(conversation, response), refusals)
            if not decision.feedback:
                break
            request = _again(request, decision)
        return _deliver(conversation, decision, request, response)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> Any:
        conversation, request = await asyncio.to_thread(self._prepare, request)
        for refusals in count():
            with self._drafting():
                response = await handler(request)
                draft = await asyncio.to_thread(self._draft, conversation, response)
                decision = await conversation.areview(*draft, refusals)
            if not decision.feedback:
                break
            request = _again(request, decision)
        return _deliver(conversation, decision, request, response)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]) -> Any:
        conversation, call = self._open(request), request.tool_call
        if objection := conversation.objection(call["name"], call["args"], self._name()):
            return _answer(call, objection)
        with conversation.calling(self._name()) as replies, setting(_nested_replies, _NestedReplies(replies)):
            result = handler(request)
        return self._finish(conversation, request, result, replies)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> Any:
        conversation, call = await asyncio.to_thread(self._open, request), request.tool_call
        if objection := await conversation.aobjection(call["name"], call["args"], self._name()):
            return _answer(call, objection)
        with conversation.calling(self._name()) as replies, setting(_nested_replies, _NestedReplies(replies)):
            result = await handler(request)
        return await asyncio.to_thread(self._finish, conversation, request, result, replies)

    def _name(self) -> str:
        return self._sender or ensure_config()["metadata"].get("lc_agent_name") or "agent"

    def _open(self, request: Any) -> Conversation:
        conversation = self._guard.conversation(_thread(), request.runtime, in_state=True)
        conversation.ledger.extend(request.state.get("ledger_records", []))
        return conversation

    def _prepare(self, request: ModelRequest) -> tuple[Conversation, ModelRequest]:
        conversation, system = self._open(request), request.system_message or SystemMessage("")
        _follow(conversation, [system, *request.state["messages"]], self._name())
        if (added := self._guard.added) not in system.text:
            blocks = isinstance(system.content, list) and [*system.content, {"type": "text", "text": added}]
            content = blocks or self._guard.prompt(system.text)
            request = request.override(system_message=system.model_copy(update={"content": content}))
        return conversation, request

    @contextmanager
    def _drafting(self) -> Iterator[None]:
        """A draft's tokens stay out of the graph's stream, which gets the message whole once it has passed."""
        hidden = self._guard.mode != "observe"
        try:
            with setting(var_child_runnable_config, merge_configs(ensure_config(), _UNSTREAMED if hidden else None)):
                yield
        except RefusedError as refused:
            raise _FinalRefusal(refused.sender, refused.verdict) from None

    def _draft(self, conversation: Conversation, response: ModelResponse) -> tuple[object, str]:
        replies = [message for message in response.result if isinstance(message, AIMessage)]
        for reply in replies:
            _record_hosted(conversation, reply, self._name())
        return [*(reply.text for reply in replies), response.structured_response], self._name()

    def _finish(self, conversation: Conversation, request: ToolCallRequest, result: Any, replies: list[str]) -> Any:
        """Most results are recorded at the next model call, as other middleware has left them. These cannot wait."""
        update = result.update if isinstance(result, Command) else {"messages": [result]}
        if not (replies or (request.tool and request.tool.return_direct)) or not isinstance(update, dict):
            return result
        asking = [message for message in request.state["messages"] if isinstance(message, AIMessage)][-1:]
        answers = [each for each in update.get("messages", []) if isinstance(each, ToolMessage)]
        _follow(conversation, [*asking, *answers], self._name(), replies)
        update = {**update, **_new_records(conversation, request.state)}
        return replace(result, update=update) if isinstance(result, Command) else Command(update=update)


def gate_node(
    ledger: Ledgers = None, *, writer: str, then: str = END, sender: str | None = None, **options: Unpack[GuardOptions]
) -> Callable[..., Command[str]]:
    """A node that checks the last reply in `state["messages"]`, and goes on to `then` or back to the `writer` node.

    It takes the options of `Guard`. Once a reply passes, the refused drafts and their feedback leave the state.
    """
    if options.get("instructions"):
        raise ValueError("A gate cannot reach the writer's prompt. Put evidentiality.instructions() in it yourself.")
    guard = _guard(ledger, options)

    def gate(state: Any) -> Command[str]:
        messages: Sequence[BaseMessage] = state["messages"] if isinstance(state, dict) else state.messages
        reply = messages[-1] if messages else None
        if not isinstance(reply, AIMessage):
            raise ValueError(f"The gate must come straight after {writer!r} has added its reply as an AIMessage.")
        name, drafts = sender or reply.name or writer, _drafts(messages)
        conversation = guard.conversation(_thread(), get_runtime() if callable(ledger) else None)
        earlier = [message for message in messages[:-1] if message.id not in drafts]
        _follow(conversation, earlier, name, conversation.said(not_by=name))
        _record_hosted(conversation, reply, name)

        this_turn = takewhile(lambda m: m.id in drafts or not isinstance(m, HumanMessage), reversed(messages))
        refusals = sum(isinstance(message, HumanMessage) for message in this_turn)
        decision = conversation.review(reply.text, name, refusals)
        if decision.feedback:
            feedback_id = f"{_FEEDBACK_ON}{reply.id}"
            unmade = [_answer(call, NOT_RUN, f"{feedback_id} {call['id']}") for call in reply.tool_calls]
            return Command(goto=writer, update={"messages": [*unmade, HumanMessage(decision.feedback, id=feedback_id)]})
        update = [_repaired(reply, decision), *map(RemoveMessage, drafts)]
        objections = [conversation.objection(call["name"], call["args"], name) for call in reply.tool_calls]
        if any(objections):
            update += [_answer(call, why or NOT_RUN) for call, why in zip(reply.tool_calls, objections, strict=True)]
        return Command(goto=writer if any(objections) else then, update={"messages": update})

    return gate


def _guard(ledger: Ledgers, options: GuardOptions) -> Guard:
    if not isinstance(chain := options.get("reader"), Runnable):
        return Guard(ledger, **options)

    model = (chain | StrOutputParser()).with_config(_UNSTREAMED)
    options["reader"] = model.invoke
    guard = Guard(ledger, **options)
    guard.async_reader = model.ainvoke
    return guard


def _thread() -> object:
    return ensure_config()["configurable"].get("thread_id")


def _follow(
    conversation: Conversation, messages: Sequence[BaseMessage], agent: str, replies: Sequence[str] = ()
) -> None:
    """Record what the messages hold that the ledger does not."""
    known = conversation.known()
    calls: dict[str | None, Any] = {}
    for message in messages:
        if isinstance(message, ToolMessage):
            asking, call = calls.get(message.tool_call_id, (message, {"name": message.name or "tool", "args": {}}))
            # Some providers use the same call id in every reply.
            if (id := f"{asking.id}/{message.tool_call_id}") not in known:
                failed, caller = message.status == "error", asking.name or agent
                conversation.record(call["name"], call["args"], message.content, failed, caller, id, replies)
        elif isinstance(message, AIMessage):
            calls |= {call["id"]: (message, call) for call in message.tool_calls}
            _record_hosted(conversation, message, message.name or agent)
            conversation.hear(message.text, message.name or agent)
        elif message.additional_kwargs.get("lc_source") == "summarization":
            conversation.hear(message.text, "summary")
        else:
            conversation.hear(message.text, SYSTEM if isinstance(message, SystemMessage) else "")


def _record_hosted(conversation: Conversation, reply: AIMessage, agent: str) -> None:
    blocks: list[Any] = [] if isinstance(reply.content, str) else reply.content_blocks
    calls = {block["id"]: block for block in blocks if block["type"] == "server_tool_call"}
    for block in blocks:
        if block["type"] == "server_tool_result" and (call := calls.get(block["tool_call_id"])):
            failed, id = block["status"] == "error", f"{reply.id}/{call['id']}"
            conversation.record(call["name"], call["args"], block.get("output", ""), failed, agent, id)


def _again(request: ModelRequest, decision: GuardDecision) -> ModelRequest:
    # Only the draft's text goes back: a tool call in it would need an answer.
    return request.override(messages=[*request.messages, AIMessage(decision.text), HumanMessage(decision.feedback)])


def _deliver(conversation: Conversation, decision: GuardDecision, request: ModelRequest, response: Any) -> Any:
    if decision.outcome == "repaired":
        before, after = response.structured_response, decision.deliver(response.structured_response)
        response = ModelResponse([_repaired(each, decision, before, after) for each in response.result], after)
    return ExtendedModelResponse(response, Command(update=_new_records(conversation, request.state)))


def _repaired(message: BaseMessage, decision: GuardDecision, before: object = None, after: object = None) -> Any:
    if decision.outcome != "repaired":
        return message
    if not isinstance(message, AIMessage):  # The answer to a structured output's call repeats the output.
        return message.model_copy(update={"content": message.text.replace(str(before), str(after))})
    content: Any = decision.deliver(message.text)
    if isinstance(message.content, list):
        others = [block for block in message.content if isinstance(block, dict) and block.get("type") != "text"]
        first_call = next((i for i, block in enumerate(others) if "name" in block and "id" in block), len(others))
        texts = [{"type": "text", "text": content}] if content else []
        content = [*others[:first_call], *texts, *decision.deliver(others[first_call:])]
    return message.model_copy(update={"content": content, "tool_calls": decision.deliver(message.tool_calls)})


def _new_records(conversation: Conversation, state: Any) -> dict[str, Any]:
    return {"ledger_records": conversation.records_beyond(state.get("ledger_records", []))}


def _answer(call: Any, text: str, id: str | None = None) -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error", id=id)


def _drafts(messages: Sequence[BaseMessage]) -> list[str]:
    """The ids of the refused drafts and of their feedback."""
    ids = dict.fromkeys(message.id or "" for message in messages)
    return [id for id in ids if id.startswith(_FEEDBACK_ON) or f"{_FEEDBACK_ON}{id}" in ids]
