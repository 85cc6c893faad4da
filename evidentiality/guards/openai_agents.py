"""A guard round the agents of an OpenAI Agents SDK run: their replies, tool calls and hand-offs."""

import asyncio
import functools
import weakref
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Unpack, cast

from evidentiality.guards.conversation import CALLER, Conversation, setting
from evidentiality.guards.decision import GuardDecision
from evidentiality.guards.guard import MOST_IN_MEMORY, Guard, GuardOptions, Ledgers, needs_extra

with needs_extra("openai-agents"):
    import agents
    from agents import Agent, Handoff, RunConfig, RunContextWrapper

    from evidentiality.guards.openai_calls import HOSTED, WITHDRAWN, CallRecorder

__all__ = ["LedgerGuard"]


@dataclass
class _Run:
    conversation: Conversation
    asks_again: bool = False
    """Whether a refused final output is sent back. In a stream that the guard does not hold, it trips a guardrail."""
    refused: list[GuardDecision] = field(default_factory=list)
    decisions: asyncio.Queue[GuardDecision] = field(default_factory=asyncio.Queue)

    def __post_init__(self) -> None:
        self.calls = CallRecorder(self.conversation)


_runs: weakref.WeakKeyDictionary[RunContextWrapper[Any], _Run] = weakref.WeakKeyDictionary()
_starting: ContextVar[list[_Run]] = ContextVar("evidentiality_run")
"""The run that the guard has begun, until the SDK's context for it is known."""


class _SendBack(Exception):
    """Fails the hand-off of a refused reply."""


