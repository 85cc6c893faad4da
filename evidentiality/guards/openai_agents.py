"""A Ledger round the agents of an OpenAI Agents SDK run: their tool results, hand-offs and final output."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from evidentiality.guards.checkpoint import Checkpoint, RefusedError, from_json, needs_extra, text_of
from evidentiality.ledger import Ledger, LedgerVerdict

with needs_extra("openai-agents"):
    import agents
    from agents import Agent, Handoff, HandoffInputData, ItemHelpers, RunConfig, RunContextWrapper
    from agents.handoffs import HandoffInputFilter
    from agents.tool import ToolOriginType, get_function_tool_origin

__all__ = ["LedgerGuard"]

_DRAFT = "The ledger refused this draft of yours:\n\n"


@dataclass
class _Run:
    """What the guard knows of one run. Items are those of the model's responses, and are told apart by identity."""

    unchecked: list[agents.ModelResponse] = field(default_factory=list)
    refused: list[Any] = field(default_factory=list)
    refusals: int = 0
    last_input: list[Any] = field(default_factory=list)
    """What the model was last shown, after all filters."""


class _SendBack(Exception):
    """Fails a hand-off, with the feedback for the agent that attempted it."""


class LedgerGuard:
    """Registers tool results, and checks what each agent said before it hands off or finishes.

    Args:
        retries: how often a refused hand-off or output is sent back before `RefusedError` is raised.
        not_sources: tools whose results prove nothing. Those made by `Agent.as_tool` never count.
    """

    def __init__(self, ledger: Ledger, *, retries: int = 2, not_sources: Collection[str] = ()) -> None:
        self._checkpoint = Checkpoint(ledger, not_sources, retries)
        self._retries = retries
        self._runs: WeakKeyDictionary[RunContextWrapper[Any], _Run] = WeakKeyDictionary()
        self._copies: dict[int, Agent[Any]] = {}

    async def run(self, agent: Agent[Any], input: str | list[Any], **options: Any) -> agents.RunResult:
        """`Runner.run` under guard. A tripped guardrail ends a run, so a refused output is sent back in a new one."""
        options["run_config"] = self.run_config(options.get("run_config"))
        for refusals in count():
            try:
                result = await agents.Runner.run(self.protect(agent), input, **options)
                break
            except agents.OutputGuardrailTripwireTriggered as tripped:
                verdict, ended = tripped.guardrail_result.output.output_info, tripped.run_data
                if not isinstance(verdict, LedgerVerdict) or ended is None:
                    raise
                agent = ended.last_agent
                if refusals >= self._retries:
                    raise RefusedError(agent.name, verdict) from None
                draft = text_of(tripped.guardrail_result.agent_output)
                history = [] if options.get("session") is not None else self._runs[ended.context_wrapper].last_input
                input = [*history, {"role": "user", "content": f"{_DRAFT}{draft}\n\n{verdict.feedback}"}]
        return result

    def protect(self, agent: Agent[Any]) -> Agent[Any]:
        """A guarded copy of `agent`, whose hand-offs lead to guarded copies. The original is not changed."""
        if isinstance(agent.hooks, _Hooks):
            agent = agent.hooks.original
        if id(agent) not in self._copies:
            self._copies[id(agent)] = agent.clone(
                hooks=_Hooks(agent, self._checkpoint, self._runs),
                handoffs=[self._guarded(handoff, agent.name) for handoff in agent.handoffs],
                output_guardrails=[*agent.output_guardrails, agents.OutputGuardrail(self._check_output, "ledger")],
            )
        return self._copies[id(agent)]

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """A copy of `config` that keeps refused drafts from the next agent. `run` applies it by itself."""
        config = config or RunConfig()
        return replace(config, handoff_input_filter=self._without_refused(config.handoff_input_filter))

    async def _check_output(
        self, context: RunContextWrapper[Any], agent: Agent[Any], output: object
    ) -> agents.GuardrailFunctionOutput:
        verdict = await asyncio.to_thread(self._checkpoint.check, output, agent.name)
        return agents.GuardrailFunctionOutput(output_info=verdict, tripwire_triggered=not verdict.allowed)

    def _guarded(self, target: Agent[Any] | Handoff[Any, Any], sender: str) -> Handoff[Any, Any]:
        handoff = target if isinstance(target, Handoff) else agents.handoff(target)

        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            await self._check_hand_off(self._runs.setdefault(context, _Run()), sender, arguments)
            return self.protect(await handoff.on_invoke_handoff(context, arguments))

        def explain(context: RunContextWrapper[Any], error: Exception) -> Any:
            if isinstance(error, _SendBack):
                return str(error)
            if isinstance(error, RefusedError) or handoff.failure_error_function is None:
                raise error
            return handoff.failure_error_function(context, error)

        own_filter = handoff.input_filter and self._without_refused(handoff.input_filter)
        return replace(handoff, on_invoke_handoff=invoke, failure_error_function=explain, input_filter=own_filter)

    async def _check_hand_off(self, run: _Run, sender: str, arguments: str) -> None:
        """The next agent reads all that this one said since it took over, and the hand-off's arguments."""
        responses, run.unchecked = run.unchecked, []
        messages = [item for response in responses for item in response.output if item.type == "message"]
        said = [*map(ItemHelpers.extract_text, messages), from_json(arguments)]
        if feedback := await asyncio.to_thread(self._checkpoint.feedback, said, sender, run.refusals):
            run.refusals += 1
            run.refused += [*messages, *(responses[-1].output if responses else ())]
            raise _SendBack(f"{feedback} Then hand off again.")
        run.refusals = 0

    def _without_refused(self, then: HandoffInputFilter | None) -> HandoffInputFilter:
        def keep_accepted(data: HandoffInputData) -> Any:
            run = self._runs.get(data.run_context) if data.run_context else None
            history = data.input_history
            data = data.clone(
                input_history=history if isinstance(history, str) else tuple(i for i in history if not _is_draft(i)),
                pre_handoff_items=tuple(_except(data.pre_handoff_items, run.refused if run else [])),
            )
            return then(data) if then else data

        return keep_accepted


