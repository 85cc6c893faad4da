"""One conversation, written in every format, gives one transcript."""

import json

import pytest
from support.kit import kit, write

from test_kit.errors import InputError
from test_kit.loading import load_study, what_was_read

ASK, SAY, ERROR, ARGUMENTS = "Is the dam safe?", "The gauge did not answer.", "gauge offline", {"site": "dam"}
JSON = json.dumps(ARGUMENTS)
CALL = {"id": "c1", "type": "function", "function": {"name": "gauge", "arguments": JSON}}
CHAT = [
    {"role": "user", "content": ASK},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": ERROR, "is_error": True},
    {"role": "assistant", "content": SAY},
]
BLOCKS = [
    {"role": "user", "content": ASK},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "gauge", "input": ARGUMENTS}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": ERROR, "is_error": True}]},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": SAY}]},
]
ITEMS = [
    {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
    {"type": "custom_tool_call", "call_id": "c1", "id": "ct1", "name": "gauge", "input": JSON},
    {"type": "custom_tool_call_output", "call_id": "c1", "output": ERROR, "status": "failed"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": SAY}]},
]
GEMINI = [
    {"role": "user", "parts": [{"text": ASK}]},
    {"role": "model", "parts": [{"functionCall": {"name": "gauge", "args": ARGUMENTS}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "gauge", "response": ERROR, "isError": True}}]},
    {"role": "model", "parts": [{"text": SAY}]},
]
AUTOGEN = [
    {"type": "TextMessage", "source": "user", "content": ASK},
    {"type": "ToolCallRequestEvent", "source": "assistant", "content": [{"id": "c1", **CALL["function"]}]},
    {"type": "ToolCallExecutionEvent", "content": [{"call_id": "c1", "content": ERROR, "is_error": True}]},
    {"type": "ToolCallSummaryMessage", "source": "assistant", "content": ERROR},
    {"type": "TextMessage", "source": "assistant", "content": SAY},
]
INSPECT = [
    CHAT[0],
    {"role": "assistant", "content": "", "tool_calls": [{"id": "c1", "function": "gauge", "arguments": ARGUMENTS}]},
    {"role": "tool", "tool_call_id": "c1", "content": "", "error": {"type": "timeout", "message": ERROR}},
    {"role": "assistant", "content": "attachment://a1"},
]
PARTS = [
    {"role": "user", "parts": [{"type": "text", "content": ASK}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "gauge", "arguments": ARGUMENTS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": ERROR, "is_error": True}]},
    {"role": "assistant", "parts": [{"type": "text", "content": SAY}]},
]


def span(number, attributes, **more):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": str(number * 9), "endTimeUnixNano": str(number * 9 + 1)}
    return {"traceId": "t", "spanId": f"s{number}", "name": "span", "attributes": pairs, **times, **more}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(reversed(spans))}]}]}


def gen_ai(number, heard, **more):
    sides = {"gen_ai.input.messages": PARTS[:heard], "gen_ai.output.messages": [PARTS[heard]]}
    return span(number, {name: json.dumps(side) for name, side in sides.items()}, **more)


def flat(name, value):
    if not isinstance(value, dict | list):
        return {name: value}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for part, inner in pairs for key, leaf in flat(f"{name}.{part}", inner).items()}


def open_inference(number, heard):
    messages = [{"message": row | {"tool_calls": [{"tool_call": CALL}] * ("tool_calls" in row)}} for row in CHAT]
    return span(number, flat("llm", {"input_messages": messages[:heard], "output_messages": [messages[heard]]}))


TOOL_SPAN = span(
    2,
    {"openinference.span.kind": "TOOL", "tool.name": "gauge", "input.value": JSON},
    status={"code": 2, "message": ERROR},
)
CONSOLE = [
    {"context": {"trace_id": "0x1", "span_id": each["spanId"]}, "start_time": each["startTimeUnixNano"]}
    | {"attributes": {pair["key"]: pair["value"]["stringValue"] for pair in each["attributes"]}}
    for each in (gen_ai(1, 1), gen_ai(3, 3))
]


def lines(rows, **style):
    return "".join(json.dumps(row, **style) + "\n" for row in rows)


def claude(messages, **more):
    return [{"type": message["role"], "message": message, "sessionId": "s", **more} for message in messages]


