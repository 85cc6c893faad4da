"""A guard as a capability of a Pydantic AI agent, or as its output validator."""

import asyncio
import copy
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self, Unpack, cast

from evidentiality.guards.conversation import SYSTEM, Conversation
from evidentiality.guards.decision import GuardDecision, RefusedError, text_of
from evidentiality.guards.guard import Guard, GuardOptions, Ledgers, needs_extra

with needs_extra("pydantic-ai"):
    from pydantic_ai import ModelRetry, RunContext, TextPart, ToolCallPart, capture_run_messages
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.direct import model_request
    from pydantic_ai.exceptions import RetryModelRequest, ToolFailed, UserError
    from pydantic_ai.messages import BaseToolCallPart, BaseToolReturnPart, ModelMessage, ModelRequest, ModelResponse
    from pydantic_ai.models import Model, ModelRequestContext

__all__ = ["LedgerCapability", "ledger_validator"]

_RECORDS = "ledger_records"


class LedgerCapability(AbstractCapability[Any]):
    """Checks each reply and action. A refused reply is asked for again, and never joins the message history.

    It takes the options of `Guard`. `sender` overrides the agent's name.
    """

    # Each run has a copy of the capability, with these of its own.
    _conversation: Conversation
    _refused: list[GuardDecision]
    _replies: defaultdict[str, list[str]]
    _last: GuardDecision | None = None

    def __init__(self, ledger: Ledgers = None, *, sender: str | None = None, **options: Unpack[GuardOptions]) -> None:
        self._guard = _guard(ledger, options)
        self._name = sender or ""

    def get_instructions(self) -> str | None:
        return self._guard.added or None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        run = copy.copy(self)
        run._refused, run._replies, run._name = [], defaultdict(list), self._name or _name(ctx)
        run._conversation = await asyncio.to_thread(_open, self._guard, ctx)
        return run

    async def wrap_model_request(self, ctx: RunContext[Any], *, request_context: Any, handler: Any) -> Any:
        await self._catch_up(ctx.messages)  # before a history processor can drop anything
        self._carry(ctx, ctx.messages[-1])
        try:
            return await handler(request_context)
        except UserError:
            self._raise_if_refused()
            raise

    async def prepare_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        messages = [*request_context.messages]
        for draft in self._refused:
            messages += [ModelResponse([TextPart(draft.text)]), ModelRequest.user_text_prompt(draft.feedback)]
        return replace(request_context, messages=messages)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        await self._catch_up([*ctx.messages, response])
        outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
        said = [response.text, *(call.args for call in response.tool_calls if call.tool_name in outputs)]
        decision = self._last = await self._conversation.areview(said, self._name, len(self._refused))
        if decision.feedback:
            self._refused.append(decision)
            raise RetryModelRequest
        self._refused.clear()
        if decision.outcome == "repaired":
            response = replace(response, parts=_repaired(response, decision, outputs))
        self._carry(ctx, response)
        return response

    async def after_output_process(self, ctx: RunContext[Any], *, output_context: Any, output: Any) -> Any:
        """`run_stream` takes its output from the tokens, whatever became of the response."""
        if ctx.partial_output or not self._last:
            return output
        self._raise_if_refused()
        return self._last.deliver(output)

    def _carry(self, ctx: RunContext[Any], message: ModelMessage) -> None:
        """A ledger that the user shares between unnamed runs may hold other people's records, and is not carried."""
        if self._guard.ledger is None or self._conversation.name:
            records = _carried([message]) + self._conversation.records_beyond(_carried(ctx.messages))
            message.metadata = {**(message.metadata or {}), _RECORDS: records} if records else message.metadata

    def _raise_if_refused(self) -> None:
        if self._refused:  # `run_stream` cannot ask again.
            raise RefusedError(self._refused[-1].sender, self._refused[-1].verdict) from None

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        await self._catch_up(ctx.messages)  # A run that resumes with an approval starts here.
        if objection := await self._conversation.aobjection(call.tool_name, call.args_as_dict(), self._name):
            raise ToolFailed(objection)
        with self._conversation.calling(self._name) as replies, capture_run_messages() as nested:
            result = await handler(args)
        for reply in nested:
            if isinstance(reply, ModelResponse):
                replies += [text_of(reply.text), *(text_of(each.args) for each in reply.tool_calls)]
        self._replies[call.tool_call_id] = replies
        return result

    async def _catch_up(self, messages: Sequence[ModelMessage]) -> None:
        await asyncio.to_thread(_follow, self._conversation, messages, self._name, self._replies)


