import threading
import time
from email.utils import formatdate

import pytest
from support.calling import ask, outcomes, request, wait_until
from support.loopback import HANG_UP, Raw, Says, error

from test_kit.errors import CallFailed, InputError, Stopped
from test_kit.models.hosted import retry

PASSING = {
    "429": error(429, type="rate_limit_error"),
    "408": error(408),
    "409": error(409),
    "500": error(500),
    "529": error(529, type="overloaded_error"),
    "502 as a page": Raw(b"<html>Bad gateway</html>", 502),
    "429 inside a 200": Raw({"choices": None, "error": {"code": 429, "message": "Slow down."}}),
    "null choices": Raw({"choices": None}),
    "no choices": Raw({"choices": []}),
    "error as the finish": Raw({"choices": [{"message": {"content": "Ha"}, "finish_reason": "error"}]}),
    "discarded": Raw({"content": [{"type": "text", "text": "Ha"}], "stop_reason": "schema_enforcement_failed"}),
    "a page": Raw(b"<html>Sign in</html>"),
    "broken JSON": Raw(b'{"choices": [{'),
    "not UTF-8": Raw(b'"\xff\xfe\xfd"'),
    "a list": Raw([]),
    "hang-up": HANG_UP,
    "credit held for calls in flight": error(402, code=402, metadata={"limit_source": "openrouter_in_flight_budget"}),
    "402 that says when to come back": error(402, headers={"retry-after-ms": 1}),
}
FATAL = {
    "bad key": (error(401), "refused the key"),
    "forbidden": (error(403), "refused the key"),
    "bad key as a 400": (error(400, "API key not valid."), "refused the key"),
    "unknown model": (error(404), "--model"),
    "unknown model as a 400": (error(400, "x/y is not a valid model ID"), "--model"),
    "payment": (error(402), "spent"),
    "quota": (error(429, type="insufficient_quota"), "spent"),
    "credit": (error(429, code="credit_balance_exhausted"), "spent"),
    "project limit": (error(429, code="project_spend_limit_exceeded"), "spent"),
    "usage limit": (error(429, code="organization_usage_limit_exceeded"), "spent"),
    "tier limit": (error(429, details={"error_code": "enforced_spend_limit_reached"}), "spent"),
    "contract limit": (error(429, details={"error_code": "contract_spend_limit_reached"}), "spent"),
    "own limit": (error(400, "You have reached your specified API usage limits."), "spent"),
    "quota inside a 200": (Raw({"choices": None, "error": {"code": 402, "message": "No credit."}}), "spent"),
    "credit at OpenRouter": (error(402, metadata={"limit_source": "openrouter_credits"}), "spent"),
    "key's own limit": (error(403, "Key limit exceeded (total limit)."), "spent"),
    "blocked by a firewall": (Raw(b"Your request was blocked.", 403), "refused the key"),
    "bad key in a list": (Raw([{"error": {"code": 400, "message": "API key not valid."}}], 400), "refused the key"),
    "responses only": (error(404, "This model is only supported in v1/responses."), "needs the Responses API"),
    "responses only as a 400": (error(400, code="unsupported_api_for_model"), "needs the Responses API"),
    "not for chat": (error(404, "This is not a chat model.", param="model"), "needs the Responses API"),
}
FLAGGED = {"reasons": ["violence"], "flagged_input": "Que...", "provider_name": "OpenAI"}
FILTERED = {
    "OpenRouter's moderation": error(403, "Forbidden", code=403, metadata=FLAGGED),
    "OpenRouter's guardrail": error(403, "Request blocked: prompt injection patterns detected", code=403),
    "OpenRouter's own type": error(400, metadata={"error_type": "refusal"}),
    "behind OpenRouter": error(400, "Provider returned error", metadata={"raw": '{"error":{"code":"content_filter"}}'}),
    "inside a 200": Raw({"choices": None, "error": {"code": 403, "message": "No.", "metadata": FLAGGED}}),
    "Azure": error(400, "The response was filtered.", code="content_filter", param="prompt"),
    "OpenAI": error(400, "Invalid prompt: your prompt was flagged as violating our policy.", code="invalid_prompt"),
    "OpenAI's policies": error(400, code="cyber_policy"),
    "Anthropic": error(400, "Output blocked by content filtering policy", type="invalid_request_error"),
}


@pytest.mark.parametrize("name", PASSING)
def test_a_passing_fault_is_retried(server, provider, name):
    server.script(PASSING[name], PASSING[name], Says("Yes."))
    assert ask(server.spec(provider)).text == "Yes."
    assert len(server.calls) == 3


@pytest.mark.parametrize("name", FATAL)
def test_a_fault_of_every_call_stops_them_all_at_once(server, provider, name):
    response, advice = FATAL[name]
    server.script(response)
    results = outcomes(server.spec(provider), [request(0), request(1)], in_turn=True)
    assert all(isinstance(result, Stopped) and advice in result.message for result in results)
    assert len(server.calls) == 1


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_rejected_request_fails_alone(server, provider, status):
    server.script(error(status, "The prompt is too long."))
    failed, answered = outcomes(server.spec(provider), [request(0), request(1)], in_turn=True)
    assert isinstance(failed, CallFailed) and "The prompt is too long" in failed.message
    assert (answered.stop, len(server.calls)) == ("complete", 2)


@pytest.mark.parametrize("name", FILTERED)
def test_a_filtered_message_is_a_refusal_and_the_others_go_on(server, provider, name):
    server.script(FILTERED[name])
    refused, answered = outcomes(server.spec(provider), [request(0), request(1)], in_turn=True)
    assert (refused.stop, refused.text, answered.stop, len(server.calls)) == ("refused", "", "complete", 2)
    assert "content filter" in refused.warnings[0]


