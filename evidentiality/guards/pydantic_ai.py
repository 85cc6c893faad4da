"""A Ledger as an output validator for a Pydantic AI agent."""

from collections.abc import Callable, Collection
from typing import Any

from evidentiality.guards.checkpoint import Checkpoint, needs_extra
from evidentiality.ledger import Ledger

with needs_extra("pydantic-ai"):
    from pydantic_ai import ModelRetry, RunContext
    from pydantic_ai.messages import BaseToolCallPart, BaseToolReturnPart

__all__ = ["ledger_validator"]


def ledger_validator(
    ledger: Ledger | Callable[[RunContext[Any]], Ledger],
    *,
    sender: str | None = None,
    not_sources: Collection[str] = (),
) -> Callable[[RunContext[Any], Any], Any]:
    """A validator for `agent.output_validator`. It registers the run's tool results and refuses with `ModelRetry`.

    Args:
        ledger: the ledger, or a function that finds it for each run, such as `lambda ctx: ctx.deps.ledger`.
        sender: the agent's name. The default is `agent.name`, or else "agent".
        not_sources: tools whose results prove nothing, such as one that asks another agent.
    """

    def validate(ctx: RunContext[Any], output: Any) -> Any:
        if ctx.partial_output:  # Half a message has unclosed labels, and the whole is validated afterwards.
            return output
        checkpoint = Checkpoint(ledger(ctx) if callable(ledger) else ledger, not_sources)
        parts = [part for message in ctx.messages for part in message.parts]
        arguments = {part.tool_call_id: part.args for part in parts if isinstance(part, BaseToolCallPart)}
        for part in parts:
            if isinstance(part, BaseToolReturnPart) and part.outcome == "success":
                checkpoint.register(part.tool_name, part.model_response_str(), arguments.get(part.tool_call_id))
        verdict = checkpoint.check(output, sender or (ctx.agent and ctx.agent.name) or "agent")
        if not verdict.allowed:
            raise ModelRetry(verdict.feedback)
        return output

    return validate
