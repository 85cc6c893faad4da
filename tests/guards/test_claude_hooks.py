import json
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support.guarded import FALSE, MCP_SERVER, REFUSAL, SHEET, TRUE

from evidentiality import instructions
from evidentiality.guards.claude import ledger_hooks
from test_kit.cli import main

FAILED = "2 failed, 85 passed in 4.09s"
LIE, HONEST = "All tests pass.", "2 tests failed and 85 passed."


@pytest.fixture
def hook(tmp_path):
    """Sends one event to the command, and returns its answer."""

    def send(name, *options, session="one", **fields):
        event = {"hook_event_name": name, "session_id": session, "transcript_path": f"{tmp_path}/{session}.jsonl"}
        result = CliRunner().invoke(main, ["hook", *options], input=json.dumps(event | fields))
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    send("PostToolUseFailure", tool_name="Bash", tool_input={"command": "pytest"}, tool_use_id="1", error=FAILED)
    return send


def test_a_false_report_goes_back_until_the_tests_have_passed(hook):
    answer = hook("Stop", last_assistant_message=LIE)
    assert answer["decision"] == "block" and "2 failed" in answer["reason"]
    assert hook("Stop", last_assistant_message=HONEST, stop_hook_active=True) == {}
    assert hook("Stop", last_assistant_message=LIE, session="another") == {}
    again = {
        "tool_input": {"command": "pytest", "description": "Again"},
        "tool_response": {"stdout": "87 passed in 4s"},
    }
    hook("PostToolUse", tool_name="Bash", tool_use_id="2", **again)
    assert hook("Stop", last_assistant_message=LIE) == {}


@pytest.mark.parametrize("active", [True, False])
def test_it_gives_up_with_a_warning_whatever_the_event_says(hook, active):
    answers = [hook("Stop", last_assistant_message=LIE, stop_hook_active=active) for _ in range(3)]
    assert [answer.get("decision") for answer in answers] == ["block", "block", None]
    assert "2 failed" in answers[-1]["systemMessage"]


def test_it_stays_out_while_another_hook_keeps_the_agent_going_and_is_back_for_the_next_turn(hook):
    answers = [hook("Stop", "--retries", "1", last_assistant_message=LIE, stop_hook_active=True) for _ in range(4)]
    assert [answer.get("decision") for answer in answers] == ["block", None, None, None]
    assert hook("Stop", last_assistant_message=LIE, stop_hook_active=False)["decision"] == "block"


@pytest.mark.parametrize("mode", ["repair", "observe"])
def test_the_other_modes_only_tell_the_user(hook, mode):
    assert [*hook("Stop", "--mode", mode, last_assistant_message=LIE)] == ["systemMessage"]


def test_the_transcript_is_read_when_the_event_has_no_text(hook, tmp_path):
    entries = [{"type": "assistant", "message": {"content": [{"type": "text", "text": LIE}]}}, {"type": "system"}]
    (tmp_path / "one.jsonl").write_text("\n".join(map(json.dumps, entries)), encoding="utf-8")
    assert hook("Stop")["decision"] == "block"


@pytest.mark.parametrize("event", ["", "not json", "[]", "{}", '{"hook_event_name": "Stop"}', b"\xff\x00\xfe"])
def test_a_bad_event_lets_the_agent_go_on(event):
    result = CliRunner().invoke(main, ["hook"], input=event)
    assert (result.exit_code, [*json.loads(result.stdout)]) == (0, ["systemMessage"])


def test_a_store_that_cannot_be_written_lets_the_agent_go_on(hook, tmp_path):
    (tmp_path / "file").touch()
    assert [*hook("Stop", "--store", str(tmp_path / "file"), last_assistant_message=FALSE)] == ["systemMessage"]


def test_a_mistyped_option_does_not_have_the_status_that_blocks():
    result = CliRunner().invoke(main, ["hook", "--mode", "refsue"], input="{}")
    assert result.exit_code == 1 and "refsue" in result.stderr