def ledger_validator(
    ledger: Ledgers = None, *, sender: str | None = None, **options: Unpack[GuardOptions]
) -> Callable[[RunContext[Any], Any], Any]:
    """A validator for `agent.output_validator`, which checks the final output alone and refuses with `ModelRetry`.

    It takes the options of `Guard`. Unless `retries` is given, the agent's own setting applies.
    """
    if options.get("actions") or options.get("instructions"):
        raise ValueError("An output validator cannot reach tool calls or the prompt. Use LedgerCapability.")
    guard = _guard(ledger, options)

    async def validate(ctx: RunContext[Any], output: Any) -> Any:
        if ctx.partial_output:  # Half a message has unclosed labels, and the whole is validated afterwards.
            return output
        conversation, name = await asyncio.to_thread(_open, guard, ctx), sender or _name(ctx)
        others_words = defaultdict[str, list[str]](lambda: conversation.said(not_by=name))
        await asyncio.to_thread(_follow, conversation, ctx.messages, name, others_words)
        decision = await conversation.areview(output, name, ctx.retry if "retries" in options else None)
        if decision.feedback:
            raise ModelRetry(decision.feedback)
        return decision.deliver(output)

    return validate


def _guard(ledger: Ledgers, options: GuardOptions) -> Guard:
    model: Any = options.get("reader")

    async def ask(prompt: str) -> str:
        return (await model_request(model, [ModelRequest.user_text_prompt(prompt)])).text or ""

    options["reader"] = ask if isinstance(model, Model | str) else model
    return Guard(ledger, **options)


def _name(ctx: RunContext[Any]) -> str:
    return (ctx.agent and ctx.agent.name) or "agent"


def _open(guard: Guard, ctx: RunContext[Any]) -> Conversation:
    # Pydantic AI makes up a UUIDv7 for a run that is given no id. Agents that share a ledger must not be parted by it.
    try:
        is_unnamed = uuid.UUID(ctx.conversation_id).version == 7 and guard.ledger is not None
    except (TypeError, ValueError):
        is_unnamed = False
    return guard.conversation(None if is_unnamed else ctx.conversation_id, ctx, in_state=True)


def _carried(messages: Sequence[ModelMessage]) -> list[dict[str, Any]]:
    return [record for message in messages for record in (message.metadata or {}).get(_RECORDS, [])]


def _follow(
    conversation: Conversation, messages: Sequence[ModelMessage], agent: str, replies: defaultdict[str, list[str]]
) -> None:
    """Record what the history holds that the ledger does not. Its last reply may be a draft, and is not heard."""
    conversation.ledger.extend(_carried(messages))
    known, calls = conversation.known(), {}
    for message, after in zip(messages, [*messages[1:], None], strict=False):
        if isinstance(message, ModelRequest):
            conversation.hear(message.instructions or "", SYSTEM)
        elif after and not any(part.part_kind.startswith("retry") for part in after.parts):
            conversation.hear(message.text or "", agent)
        part: Any
        for part in message.parts:
            if isinstance(part, BaseToolCallPart):
                calls[part.tool_call_id] = (f"{message.timestamp}/{part.tool_call_id}", part.args)
            elif isinstance(part, BaseToolReturnPart):
                id, arguments = calls.get(part.tool_call_id, (part.tool_call_id, None))
                if id not in known:
                    result, said = part.model_response_str(wrap_if_error=False), replies[part.tool_call_id]
                    conversation.record(part.tool_name, arguments, result, part.outcome != "success", agent, id, said)
            elif part.part_kind in ("user-prompt", "system-prompt"):
                texts = [part.content] if isinstance(part.content, str) else part.content
                text = "\n\n".join(each for each in texts if isinstance(each, str))
                conversation.hear(text, SYSTEM if part.part_kind == "system-prompt" else "")


def _repaired(response: ModelResponse, decision: GuardDecision, outputs: set[str]) -> list[Any]:
    parts: list[Any] = []
    text = decision.deliver(response.text or "")
    for part in response.parts:
        if isinstance(part, ToolCallPart) and part.tool_name in outputs:
            parts.append(replace(part, args=decision.deliver(cast(Any, part.args))))
        elif not isinstance(part, TextPart):
            parts.append(part)
        elif text:  # A label may span several parts, so the first gets all the text.
            parts.append(replace(part, content=text))
            text = ""
    return parts
