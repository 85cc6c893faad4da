"""A guard round CrewAI crews, through their task guardrails and tool hooks."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Unpack

from evidentiality.guards.conversation import Conversation
from evidentiality.guards.decision import RefusedError
from evidentiality.guards.guard import Guard, GuardOptions, Ledgers, needs_extra

with needs_extra("crewai"):
    from crewai import BaseLLM
    from crewai.hooks.dispatch import InterceptionPoint, get_scoped_hooks, scoped_hooks
    from crewai.tools.tool_failure import ToolFailure
    from crewai.utilities.string_utils import sanitize_tool_name

__all__ = ["guard_crews"]

_MODELS_WORDS = ("delegate_work_to_coworker", "ask_question_to_coworker", "search_memory")
_REMINDER = "You ONLY have access to the following tools"  # CrewAI adds it to some results.
# A hook is not told of an error that CrewAI has turned into a result.
_ERRORS = (
    "Error executing",
    "I encountered an error",
    "I tried reusing the same input",
    "Tool execution blocked",
    "Tool not found",
)


@contextmanager
def guard_crews(
    ledger: Ledgers = None, *, conversation: str | None = None, **options: Unpack[GuardOptions]
) -> Iterator[None]:
    """Check the task outputs and actions of every crew that is kicked off inside this block.

    It takes the options of `Guard`. Crews share their evidence only if given a ledger or a `conversation` name.
    """
    if isinstance(model := options.get("reader"), BaseLLM):
        options["reader"] = lambda prompt: str(model.call(prompt))
    guard = Guard(ledger, **options)
    guard.actions = tuple(name if "*" in name else sanitize_tool_name(name) for name in guard.actions)
    guard.not_sources = (*guard.not_sources, *map(sanitize_tool_name, guard.not_sources), *_MODELS_WORDS)
    with ExitStack() as restore:
        crews = _Crews(guard, conversation, restore)
        ours = {
            InterceptionPoint.EXECUTION_START: [crews.start_crew],
            InterceptionPoint.PRE_STEP: [crews.start_task],
            InterceptionPoint.PRE_MODEL_CALL: [crews.instruct] if guard.added else [],
            InterceptionPoint.PRE_TOOL_CALL: [crews.before_tool],
            InterceptionPoint.POST_TOOL_CALL: [crews.after_tool],
        }
        with scoped_hooks({point: get_scoped_hooks(point) + ours.get(point, []) for point in InterceptionPoint}):
            yield


class _Crews:
    def __init__(self, guard: Guard, name: str | None, restore: ExitStack) -> None:
        self._guard, self._name, self._restore = guard, name, restore
        self._conversations: dict[object, Conversation] = {}
        self._objections: dict[str, str] = {}

    def start_crew(self, start: Any) -> None:
        if start.crew:
            self._conversations.pop(start.crew.id, None)

    def start_task(self, step: Any) -> None:
        if step.kind != "task":
            return
        task, agent, refusals = step.task, step.agent, 0

        def check(output):  # type: ignore[no-untyped-def]  # CrewAI accepts few annotations.
            nonlocal refusals
            conversation = self._open(agent)
            decision = conversation.review(output.raw, output.agent, refusals)
            if not decision.feedback:
                return True, decision.deliver(output.raw) if decision.outcome == "repaired" else output
            if refusals >= task.guardrail_max_retries:
                raise RefusedError(decision.sender, decision.verdict)
            refusals += 1
            # The feedback takes the place of what the earlier tasks handed on.
            return False, "\n\nYour context was:\n".join(filter(None, [decision.feedback, step.payload]))

        # It goes last, since another guardrail's retry would go unchecked.
        own = [each for each in [*task._guardrails, task._guardrail] if each and not hasattr(each, "is_ledger")]
        self._restore.callback(_set_guardrails, task, task._guardrails, task._guardrail)
        check.is_ledger = True  # type: ignore[attr-defined]
        _set_guardrails(task, [*own, check], None)
        for text in (agent.goal, agent.backstory, task.description, task.expected_output):
            self._open(agent).hear(text)
        self._open(agent).hear(step.payload or "", "an earlier task")

    def instruct(self, request: Any) -> None:
        if request.task and isinstance(prompt := request.messages[0]["content"], str):
            request.messages[0]["content"] = self._guard.prompt(prompt)

    def before_tool(self, call: Any) -> bool | None:
        try:
            objection = self._open(call.agent).objection(call.tool_name, call.tool_input, _role(call))
        except Exception:  # CrewAI would make the call if this were raised.
            return False if self._guard.is_action(call.tool_name) else None
        if objection:
            self._objections[_key(call)] = objection
        return False if objection else None

    def after_tool(self, call: Any) -> str | None:
        objection = self._objections.pop(_key(call), None)
        result = objection or str(call.tool_result).partition(_REMINDER)[0].rstrip()
        failed = isinstance(call.raw_tool_result, ToolFailure) or result.lstrip().startswith(_ERRORS)
        conversation, role = self._open(call.agent), _role(call)
        conversation.record(call.tool_name, call.tool_input, result, failed, role, "", conversation.said(not_by=role))
        return objection

    def _open(self, agent: Any) -> Conversation:
        crew = getattr(agent, "crew", None)
        key = None if self._name else getattr(crew, "id", None)
        if key not in self._conversations:
            self._conversations.setdefault(key, self._guard.conversation(self._name, crew))
        return self._conversations[key]


def _set_guardrails(task: Any, several: list[Any], single: Any) -> None:
    task._guardrails, task._guardrail = several, single


def _role(call: Any) -> str:
    return getattr(call.agent, "role", None) or "agent"


def _key(call: Any) -> str:
    return json.dumps([_role(call), call.tool_name, call.tool_input], default=str)