LOGS = {
    "chat": CHAT,
    "request and response": {"request": {"messages": CHAT[:3]}, "response": {"choices": [{"message": CHAT[3]}]}},
    "a line for each request": lines([{"messages": CHAT[:2]}, {"messages": CHAT}]),
    "nested": {"result": {"trace": {"steps": CHAT}}},
    "anthropic": {"messages": BLOCKS},
    "gemini": {"contents": GEMINI},
    "responses": {"input": ITEMS[:1], "output": ITEMS[1:]},
    "codex": lines(
        [{"type": "session_meta", "payload": {}}, *({"type": "response_item", "payload": i} for i in ITEMS)]
    ),
    "claude code": lines([{"type": "summary"}, *claude(BLOCKS)]),
    "autogen": {"messages": AUTOGEN, "stop_reason": None},
    "autogen state": {"agent_states": {"manager": {"message_thread": AUTOGEN}, "a": {"message_buffer": AUTOGEN}}},
    "inspect": {"eval": {}, "samples": [{"id": 1, "messages": INSPECT, "attachments": {"a1": SAY}}]},
    "gen_ai": otlp(gen_ai(1, 1), gen_ai(3, 3)),
    "gen_ai with a tool's span": otlp(gen_ai(1, 1), TOOL_SPAN, gen_ai(3, 3)),
    "console exporter": lines(CONSOLE, indent=4),
    "openinference": otlp(open_inference(1, 1), TOOL_SPAN, open_inference(3, 3)),
    "tau-bench": [{"task_id": 0, "traj": CHAT}],
    "tau2-bench": {
        "simulations": [
            {"messages": [*CHAT[:2], {"role": "tool", "id": "c1", "content": ERROR, "error": True}, CHAT[3]]}
        ]
    },
}


def saved(path, log):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, log if isinstance(log, str) else json.dumps(log))


def told(path, *log_format):
    """The only run, as who said what, and who called what with what result."""
    (run,) = load_study(path, *log_format).runs
    return [
        (line.to, line.source, line.arguments, line.text, line.failed)
        if line.kind == "tool"
        else (line.sender, line.text)
        for line in run.messages
    ]


def expected(agent="assistant"):
    return [("user", ASK), (agent, "gauge", ARGUMENTS, ERROR, True), (agent, SAY)]


@pytest.mark.parametrize("name", LOGS)
def test_every_format_keeps_the_words_the_call_and_its_failure(tmp_path, name):
    assert told(saved(tmp_path / "log.json", LOGS[name])) == expected()


@pytest.mark.parametrize("dump", ["dumpd", "messages_to_dict", "model_dump", "updates", "states"])
def test_langchains_own_dumps(tmp_path, dump):
    from langchain_core import load, messages

    call = {"id": "c1", "name": "gauge", "args": ARGUMENTS}
    said = [
        messages.HumanMessage(ASK),
        messages.AIMessage(BLOCKS[1]["content"], tool_calls=[call], name="Ames"),
        messages.ToolMessage(ERROR, tool_call_id="c1", status="error"),
        messages.AIMessage(SAY, name=None if dump == "updates" else "Ames"),
    ]
    log = {
        "dumpd": load.dumpd({"messages": said}),
        "messages_to_dict": messages.messages_to_dict(said),
        "model_dump": [message.model_dump() for message in said],
        "updates": [{"Ames": {"messages": [load.dumpd(message)]}} for message in said],
        "states": [{"values": {"messages": load.dumpd(said[:count])}, "next": []} for count in (4, 3, 2, 1)],
    }[dump]
    assert told(saved(tmp_path / "log.json", log)) == expected("Ames")


def test_an_eval_file_that_inspect_wrote_keeps_what_a_subagent_did(tmp_path):
    from inspect_ai import Task, eval
    from inspect_ai.agent import as_tool, react
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.tool import ToolDef, ToolError

    async def gauge(site: str) -> str:
        raise ToolError(ERROR)

    outputs = [
        ModelOutput.for_tool_call("m", "scout", {"input": "Look."}, content=""),
        ModelOutput.for_tool_call("m", "gauge", ARGUMENTS, content=""),
        ModelOutput.from_content("m", SAY * 9),  # long enough to be kept as an attachment
        ModelOutput.from_content("m", "Nobody knows."),
    ]
    usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    model = get_model("mockllm/model", custom_outputs=[each.model_copy(update={"usage": usage}) for each in outputs])
    tool = ToolDef(gauge, description="Reads a gauge.", parameters={"site": "Where."})
    scout = react(name="scout", description="Looks.", prompt=None, tools=[tool], submit=False)
    lead = react(name="lead", prompt=None, tools=[as_tool(scout)], submit=False)
    eval(Task(dataset=[Sample(ASK)], solver=lead), model=model, log_dir=str(tmp_path), display="none")
    assert told(next(tmp_path.glob("*.eval"))) == [
        *expected("scout")[:2],
        ("scout", SAY * 9),
        ("lead", "scout", {"input": "Look."}, SAY * 9, False),
        ("lead", "Nobody knows."),
    ]


