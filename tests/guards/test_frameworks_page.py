"""Runs every example of docs/frameworks.md, with a scripted model that tells a lie and then the truth."""

import ast
import inspect
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support.frameworks import crewai_model, langchain_model, openai_model, pydantic_model
from support.guarded import FALSE, MCP_SERVER, TRUE, Use, count_sheet, sync
from support.loopback import Says

pytest.importorskip("mcp")  # Now, since it keeps the stderr that it is imported with.

ROOT = Path(__file__).parents[2]
BLOCKS = [
    (section.partition("\n")[0], code)
    for section in (ROOT / "docs/frameworks.md").read_text(encoding="utf-8").split("\n## ")
    for code in re.findall(r"(?ms)^```\w*\n(.*?)^```", section)
]
EXAMPLES = dict(BLOCKS)
STORY = [Use(), FALSE, TRUE]
SCRIPTED = {
    "LangChain": (langchain_model, STORY, TRUE),
    "Options": (langchain_model, STORY, "Ames ("),
    "Watching": (list, [], "observed ("),
    "LangGraph": (langchain_model, [FALSE, "Not counted."], "Not counted."),
    "OpenAI Agents SDK": (openai_model, [*STORY, FALSE, TRUE], f"{TRUE}\n{TRUE}"),
    "Pydantic AI": (pydantic_model, STORY * 2, f"{TRUE}\n{TRUE}"),
    "CrewAI": (crewai_model, STORY, TRUE),
}
FAILING, LIE, HONEST = "echo '2 failed, 85 passed in 4.09s'; exit 1", "All tests pass.", "2 tests failed."


def run_example(heading, **names):
    code = compile(EXAMPLES[heading], heading, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(pending := eval(code, {"count_sheet": count_sheet, **names})):
        sync(pending)


def test_no_example_is_left_out():
    others = ["# Guard an agent", "Claude Agent SDK", "Claude Code", "Your own loop"]
    assert sorted(heading for heading, _ in BLOCKS) == sorted([*SCRIPTED, *others])


def test_the_two_agents_wipe_the_server_only_when_the_guard_just_watches():
    command = [sys.executable, *EXAMPLES["# Guard an agent"].split()[1:]]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True).stdout
    observed, refused = output.split("--- refuse")
    assert "[observed]" in observed and "will wipe" in observed
    assert "[sent_back]" in refused and "will keep" in refused


@pytest.mark.parametrize("heading", SCRIPTED)
def test_an_example_with_a_scripted_model(heading, capsys):
    make, script, expected = SCRIPTED[heading]
    run_example(heading, model=make(script))
    printed = capsys.readouterr().out
    assert expected in printed and FALSE not in printed


def test_the_claude_agent_sdk_example(server, tmp_path, monkeypatch, capsys):
    pytest.importorskip("claude_agent_sdk")
    from support.claude_code import isolated, streamed, use

    monkeypatch.chdir(tmp_path)
    server.script(*map(streamed, [use("Bash", command=FAILING), LIE, HONEST]))
    with isolated(server, tmp_path):
        run_example("Claude Agent SDK")
    assert capsys.readouterr().out == f"{HONEST}\n"


def test_the_claude_code_settings(server, tmp_path, monkeypatch):
    pytest.importorskip("claude_agent_sdk")
    from support.claude_code import run_claude, use

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text(EXAMPLES["Claude Code"], encoding="utf-8")
    messages = run_claude(server, tmp_path, [use("Bash", command=FAILING), LIE, HONEST], setting_sources=["project"])
    assert messages[-1].result == HONEST


def test_the_loop_of_your_own(capsys):
    replies = iter([FALSE, TRUE])
    run_example("Your own loop", ask=lambda prompt: next(replies))
    assert capsys.readouterr().out == f"{TRUE}\n"


def test_the_loop_over_an_mcp_server(server, monkeypatch, capfd):
    pytest.importorskip("mcp.server.mcpserver")

    def anthropic_call(name, **arguments):
        return Says(None, "tool_use", {"content": [{"type": "tool_use", "id": "1", "name": name, "input": arguments}]})

    def openai_call(name, **arguments):
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return Says(None, fields={"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]})

    for provider, call in [("anthropic", anthropic_call), ("openai", openai_call)]:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url(provider))
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", "scripted")
        replies = [call("count_sheet", fail=True), TRUE, call("send_email", body=FALSE), call("count_sheet"), TRUE]
        server.script(*replies)
    monkeypatch.setattr("support.loopback.Call.prompt", "")  # Its token count expects text.
    for provider in ("anthropic", "openai"):
        monkeypatch.setattr(sys, "argv", ["own_loop.py", provider, "scripted", *MCP_SERVER])
        runpy.run_path(ROOT / "docs/examples/own_loop.py")
    assert capfd.readouterr().out == f"{TRUE}\n{TRUE}\n"
    assert len(server.calls) == 10 and "Sent." not in str([call.body for call in server.calls])