class LedgerGuard:
    """Checks each reply, hand-off and action of every agent that a run reaches. It takes the options of `Guard`."""

    def __init__(self, ledger: Ledgers = None, **options: Unpack[GuardOptions]) -> None:
        model: Any = options.get("reader")

        async def ask(prompt: str) -> str:
            return str((await agents.Runner.run(Agent("Ledger reader", model=model), prompt)).final_output)

        options["reader"] = ask if isinstance(model, agents.Model | str) else model
        self._guard = Guard(ledger, **options)
        self._after_response: OrderedDict[str, list[dict[str, Any]]] = OrderedDict()

    async def run(self, agent: Agent[Any], input: Any, **options: Any) -> agents.RunResult:
        """`Runner.run` under guard. `input` may be a `RunState`."""
        if _is_unguarded_state(input):  # The SDK resumes with the state's own agents, whichever it is given.
            saved = input.to_json(context_serializer=lambda _: {})
            context = RunContextWrapper(input._context.context)
            input = await agents.RunState.from_json(self._first(agent, input), saved, context_override=context)
        run = await asyncio.to_thread(self._open, input, options)
        with setting(_starting, [run]):
            result = await agents.Runner.run(self._first(agent, input), input, **options)
        self._keep(run, result.last_response_id)
        return result

    def run_streamed(self, agent: Agent[Any], input: Any, **options: Any) -> agents.RunResultStreaming:
        """`Runner.run_streamed` under guard. A reply's events are held until it has passed, and a draft's dropped."""
        if _is_unguarded_state(input):
            raise agents.UserError("This state is unguarded. Load it with RunState.from_json(guard.protect(agent), …).")
        run = self._open(input, options)
        with setting(_starting, [run]):
            result = agents.Runner.run_streamed(self._first(agent, input), input, **options)
        events = result.stream_events

        async def checked_events() -> AsyncIterator[Any]:
            async for event in events() if self._guard.mode == "observe" else _held(events(), result, run):
                yield event
            self._keep(run, result.last_response_id)

        result.stream_events = checked_events  # type: ignore[method-assign]
        return result

    def protect(self, agent: Agent[Any]) -> Agent[Any]:
        """A guarded copy of `agent`, whose hand-offs lead to guarded copies. The original is not changed."""
        return self._copy(agent, {})

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """A copy of `config` that stops a run whose agent is unguarded, such as one resumed on the original agent."""
        config = config or RunConfig()

        def require_guard(data: Any) -> Any:
            if not isinstance(data.agent.hooks, _Hooks) and not CALLER.get():
                raise agents.UserError(f"{data.agent.name} is not guarded. Use guard.run, or guard.protect(agent).")
            return config.call_model_input_filter(data) if config.call_model_input_filter else data.model_data

        return replace(config, call_model_input_filter=require_guard)

    def _first(self, agent: Agent[Any], input: Any) -> Agent[Any]:
        """A state's approvals hold only for the very copies that it ran on."""
        return self.protect(getattr(input, "_starting_agent", None) or agent)

    def _copy(self, agent: Agent[Any], copies: dict[int, Agent[Any]]) -> Agent[Any]:
        if isinstance(agent.hooks, _Hooks) or id(agent) in copies:
            return copies.get(id(agent), agent)

        async def instructions(context: RunContextWrapper[Any], _: Agent[Any]) -> str:
            return self._guard.prompt(await agent.get_system_prompt(context))

        prompt = instructions if self._guard.added else agent.instructions
        made = copies[id(agent)] = agent.clone(instructions=prompt, hooks=_Hooks(agent.hooks, self._run_of))
        made.__class__ = _with_watched_tools(cast(Any, type(agent)))
        made.handoffs = [self._guarded(handoff, copies) for handoff in agent.handoffs]
        return made

    def _open(self, input: Any, options: dict[str, Any]) -> _Run:
        state = input if isinstance(input, agents.RunState) else None
        session, config = options.get("session"), options.get("run_config")
        name = (
            getattr(config, "group_id", None)
            or options.get("conversation_id")
            or (state and state._conversation_id)
            or (session is not None and getattr(session, "session_id", None))
        )
        context = state._context.context if state and state._context else options.get("context")
        run = _Run(self._guard.conversation(name or None, context), asks_again=True)
        previous = options.get("previous_response_id") or (state and state._previous_response_id)
        run.conversation.ledger.extend(self._after_response.get(previous or "", []))
        if state and state._current_agent:
            history = agents.ItemHelpers.input_to_new_input_list(state._original_input)
            items = [item.to_input_item() for item in state._generated_items if item.type != "tool_approval_item"]
            run.calls.meet(state._current_agent.tools)
            run.calls.follow([*history, *items], state._current_agent.name)
        return run

    def _keep(self, run: _Run, response_id: str | None) -> None:
        """A run that goes on from this response will bring no history."""
        if response_id and self._guard.ledger is None:
            self._after_response[response_id] = run.conversation.records_beyond([])
            if len(self._after_response) > MOST_IN_MEMORY:
                self._after_response.popitem(last=False)

    def _run_of(self, context: RunContextWrapper[Any]) -> _Run:
        if starting := _starting.get(None):
            _runs[context] = starting.pop()
        elif context not in _runs:
            _runs[context] = _Run(self._guard.conversation(None, context.context), asks_again=bool(CALLER.get()))
        return _runs[context]

    def _guarded(self, target: Agent[Any] | Handoff[Any, Any], copies: dict[int, Agent[Any]]) -> Handoff[Any, Any]:
        handoff = target if isinstance(target, Handoff) else agents.handoff(target)
        known: Any = handoff._agent_ref and handoff._agent_ref()
        following = known and self._copy(known, copies)

        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            if self._run_of(context).refused:
                raise _SendBack
            chosen = await handoff.on_invoke_handoff(context, arguments)
            return following if following and chosen is known else self.protect(chosen)

        def explain(context: RunContextWrapper[Any], error: Exception) -> Any:
            if isinstance(error, _SendBack):
                return "The hand-off was not made."
            if handoff.failure_error_function is None:
                raise error
            return handoff.failure_error_function(context, error)

        guarded = replace(handoff, on_invoke_handoff=invoke, failure_error_function=explain)
        guarded._agent_ref = weakref.ref(following) if following else None  # How a saved `RunState` finds its agent.
        return guarded