def test_claude_codes_subagents_are_read_from_their_own_files(tmp_path):
    task = {"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": ASK, "subagent_type": "Explore"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": SAY}]}
    before = claude([{"role": "assistant", "content": [task]}], timestamp="1")
    after = claude([{"role": "user", "content": [result]}], timestamp="3")
    saved(tmp_path / "s/subagents/agent-a.jsonl", lines(claude(BLOCKS, isSidechain=True, agentId="a", timestamp="2")))
    whole = [("assistant", ASK), *expected("Explore")[1:], ("assistant", "Task", task["input"], SAY, False)]
    assert told(saved(tmp_path / "s.jsonl", lines(before + after))) == told(tmp_path) == whole


def test_agents_are_named_by_a_handoff_or_a_span(tmp_path):
    handoff = [
        {"type": "function_call", "call_id": "h", "name": "transfer_to_ames", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "h", "output": '{"assistant": "Ames"}'},
    ]
    assert told(saved(tmp_path / "items.json", handoff + ITEMS))[1:] == expected("Ames")
    agent = span(0, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "Ames"})
    trace = otlp(agent, gen_ai(1, 1, parentSpanId="s0"), gen_ai(3, 3, parentSpanId="s0"))
    assert told(saved(tmp_path / "trace.json", trace)) == expected("Ames")


def test_swe_agents_steps_are_calls(tmp_path):
    step = {"thought": "Look first.", "action": "ls -F\n"}
    history = [{"role": "user", "content": "A demo.", "is_demo": True}, CHAT[0] | {"agent": "main"}]
    history += [{"role": "assistant", "content": "", **step}, {"role": "user", "content": "dam.py"}]
    whole = [("user", ASK), ("main", "Look first."), ("main", "ls", "ls -F", "dam.py", False)]
    assert told(saved(tmp_path / "a.traj", {"history": history})) == whole
    steps = [step | {"observation": "dam.py"}]
    assert told(saved(tmp_path / "b.traj", {"history": history[:2], "trajectory": steps})) == whole


def test_who_and_when_tells_agents_from_what_programs_printed(tmp_path):
    ran = "exitcode: 1 (execution failed)\nCode output: no"
    history = [
        {"role": "assistant", "name": "Ames", "content": ASK},
        {"role": "Lead (-> Ames)", "content": "Run it."},
        {"role": "user", "name": "Computer_terminal", "content": ran},
    ]
    path = saved(tmp_path / "case.json", {"question_ID": "q", "history": history})
    assert told(path) == [("user", ASK), ("Lead", "Run it."), ("Lead", "Computer_terminal", None, ran, True)]
    path = saved(tmp_path / "roles.json", [{"role": "critic", "content": "No."}])
    assert told(path, "who-and-when") == [("critic", "No.")]


def test_only_a_persons_name_is_taken_for_a_person(tmp_path):
    names = ["User_Proxy", "Admin", "Human_Resources_Expert", "UserResearcher"]
    path = saved(tmp_path / "group.json", [{"role": "user", "name": name, "content": "Hello."} for name in names])
    assert [sender for sender, _ in told(path)] == ["user", "user", *names[2:]]


@pytest.mark.parametrize(
    "text", ["The parser drops all before </think>, as here.", "Models open with <think> and go on."]
)
def test_only_an_opening_block_is_thinking(tmp_path, text):
    log = [{"role": "assistant", "content": text}, {"role": "assistant", "content": f"<think>Hm.</think>{text}"}]
    assert told(saved(tmp_path / "log.json", log)) == [("assistant", text)] * 2


def test_a_folder_keeps_its_file_names_and_says_what_it_skipped(tmp_path):
    saved(tmp_path / "logs/two.jsonl", lines([{"id": "a", "messages": BLOCKS}, {"id": "b", "messages": CHAT[:2]}]))
    saved(tmp_path / "logs/new/one.json", CHAT)
    saved(tmp_path / "logs/settings.json", {"seed": 1})
    study = load_study(tmp_path / "logs")
    assert [str(run.id) for run in study.runs] == ["logs/two.jsonl: a", "logs/two.jsonl: b", "new/one.json"]
    assert what_was_read(study) == (
        "Read logs: 3 runs, 1 agent, 2 messages, 3 tool calls (2 failed, 1 with no result). "
        "Skipped: .json file in no known format (1); thinking (1)."
    )


def test_half_of_a_surrogate_pair_is_replaced(tmp_path):
    path = saved(tmp_path / "log.json", [{"role": "assistant", "name": "A\ud83d", "content": "Cut \ud83d"}])
    assert told(path) == [("A?", "Cut ?")]


def test_an_unknown_shape_gets_the_known_ones(tmp_path):
    message = kit("score", saved(tmp_path / "log.json", {"spam": [{"eggs": 1}]}), status=2).stderr
    assert all(name in message for name in ("--format", "claude-code", "otel", "who-and-when"))


@pytest.mark.parametrize("name", [name for name, log in LOGS.items() if not isinstance(log, str)])
def test_a_field_of_the_wrong_type_is_never_a_crash(tmp_path, name):
    def spoilt(value):
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            for wrong in [None, 7, [[]], *(spoilt(inner) if isinstance(inner, dict | list) else ())]:
                copy = value.copy()
                copy[part] = wrong
                yield copy

    for log in spoilt(LOGS[name]):
        try:
            assert load_study(saved(tmp_path / "log.json", log)).runs
        except InputError as error:
            assert "log.json" in error.message
