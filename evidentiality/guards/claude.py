"""A guard as hooks for the Claude Agent SDK and for Claude Code, which send the same events."""

import copy
import json
from pathlib import Path
from typing import Any, Unpack

from evidentiality.guards.conversation import Conversation, digest
from evidentiality.guards.decision import GuardDecision, RefusedError, log
from evidentiality.guards.guard import Guard, GuardOptions, Ledgers, needs_extra
from evidentiality.ledger.results import read_result

__all__ = ["ledger_hooks"]

EVENTS = (
    "UserPromptSubmit",
    "SubagentStart",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SubagentStop",
)
_SUBAGENT_TOOLS = ("Agent", "Task")


def ledger_hooks(ledger: Ledgers = None, **options: Unpack[GuardOptions]) -> dict[Any, list[Any]]:
    """The value for `ClaudeAgentOptions(hooks=...)`. It takes the options of `Guard`."""
    import asyncio  # late: the hook command cannot spare its time

    with needs_extra("claude-agent-sdk"):
        from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, ResultMessage, query
    model: Any = options.get("reader")

    async def ask(prompt: str) -> str:
        bare = ClaudeAgentOptions(model=model, tools=[], setting_sources=[], strict_mcp_config=True, max_turns=1)
        messages = [message async for message in query(prompt=prompt, options=bare)]
        return "".join(message.result or "" for message in messages if isinstance(message, ResultMessage))

    options["reader"] = ask if isinstance(model, str) else model
    guard = Guard(ledger, **options)

    async def hook(event: Any, *_: object) -> Any:
        try:
            conversation = await asyncio.to_thread(_open, guard, event)
            if not (check := _check_of(conversation, event)):
                return await asyncio.to_thread(_record, conversation, event)
            try:
                decision = await conversation.areview(**check)
            except RefusedError as refused:
                decision = _let_through(refused)
            return await asyncio.to_thread(_enforce, conversation, event, check, decision)
        except Exception as error:
            return _carry_on(guard, error)

    return {event: [HookMatcher(hooks=[hook], timeout=300)] for event in EVENTS}


def answer(guard: Guard, event: Any) -> dict[str, Any]:
    """Answer one event. All that is remembered is in the session's folder, so each may have a process of its own."""
    try:
        conversation = _open(guard, event)
        if not (check := _check_of(conversation, event)):
            return _record(conversation, event)
        try:
            decision = conversation.review(**check)
        except RefusedError as refused:
            decision = _let_through(refused)
        return _enforce(conversation, event, check, decision)
    except Exception as error:
        return _carry_on(guard, error)


def warning(decision: GuardDecision) -> str:
    what = f"call to {decision.tool}" if decision.tool else "message"
    return "\n- ".join(
        [f"The evidence does not bear out this {what} from {decision.sender}:", *decision.verdict.reasons]
    )


def _carry_on(guard: Guard, error: Exception) -> dict[str, Any]:
    """A broken hook must not hold the agent up."""
    log.error("The hook failed with %s", type(error).__name__, exc_info=guard.log_text)
    return {"systemMessage": f"evidentiality could not check this step: {type(error).__name__}: {error}"}


def _let_through(refused: RefusedError) -> GuardDecision:
    """A hook cannot raise, so a message with no retry left goes on as in `repair`."""
    return GuardDecision("repaired", refused.verdict, refused.sender, "")


def _open(guard: Guard, event: dict[str, Any]) -> Conversation:
    kind, tool, guard = event["hook_event_name"], event.get("tool_name", ""), copy.copy(guard)
    session = Path(event.get("transcript_path") or Path.home() / ".claude").with_suffix("")
    guard.store = guard.store or session / "evidentiality"
    reads = not tool or (guard.is_action(tool) if kind == "PreToolUse" else tool in _SUBAGENT_TOOLS)
    return guard.conversation(event["session_id"], event, load=reads)