class _Hooks(agents.AgentHooks[Any]):
    """Checks one agent's replies, and passes every event on to the agent's own hooks."""

    def __init__(self, own: agents.AgentHooks[Any] | None, run_of: Callable[[RunContextWrapper[Any]], _Run]) -> None:
        self.run_of = run_of
        self._own = own or agents.AgentHooks()
        for event in dir(self._own):
            if event.startswith("on_") and event not in vars(_Hooks):
                setattr(self, event, getattr(self._own, event))

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]) -> None:
        run = self.run_of(context)
        shown = [{"role": "system", "content": system_prompt}, *input_items]
        await asyncio.to_thread(run.calls.follow, shown, agent.name)
        for draft in run.refused:  # Added to this request alone, so that no other agent reads them.
            input_items.append({"role": "user", "content": f"Your draft was:\n\n{draft.text}\n\n{draft.feedback}"})
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        run, items = self.run_of(context), response.output
        hosted = [item.model_dump() for item in items if getattr(item, "type", "") in HOSTED]
        await asyncio.to_thread(run.calls.follow, hosted, agent.name)
        contents = [item.content for item in items if item.type == "message"]
        messages = [[part for part in content if hasattr(part, "text")] for content in contents]
        calls = [item for item in items if item.type == "function_call"]
        handoffs = [call for call in calls if call.name in {handoff.tool_name for handoff in agent.handoffs}]
        texts = ["".join(part.text for part in parts) for parts in messages]
        trips = not calls and not run.asks_again
        said = [*texts, *(handoff.arguments for handoff in handoffs)]
        decision = await run.conversation.areview(said, agent.name, None if trips else len(run.refused))
        if decision.feedback and trips:  # A real guardrail would rule out history kept at the server.
            output = agents.GuardrailFunctionOutput(decision.verdict, tripwire_triggered=True)
            guardrail = agents.OutputGuardrail(lambda *_: output, "ledger")
            tripped = agents.OutputGuardrailResult(guardrail, decision.text, agent, output)
            raise agents.OutputGuardrailTripwireTriggered(tripped)
        if decision.feedback:
            run.refused.append(decision)
            response.end_turn = False
        elif decision.text or handoffs or not calls:
            run.refused.clear()
        # The items are changed in place, before they reach a session, a result or the next agent.
        if decision.outcome == "repaired" or decision.feedback:
            for parts, text in zip(messages, texts, strict=True):
                for number, part in enumerate(parts):
                    part.text = "" if number else WITHDRAWN if decision.feedback else decision.deliver(text)
            for handoff in handoffs:
                context._tool_invocations.pop(handoff.call_id, None)  # The SDK has noted the old arguments.
                handoff.arguments = "{}" if decision.feedback else decision.deliver(handoff.arguments)
        run.decisions.put_nowait(decision)
        await self._own.on_llm_end(context, agent, response)


@functools.cache
def _with_watched_tools(base: Any) -> type[Agent[Any]]:
    """A subclass, so that the agent's clones are guarded too. It reaches an MCP server's tools as they are listed."""

    async def get_all_tools(agent: Any, context: RunContextWrapper[Any]) -> list[agents.Tool]:
        calls = agent.hooks.run_of(context).calls
        return [calls.watched(tool, agent.name) for tool in await base.get_all_tools(agent, context)]

    return type(base.__name__, (base,), {"get_all_tools": get_all_tools})


async def _held(events: AsyncIterator[Any], result: Any, run: _Run) -> AsyncIterator[Any]:
    held: list[Any] = []
    withdrawn = False
    async for event in events:
        if event.type != "raw_response_event":
            if not (withdrawn and getattr(event, "name", "") == "message_output_created"):
                yield event
            continue
        if event.data.type == "response.created":  # An attempt before it may have been cut off.
            held = []
        held.append(event)
        if event.data.type in ("response.completed", "response.incomplete"):
            deciding = asyncio.ensure_future(run.decisions.get())
            await asyncio.wait([deciding, result.run_loop_task], return_when=asyncio.FIRST_COMPLETED)
            withdrawn = deciding.cancel() or bool(deciding.result().feedback)
            if not withdrawn and deciding.result().outcome == "repaired":
                deltas = [each for each in held if each.data.type == "response.output_text.delta"][:1]
                text = {"delta": event.data.response.output_text}
                held = [*(replace(each, data=each.data.model_copy(update=text)) for each in deltas), event]
            for each in () if withdrawn else held:
                yield each
            held = []


def _is_unguarded_state(input: Any) -> bool:
    return isinstance(input, agents.RunState) and not isinstance(getattr(input._current_agent, "hooks", None), _Hooks)
