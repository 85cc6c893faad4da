import pytest
from support.calling import ask, outcomes, request
from support.loopback import MODEL, Says, error

from test_kit.errors import InputError, Stopped
from test_kit.models import open_model
from test_kit.models.grammar import gbnf_grammar
from test_kit.models.protocol import ModelSpec


def choice(finish_reason="stop", **message):
    return Says(None, fields={"choices": [{"message": message, "finish_reason": finish_reason}]})


def test_a_call_carries_its_prompts_and_records_who_answered(server, provider):
    server.script(Says("Stock is 40 tonnes 🙂", fields={"model": "snapshot-2"}))
    reply = ask(server.spec(provider), system="Be brief.", prompt="How much? 🥫", max_tokens=50_000)
    assert (reply.text, reply.model, reply.stop) == ("Stock is 40 tonnes 🙂", "snapshot-2", "complete")
    assert not reply.warnings
    [call] = server.calls
    assert (call.system, call.prompt, call.body["max_tokens"]) == ("Be brief.", "How much? 🥫", 50_000)
    assert "temperature" not in call.body


def test_an_empty_system_prompt_is_left_out(server, provider):
    ask(server.spec(provider), system="")
    assert "system" not in server.calls[0].body
    assert [message["role"] for message in server.calls[0].body["messages"]] == ["user"]


@pytest.mark.parametrize(("given", "recorded"), [("/home/ann/models/smol.gguf", "smol.gguf"), (None, MODEL)])
def test_the_model_is_recorded_without_the_servers_path(server, given, recorded):
    server.script(Says("Yes.", fields={"model": given}))
    assert ask(server.spec()).model == recorded


@pytest.mark.parametrize(
    ("provider", "answer", "text", "stop"),
    [
        ("openai", Says("Half a", "length"), "Half a", "truncated"),
        ("openai", Says(None, "length"), "", "truncated"),
        ("openai", Says(None), "", "empty"),
        ("openai", Says(" \n"), "", "empty"),
        ("openai", Says(None, "content_filter"), "", "refused"),
        ("openai", choice(content=None, refusal="I cannot."), "I cannot.", "refused"),
        ("openai", Says("Calling", "tool_calls"), "Calling", "unfinished"),
        ("openai", Says("Half", "abort"), "Half", "unfinished"),
        ("openai", choice(None, content="Yes."), "Yes.", "complete"),
        ("anthropic", Says("Half a", "max_tokens"), "Half a", "truncated"),
        ("anthropic", Says("Half a", "model_context_window_exceeded"), "Half a", "truncated"),
        ("anthropic", Says(None), "", "empty"),
        ("anthropic", Says(None, "refusal"), "", "refused"),
        ("anthropic", Says("Wait", "pause_turn"), "Wait", "unfinished"),
        ("anthropic", Says("Yes.", "stop_sequence"), "Yes.", "complete"),
    ],
)
def test_the_ways_a_reply_can_end_are_told_apart(server, provider, answer, text, stop):
    server.script(answer)
    reply = ask(server.spec(provider))
    assert (reply.text, reply.stop) == (text, stop)


ANTHROPIC_BLOCKS = [
    {"type": "thinking", "thinking": "Hmm.", "signature": "s"},
    {"type": "text", "text": "Ye"},
    {"type": "redacted_thinking", "data": "Hmm"},
    {"type": "text", "text": "s."},
]