def _check_of(conversation: Conversation, event: dict[str, Any]) -> dict[str, Any] | None:
    """What to pass to `review`, if the event calls for a check."""
    kind = event["hook_event_name"]
    if kind == "PreToolUse" and conversation.guard.is_action(event["tool_name"]):
        return {"output": event["tool_input"], "sender": _sender(event), "tool": event["tool_name"]}
    if kind not in ("Stop", "SubagentStop"):
        return None
    # The count goes on while any hook keeps the agent going, so that two hooks cannot pass it back and forth.
    last = _read(_note(conversation, event.get("agent_id")))
    refusals = last.get("refusals", 0) if event.get("stop_hook_active") or last.get("sent_back") else 0
    text = event["last_assistant_message"] if "last_assistant_message" in event else _last_reply(event)
    return {"output": text, "sender": _sender(event), "refusals": refusals}


def _enforce(conversation: Conversation, event: Any, check: dict[str, Any], decision: GuardDecision) -> dict[str, Any]:
    feedback, repaired = decision.feedback, decision.outcome == "repaired" and decision.delivered
    if "tool" in check:
        if not feedback:
            return {}
        conversation.record(decision.tool, check["output"], feedback, True, decision.sender)
        return _specific(event, permissionDecision="deny", permissionDecisionReason=feedback)
    note = _note(conversation, event.get("agent_id"))
    note.parent.mkdir(parents=True, exist_ok=True)
    note.touch(0o600)
    facts = {"refusals": check["refusals"] + bool(feedback), "sent_back": bool(feedback), "repaired": repaired}
    note.write_text(json.dumps(facts), encoding="utf-8")
    if feedback:
        return {"decision": "block", "reason": feedback}
    return {"systemMessage": f"{warning(decision)}\nAs the evidence has it:\n{repaired}"} if repaired else {}


def _record(conversation: Conversation, event: dict[str, Any]) -> dict[str, Any]:
    kind, added = event["hook_event_name"], conversation.guard.added
    if kind in ("UserPromptSubmit", "SubagentStart"):
        conversation.hear(event.get("prompt", ""))
        return _specific(event, additionalContext=added) if added else {}
    if kind not in ("PostToolUse", "PostToolUseFailure"):
        return {}
    tool, arguments, failed = event["tool_name"], event.get("tool_input", {}), "error" in event
    result = event.get("error", event.get("tool_response"))
    fields = result if isinstance(result, dict) else {}
    if tool in _SUBAGENT_TOOLS and not failed:
        repaired = "agentId" in fields and _read(_note(conversation, fields["agentId"])).get("repaired")
        said = repaired or read_result(fields.get("content") if fields else result)[0]
        conversation.hear(said, fields.get("agentType") or "subagent")
        content = [{"type": "text", "text": repaired}]
        return _specific(event, updatedToolOutput={**fields, "content": content}) if repaired else {}
    if tool == "Bash":  # Its description is the agent's own, and would make a second run look like another call.
        arguments = {"command": arguments.get("command")}
    if "stdout" in fields and not fields.get("backgroundTaskId"):
        result, failed = f"{fields['stdout']}\n{fields.get('stderr', '')}", bool(fields.get("interrupted"))
    elif tool == "Read" and "content" in fields.get("file", {}):
        result = fields["file"]["content"]
    conversation.record(tool, arguments, result, failed, _sender(event), event.get("tool_use_id", ""))
    return {}


def _specific(event: dict[str, Any], **output: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **output}}


def _sender(event: dict[str, Any]) -> str:
    return event.get("agent_type") or "Claude"


def _note(conversation: Conversation, agent: str | None) -> Path:
    """The file that says how an agent's last stop went."""
    return Path(conversation.guard.store or "", digest(f"{conversation.name} {agent}") + ".json")


def _read(note: Path) -> Any:
    return json.loads(note.read_bytes() or b"{}") if note.exists() else {}


def _last_reply(event: dict[str, Any]) -> str:
    """The event leaves the text out when there is none, and older versions of Claude Code always do."""
    path = Path(event.get("agent_transcript_path") or event["transcript_path"])
    entries = (json.loads(line) for line in reversed(path.read_bytes().splitlines()) if line.strip())
    last: Any = next((entry for entry in entries if entry.get("type") in ("assistant", "user")), {})
    blocks = last["message"]["content"] if last.get("type") == "assistant" else []
    return blocks if isinstance(blocks, str) else "\n\n".join(block["text"] for block in blocks if "text" in block)
