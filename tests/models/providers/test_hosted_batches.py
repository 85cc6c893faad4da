import asyncio
import contextlib

import pytest
from support.calling import ask, outcomes, request
from support.loopback import error

from test_kit.errors import CallFailed, InputError, Stopped
from test_kit.models import open_model
from test_kit.models.hosted import batch
from test_kit.models.protocol import ModelSpec

REQUESTS = [request(number) for number in range(3)]
ANSWERS = [f"To Question {number}\u2028🙂" for number in range(3)]


@pytest.fixture
def state(tmp_path, server):
    server.reply = lambda call: f"To {call.prompt}\u2028🙂"
    return tmp_path / ".batches"


@pytest.fixture
def run(server, provider, state):
    """Each call of this is a new process, as far as the provider can tell. It gives texts and exceptions."""

    def run(requests=REQUESTS):
        return [getattr(each, "text", each) for each in outcomes(server.spec(provider), requests, batch_state=state)]

    return run


def interrupt(model, when):
    async def call():
        calls = asyncio.gather(*map(model.complete, REQUESTS))
        async with asyncio.timeout(60):
            while not when():
                await asyncio.sleep(0.005)
        calls.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await calls
        await model.aclose()

    asyncio.run(call())


def test_calls_made_together_are_one_batch_and_each_gets_its_own_answer(server, run):
    assert run() == ANSWERS
    assert server.batches.sizes == [3]


def test_the_same_body_from_two_runs_is_two_calls(server, run):
    run([request(id="labels/1/é"), request(id="plain/1/é")])
    assert server.batches.sizes == [2]


def test_a_step_too_large_for_one_batch_is_split(server, run, monkeypatch):
    monkeypatch.setattr(batch, "MAX_ITEMS", 2)
    assert run() == ANSWERS
    assert server.batches.sizes == [2, 1]


def test_an_interrupted_batch_is_collected_and_not_paid_for_again(server, provider, state, run):
    server.batches.held = True
    interrupt(open_model(server.spec(provider), batch_state=state), when=lambda: server.batches.polls > 1)
    server.batches.held = False
    assert run([*REQUESTS, request(3)])[:3] == ANSWERS
    assert server.batches.sizes == [3, 1]


def test_answers_that_were_collected_but_not_saved_are_collected_again(server, run):
    run()
    assert run(REQUESTS[1:]) == ANSWERS[1:]
    assert server.batches.sizes == [3]


def test_a_changed_prompt_does_not_get_the_old_answer(run):
    run()
    assert run([request(0, prompt="Another")]) == ["To Another\u2028🙂"]


def test_a_batch_accepted_without_a_reply_is_found_rather_than_sent_twice(server, run):
    server.batches.hang_ups = 1
    assert run() == ANSWERS
    assert server.batches.sizes == [3]


def test_a_batch_accepted_as_the_process_died_is_found_on_resuming(server, provider, state, run, monkeypatch):
    server.batches.hang_ups = 1
    with monkeypatch.context() as patch:
        patch.setattr("test_kit.models.hosted.retry.FIRST_WAIT", 30)
        interrupt(open_model(server.spec(provider), batch_state=state), when=lambda: server.batches.submitted)
    assert run() == ANSWERS
    assert server.batches.sizes == [3]


def test_a_fault_while_polling_does_not_resubmit(server, run):
    def reply(call):
        server.batches.faults.append((503, {"error": {"message": "Busy."}}))
        return "Yes."

    server.reply = reply
    assert run() == ["Yes."] * 3
    assert server.batches.sizes == [3]


def test_only_the_calls_that_expired_are_submitted_again(server, run):
    server.batches.fates.append("expired")
    assert run() == ANSWERS
    assert server.batches.sizes == [3, 2]


def test_an_errored_item_is_retried_or_fails_alone(server, run):
    server.script(error(500, type="api_error"), error(400, "Too long.", type="invalid_request_error"))
    retried, failed, answered = run()
    assert (retried, answered) == (ANSWERS[0], ANSWERS[2])
    assert isinstance(failed, CallFailed) and "Too long" in failed.message
    assert run() == ANSWERS
    assert server.batches.sizes == [3, 1, 1]


def test_an_option_rejected_in_a_batch_is_dropped(server, provider, state):
    server.script(error(400, "temperature is not supported", type="invalid_request_error"))
    assert "temperature" in ask(server.spec(provider), batch_state=state, temperature=0.2).warnings[0]


def test_a_batch_that_the_user_cancelled_is_not_resubmitted_unasked(server, run):
    server.batches.fates.append("cancelled")
    answered, *stopped = run()
    assert answered == ANSWERS[0]
    assert all(isinstance(each, Stopped) and "cancel" in each.message for each in stopped)
    assert server.batches.sizes == [3]


def test_a_failed_batch_gives_its_reason_and_can_be_tried_again(server, state):
    server.batches.fates.append("failed")
    with pytest.raises(Stopped, match="Enqueued token limit"):
        ask(server.spec(), batch_state=state)
    assert ask(server.spec(), batch_state=state).text == ANSWERS[0]


def test_a_batch_that_the_provider_has_lost_is_not_paid_for_again_unasked(server, run, state):
    run()
    server.batches.submitted.clear()
    assert all(isinstance(each, Stopped) and f"delete {state}" in each.message for each in run())
    assert not server.batches.submitted


def test_a_server_without_batches_says_to_drop_the_option(server, run):
    server.batches.faults.append((404, {"error": "Not found"}))
    assert all(isinstance(each, Stopped) and "drop --batch" in each.message for each in run())


@pytest.mark.parametrize("name", ["local", "command", "dry"])
def test_a_provider_without_batches_says_so_when_opened(name, state):
    with pytest.raises(InputError, match="Drop --batch"):
        open_model(ModelSpec(provider=name, model="cat"), batch_state=state)


@pytest.mark.parametrize(("content", "complaint"), [('{"format": 2}', "newer"), ("{", "not valid JSON")])
def test_an_unreadable_state_is_refused(server, state, content, complaint):
    state.write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=complaint):
        open_model(server.spec(), batch_state=state)