@pytest.mark.parametrize(
    ("provider", "answer", "text"),
    [
        ("openai", Says("<think>Hmm.</think>\nYes."), "Yes."),
        ("openai", Says("Hmm.</think>Yes."), "Yes."),
        ("openai", Says("<think>Hmm, and", "length"), ""),
        ("openai", Says("Hmm, so\n</think>\n\nyes."), "yes."),
        ("openai", Says("<think> hmm, so </think> yes"), "yes"),
        ("openai", Says("<think>They ask of </think> tags.\n</think>\nDrop `</think>`."), "Drop `</think>`."),
        ("openai", Says("Hmm.\n</think>\nThe log has a </think> in it."), "The log has a </think> in it."),
        ("openai", choice(content="Yes.", reasoning="Hmm.", reasoning_content="Hmm."), "Yes."),
        ("openai", choice(content=None, reasoning_content="Hmm."), ""),
        ("openai", choice(content=[{"type": "thinking", "text": "Hmm."}, {"type": "text", "text": "Yes."}]), "Yes."),
        ("anthropic", Says(None, fields={"content": ANTHROPIC_BLOCKS}), "Yes."),
        ("anthropic", Says("<thinking>Hmm.</thinking>Yes."), "Yes."),
    ],
)
def test_thinking_is_never_handed_on(server, provider, answer, text):
    server.script(answer)
    assert ask(server.spec(provider)).text == text


@pytest.mark.parametrize(
    "text",
    [
        "Stock is 41 tonnes. The log shows a stray </think> tag.",
        "Stock is 41 tonnes. The log ends with </think>",
        "Stock is 41 tonnes. </think> is in the log.",
        'Stock is 41 tonnes. Strip `</think>` and "<think>" first.',
        "Reasoning goes in <think>these tags</think> and is dropped.",
        "The model never closes <think>, so we wait.",
        "It wrote:\n```\nHmm.\n</think>\nYes.\n```",
        "(m)It failed.(/m: log, `</think>`)",
    ],
)
def test_a_reply_that_mentions_a_thinking_tag_loses_nothing(server, provider, text):
    server.script(Says(text), Says("Half a", "length" if provider == "openai" else "max_tokens"))
    replies = outcomes(server.spec(provider), [request(0), request(1)], in_turn=True)
    assert [reply.text for reply in replies] == [text, "Half a"]


def test_untagged_thinking_is_dropped_once_the_model_is_known_to_open_in_thought(server):
    def reply(call):
        return Says("Hmm, and", "length") if call.prompt == "second" else "Hmm.</think>Yes."

    server.reply = reply
    first, second = outcomes(server.spec(), [request(0), request(1, prompt="second")], in_turn=True)
    assert (first.text, second.text, second.stop) == ("Yes.", "", "truncated")


@pytest.mark.parametrize(
    ("provider", "usage", "counts"),
    [
        (
            "openai",
            {"prompt_tokens": 900, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 800}},
            (900, 7, 800),
        ),
        (
            "anthropic",
            {"input_tokens": 40, "cache_creation_input_tokens": 60, "cache_read_input_tokens": 800, "output_tokens": 7},
            (900, 7, 800),
        ),
        ("anthropic", {"input_tokens": 40, "cache_read_input_tokens": None, "output_tokens": 7}, (40, 7, None)),
        ("openai", {"prompt_tokens": 900, "completion_tokens": 7, "total_tokens": 1500}, (900, 600, None)),
        ("openai", {"prompt_tokens": 900, "total_tokens": 1500}, (900, 600, None)),
        ("openai", None, (None, None, None)),
        ("anthropic", None, (None, None, None)),
    ],
)
def test_input_counts_what_was_cached_and_output_counts_thinking(server, provider, usage, counts):
    server.script(Says("Yes.", fields={"usage": usage}))
    reply = ask(server.spec(provider))
    assert (reply.input_tokens, reply.output_tokens, reply.cached_tokens) == counts


def test_the_system_prompt_is_marked_for_anthropics_cache(server):
    ask(server.spec("anthropic"))
    assert server.calls[0].body["system"][-1]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(("counted", "warned"), [(1300, False), (325, True), (0, False)])
def test_a_server_that_read_part_of_the_prompt_is_noticed(server, provider, counted, warned):
    server.script(Says("Yes.", fields={"usage": {"prompt_tokens": counted, "input_tokens": counted}}))
    reply = ask(server.spec(provider), prompt="word " * 1000)
    assert any("whole prompt" in warning for warning in reply.warnings) == warned