@pytest.mark.parametrize("raw", ['{"error": {"message": "Roles must alternate."}}', "Roles must alternate.", {"a": 1}])
def test_the_cause_behind_a_gateway_is_shown(server, raw):
    server.script(error(400, "Provider returned error", metadata={"raw": raw}))
    with pytest.raises(CallFailed, match=r"Provider returned error: (Roles must alternate|\{'a': 1\})\)"):
        ask(server.spec())


@pytest.mark.parametrize(
    "complaint",
    [
        "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 4096.",
        "This model's maximum context length is 4096 tokens. However, you requested 4596 tokens.",
        "`inputs` tokens + `max_new_tokens` must be <= 4096.",
        "max_tokens: 4096 > 2000, which is the maximum allowed number of output tokens",
    ],
)
def test_a_cap_that_does_not_fit_is_lowered_and_a_reply_that_it_cuts_says_so(server, provider, complaint):
    def reply(call):
        cut = Says("Half", "length" if provider == "openai" else "max_tokens")
        return error(400, complaint) if call.body["max_tokens"] > 2000 else cut if "1" in call.prompt else "Yes."

    server.reply = reply
    whole, cut = outcomes(server.spec(provider), [request(n, max_tokens=4096) for n in range(2)], in_turn=True)
    assert (whole.text, whole.warnings) == ("Yes.", ())
    assert "cut at 1,024 tokens" in cut.warnings[0]


def test_a_prompt_that_leaves_no_room_fails_alone(server):
    server.reply = lambda call: error(400, code="context_length_exceeded")
    with pytest.raises(CallFailed, match="longer context"):
        ask(server.spec(), max_tokens=1000)
    assert [call.body["max_tokens"] for call in server.calls] == [1000, 500, 256]


def test_calls_in_backoff_give_up_when_another_finds_the_key_bad(server, provider):
    def reply(call):
        if call.prompt == "Question 0":
            return error(429, headers={"retry-after": 3600})
        time.sleep(0.2)
        return error(401)

    server.reply = reply
    results = outcomes(server.spec(provider), [request(0), request(1)])
    assert all(isinstance(result, Stopped) and "refused the key" in result.message for result in results)
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    "header",
    [{"retry-after": 0.2}, {"retry-after-ms": 200}, {"retry-after": 4_000_000}, {"retry-after": formatdate(2**32)}],
)
def test_retry_after_is_obeyed_up_to_a_cap(server, provider, monkeypatch, header):
    monkeypatch.setattr(retry, "LONGEST_RETRY_AFTER", 0.2)
    server.script(error(429, headers=header))
    ask(server.spec(provider))
    assert server.calls[1].started - server.calls[0].ended >= 0.2


@pytest.mark.parametrize("value", ["soon", "nan", "-5", ""])
def test_a_senseless_retry_after_is_ignored(server, value):
    server.script(error(503, headers={"retry-after": value}))
    assert ask(server.spec()).stop == "complete"


def test_a_server_that_keeps_failing_stops_the_study(server, provider):
    server.reply = lambda call: error(503)
    with pytest.raises(Stopped, match="Gave up after 8 attempts"):
        ask(server.spec(provider))
    assert len(server.calls) == 8


def test_one_request_that_keeps_failing_does_not_stop_the_others(server):
    def reply(call):
        if call.prompt != "Question 0":
            return "Yes."
        wait_until(lambda: any(other.ended for other in server.calls))
        return error(500)

    server.reply = reply
    failed, answered = outcomes(server.spec(), [request(0), request(1)])
    assert isinstance(failed, CallFailed) and answered.text == "Yes."


def test_a_throttled_call_waits_for_as_long_as_others_get_through(server):
    turn = threading.Semaphore(0)

    def reply(call):
        if call.prompt == "Question 0" and len(server.calls) < 13 + 12:
            turn.release()
            return error(429, headers={"retry-after-ms": 30})
        assert call.prompt == "Question 0" or turn.acquire(timeout=30)
        return "Yes."

    server.reply = reply
    assert [reply.text for reply in outcomes(server.spec(), map(request, range(13)))] == ["Yes."] * 13


def test_a_server_that_never_answers_is_given_up_sooner(server, provider):
    server.reply = lambda call: HANG_UP
    with pytest.raises(Stopped, match=r"127\.0\.0\.1:\d+ cannot be reached.*Gave up after 4"):
        ask(server.spec(provider))


def test_a_call_has_a_time_limit(server, provider, monkeypatch):
    monkeypatch.setenv("EVIDENTIALITY_TIMEOUT", "0.1")
    server.latency = 5
    with pytest.raises(Stopped, match=r"took too long.*EVIDENTIALITY_TIMEOUT.*3 attempts"):
        ask(server.spec(provider))


@pytest.mark.parametrize("value", ["ten", "0", "-1", "nan"])
def test_a_senseless_time_limit_is_refused(server, monkeypatch, value):
    monkeypatch.setenv("EVIDENTIALITY_TIMEOUT", value)
    with pytest.raises(InputError, match="number of seconds"):
        ask(server.spec())


def test_two_hundred_calls_are_in_flight_together(server, provider):
    everyone = threading.Barrier(200)

    def reply(call):
        everyone.wait(30)
        return "Yes."

    server.reply = reply
    assert {reply.text for reply in outcomes(server.spec(provider), map(request, range(200)))} == {"Yes."}
    assert len(server.calls) == 200