class _Hooks(agents.AgentHooks[Any]):
    """Watches one agent's responses and tool results, and passes every event on to the agent's own hooks."""

    def __init__(
        self, original: Agent[Any], checkpoint: Checkpoint, runs: WeakKeyDictionary[RunContextWrapper[Any], _Run]
    ) -> None:
        self.original = original
        self._checkpoint = checkpoint
        self._runs = runs
        self._own = original.hooks or agents.AgentHooks()
        for event in dir(self._own):
            if event.startswith("on_") and event not in vars(_Hooks):
                setattr(self, event, getattr(self._own, event))

    async def on_llm_start(
        self, context: RunContextWrapper[Any], agent: Agent[Any], system_prompt: str | None, input_items: list[Any]
    ) -> None:
        self._runs.setdefault(context, _Run()).last_input = list(input_items)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: agents.ModelResponse
    ) -> None:
        self._runs.setdefault(context, _Run()).unchecked.append(response)
        await self._own.on_llm_end(context, agent, response)

    async def on_tool_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], tool: agents.Tool, result: object
    ) -> None:
        origin = get_function_tool_origin(tool) if isinstance(tool, agents.FunctionTool) else None
        if origin is None or origin.type != ToolOriginType.AGENT_AS_TOOL:
            arguments = getattr(context, "tool_arguments", None)
            await asyncio.to_thread(self._checkpoint.register, tool.name, result, arguments)
        await self._own.on_tool_end(context, agent, tool, result)


def _except(items: Collection[agents.RunItem], dropped: list[Any]) -> list[agents.RunItem]:
    """The items without those in `dropped`, and without the answers to its tool calls."""
    identities = {id(raw) for raw in dropped}
    calls = {raw.call_id for raw in dropped if hasattr(raw, "call_id")}
    return [i for i in items if id(i.raw_item) not in identities and getattr(i, "call_id", None) not in calls]


def _is_draft(item: Any) -> bool:
    return item.get("role") == "user" and str(item.get("content")).startswith(_DRAFT)