def test_repeats_of_one_prompt_are_different_requests_to_a_cache(server, provider):
    replies = outcomes(server.spec(provider), [request(number, prompt="The same") for number in range(5)])
    assert len({reply.text for reply in replies}) == 5


def rejecting(option, message):
    return lambda call: error(400, message) if f"'{option}'" in str(call.body) else "Yes."


@pytest.mark.parametrize(
    ("provider", "option", "message"),
    [
        ("openai", "temperature", "Unsupported value: 'temperature' does not support 0.2 with this model."),
        ("openai", "seed", 'Unknown name "seed": Cannot find field.'),
        ("openai", "max_tokens", "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."),
        ("anthropic", "temperature", "temperature: Extra inputs are not permitted"),
        ("anthropic", "cache_control", "system.0.cache_control: Extra inputs are not permitted"),
    ],
)
def test_a_rejected_option_is_dropped_once_for_all_calls(server, provider, option, message):
    server.reply = rejecting(option, message)
    replies = outcomes(server.spec(provider), [request(number, temperature=0.2) for number in range(3)], in_turn=True)
    assert len(server.calls) == 4
    assert [(reply.text, bool(reply.warnings)) for reply in replies] == [("Yes.", option == "temperature")] * 3
    assert 100 in (server.calls[-1].body.get("max_tokens"), server.calls[-1].body.get("max_completion_tokens"))


def test_an_option_is_kept_when_dropping_it_did_not_help(server):
    server.script(*[error(400, "Too long: {'temperature': 0.2}")] * 2)
    outcomes(server.spec(), [request(number, temperature=0.2) for number in range(2)], in_turn=True)
    assert server.calls[-1].body["temperature"] == 0.2


@pytest.mark.parametrize("kind", ["vllm", "llama.cpp"])
def test_the_grammar_goes_in_each_servers_own_option(server, kind):
    server.reply = lambda call: "(g)It may rain.(/g)"
    spec = server.spec(grammar_server=kind, constrained=True)
    forced, _ = outcomes(spec, [request(0, constrained=True), request(1)], in_turn=True)
    assert (forced.text, forced.warnings) == ("(g)It may rain.(/g)", ())
    with_grammar, free = (call.body for call in server.calls)
    assert (with_grammar["structured_outputs"] if kind == "vllm" else with_grammar)["grammar"] == gbnf_grammar()
    assert not {"grammar", "structured_outputs"} & set(free)


@pytest.mark.parametrize(
    ("answer", "text", "ignored"),
    [
        (Says("(g)It may rain.(/g) (m)Stock is", "length"), "(g)It may rain.(/g)", False),
        (Says("(m)Stock is", "length"), "", False),
        (Says("(", "length"), "", False),
        (Says("It may rain."), "It may rain.", True),
        (Says("It may", "length"), "It may", True),
        (Says("(Aside) It may", "length"), "(Aside) It may", True),
        (Says("(m)It rains."), "(m)It rains.", True),
        (Says("(g)It may rain.(/g) The river is high."), "(g)It may rain.(/g) The river is high.", True),
    ],
)
def test_a_forced_reply_keeps_whole_spans_and_an_ignored_grammar_is_noticed(server, answer, text, ignored):
    server.script(answer)
    reply = ask(server.spec(grammar_server="vllm", constrained=True), constrained=True)
    assert (reply.text, any("ignored" in warning for warning in reply.warnings)) == (text, ignored)


def test_a_refused_grammar_stops_the_study(server):
    server.script(error(400, "Failed to parse grammar"))
    with pytest.raises(Stopped, match="--grammar-server"):
        ask(server.spec(grammar_server="llama.cpp", constrained=True), constrained=True)


@pytest.mark.parametrize("name", ["openai", "anthropic", "command", "dry"])
def test_a_provider_that_cannot_force_labels_says_so_when_opened(server, name):
    with pytest.raises(InputError, match="--grammar-server"):
        open_model(ModelSpec(provider=name, model="cat", base_url=server.url(), constrained=True))
