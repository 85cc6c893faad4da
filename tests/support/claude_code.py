"""Runs the real Claude Code, as the Claude Agent SDK ships it, against a scripted model on 127.0.0.1."""

import asyncio
import json
import os
from itertools import count
from unittest import mock

from claude_agent_sdk import ClaudeAgentOptions, query
from support.loopback import Raw

_ids = count()


def use(tool, **arguments):
    return {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": tool, "input": arguments}


def streamed(block):
    """A reply of one text or tool call, as the Anthropic API streams it."""
    if isinstance(block, str):
        start, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": block}, "end_turn"
    else:
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        start, stop = {**block, "input": {}}, "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(_ids)}", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    events = {
        "message_start": {"message": {"type": "message", **message}},
        "content_block_start": {"index": 0, "content_block": start},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
        "message_stop": {},
    }
    body = "".join(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events.items())
    return Raw(body.encode(), headers={"content-type": "text/event-stream"})


def isolated(server, home):
    """An environment with none of the user's settings or keys, no telemetry, and no way out but the server."""
    switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"]
    switches += ["DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK"]
    variables = {
        **dict.fromkeys(switches, "1"),
        **dict.fromkeys(["ANTHROPIC_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY"], server.origin),
        **dict.fromkeys(["HOME", "TMPDIR"], str(home)),
        "NO_PROXY": "127.0.0.1",
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CONFIG_DIR": str(home / "config"),
        "PATH": os.environ["PATH"],
    }
    return mock.patch.dict(os.environ, variables, clear=True)


def run_claude(server, home, replies, prompt="Run the tests.", **options):
    """All the messages of one run."""
    server.script(*map(streamed, replies))
    options = {"allowed_tools": ["Bash", "Write", "Agent"], "setting_sources": [], "cwd": home, **options}

    async def collect():
        return [message async for message in query(prompt=prompt, options=ClaudeAgentOptions(**options))]

    with isolated(server, home):
        return asyncio.run(collect())