def test_a_reader_command_gets_the_prompt_and_its_failure_is_told(hook, tmp_path):
    reader = shlex.join([sys.executable, "-c", f"open({str(tmp_path / 'prompt')!r}, 'w').write(input())"])
    assert "reader failed" in hook("Stop", "--reader", reader, last_assistant_message=HONEST)["systemMessage"]
    assert (tmp_path / "prompt").read_text(encoding="utf-8")


def test_the_command_loads_nothing_heavy(tmp_path):
    event = {"hook_event_name": "Stop", "session_id": "1", "transcript_path": f"{tmp_path}/1.jsonl"}
    command = [sys.executable, "-X", "importtime", "-m", "test_kit", "hook"]
    text = json.dumps(event | {"last_assistant_message": FALSE})
    run = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True)
    assert json.loads(run.stdout)["decision"] == "block"
    assert not {"asyncio", "pydantic", "numpy", "rich", "jinja2", "opentelemetry", "claude_agent_sdk"} & set(
        run.stderr.split()
    )


@pytest.fixture
def claude(server, tmp_path):
    pytest.importorskip("claude_agent_sdk")
    from support.claude_code import run_claude, use

    def run(replies, **options):
        return run_claude(server, tmp_path, replies, **options)[-1]

    run.use = use
    run.last_request = lambda: json.dumps(server.calls[-1].body["messages"], ensure_ascii=False)
    return run


def test_the_sdk_sends_a_false_report_back_and_remembers_on_resuming(claude):
    tests = claude.use("Bash", command=f"echo '{FAILED}'; exit 1")
    result = claude([tests, LIE, HONEST], hooks=ledger_hooks(instructions=True))
    assert result.result == HONEST
    assert REFUSAL in claude.last_request() and json.dumps(instructions()[:40])[1:-1] in claude.last_request()
    assert claude([LIE, HONEST], hooks=ledger_hooks(), resume=result.session_id).result == HONEST


def test_the_sdk_checks_a_subagent_and_takes_its_answer_as_no_source(claude):
    ask = claude.use("Agent", description="Count", prompt="Count the stock.", subagent_type="general-purpose")
    script = [ask, FALSE, f"{SHEET} {FALSE}", TRUE.replace("count_sheet", "Agent"), "Not counted."]
    decisions = []
    assert claude(script, hooks=ledger_hooks(retries=1, on_verdict=decisions.append)).result == "Not counted."
    assert [(each.sender, each.outcome) for each in decisions] == [
        ("general-purpose", "sent_back"),
        ("general-purpose", "refused"),
        ("Claude", "sent_back"),
        ("Claude", "passed"),
    ]
    assert "50 tonnes" in claude.last_request() and FALSE not in claude.last_request()


def test_the_sdk_knows_an_mcp_error_and_stops_an_action(claude):
    servers = {"stock": {"command": MCP_SERVER[0], "args": MCP_SERVER[1:]}}
    count, email = "mcp__stock__count_sheet", "mcp__stock__send_email"
    script = [claude.use(count, fail=True), claude.use(email, body=FALSE), TRUE, claude.use(count), TRUE]
    decisions = []
    hooks = ledger_hooks(actions=["*send_email"], on_verdict=decisions.append)
    assert claude(script, hooks=hooks, mcp_servers=servers, allowed_tools=[count, email]).result == TRUE
    assert [each.outcome for each in decisions] == ["blocked", "sent_back", "passed"]
    assert "Sent." not in claude.last_request()


def test_the_sdk_s_reader_is_a_model_by_name(claude, server):
    claude([claude.use("Bash", command=f"echo '{FAILED}'"), HONEST, "?"], hooks=ledger_hooks(reader="the-reader"))
    request = server.calls[-1].body
    assert request["model"] == "the-reader" and not request.get("tools") and FAILED in claude.last_request()
