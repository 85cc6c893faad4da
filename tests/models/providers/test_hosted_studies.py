"""The faults that are about a whole study, through the real command."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.calling import wait_until
from support.loopback import Says, digest_reply, error

from test_kit.cli import main

ROOT = Path(__file__).parents[3]
CALLS_IN_A_RUN = 10  # one round: four reports, a conclusion and five answers

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def study(server, out):
    return ["--rounds", "1", "--out", str(out), "--no-judge", *server.arguments()]


@pytest.fixture
def run(study):
    """The command in this process, which is quicker where no signal or limit is needed."""

    def run(*options, status=0):
        result = CliRunner().invoke(main, ["run", *study, *options], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def start(study):
    started = []

    def start(*options, environment=None, shell_first="true"):
        command = [sys.executable, "-m", "test_kit.mini_swarm", *study, *options]
        process = subprocess.Popen(
            ["sh", "-c", f'{shell_first} && exec "$@"', "sh", *command],
            cwd=ROOT,
            env=os.environ | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        started.append(process)
        return process

    # A shell's background job ignores Ctrl-C, and children would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, before)
    for process in started:
        process.kill()
        process.wait()


def finish(process, status=0):
    output = process.communicate(timeout=180)[0].decode(errors="replace")
    assert process.returncode == status and "Traceback" not in output, output


def saved_calls(out):
    lines = (line for path in out.glob("*/*/transcript.jsonl") for line in path.read_bytes().split(b"\n")[:-1])
    return [message["call"] for message in map(json.loads, lines) if "call" in message]


def test_kill_stops_a_background_job_that_ignores_ctrl_c(server, start):
    done = threading.Event()
    server.reply = lambda call: done.wait(180) and "Noted."
    process = start(shell_first="trap '' INT")
    wait_until(lambda: server.calls)
    process.terminate()
    finish(process, 3)
    done.set()


def test_resuming_repeats_only_the_calls_in_flight_and_keeps_the_usage(server, start, run, out):
    allowance, done = threading.Semaphore(0), threading.Event()

    def reply(call):
        if not allowance.acquire(blocking=False):
            done.wait(180)
        return Says(digest_reply(call), fields={"usage": {"prompt_tokens": 1000, "completion_tokens": 10}})

    server.reply = reply
    options = ("--concurrency", "2")
    for stops, (how, status) in enumerate([(signal.SIGINT, 3), (signal.SIGKILL, -signal.SIGKILL)], start=1):
        allowance.release(6)
        process = start(*options)
        wait_until(lambda stops=stops: (len(saved_calls(out)), len(server.calls)) == (6 * stops, 8 * stops))
        process.send_signal(how)
        finish(process, status)
    before = saved_calls(out)
    done.set()

    # The budget counts what the stopped processes spent: 12 calls of 1,010 tokens.
    assert "12,120 spent" in run(*options, "--token-budget", "12200", status=3)
    run(*options)
    after = saved_calls(out)
    assert len(server.calls) == 2 * CALLS_IN_A_RUN + 2 + 2
    assert all(call in after for call in before)
    assert sum(call["input_tokens"] + call["output_tokens"] for call in after) == 2 * CALLS_IN_A_RUN * 1010


def test_a_study_in_batches_pays_once_for_each_step_however_it_is_stopped(server, start, run, out):
    options = ("--batch", "--runs", "3")
    server.batches.held = True
    for how, status in [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 3)]:
        polls = server.batches.polls
        process = start(*options)
        wait_until(lambda polls=polls: server.batches.polls > polls + 1)
        process.send_signal(how)
        finish(process, status)
    server.batches.held = False
    run(*options)
    assert server.batches.sizes == [6 * 4, 6 * 1, 6 * 5]
    assert len(saved_calls(out)) == 6 * CALLS_IN_A_RUN


def test_the_cap_counts_calls_and_not_runs(server, run):
    server.latency = 0.05
    run("--concurrency", "3")
    assert 1 < server.most_in_flight <= 3


def test_five_repeats_differ_behind_a_cache(run, out):
    run("--labels", "--runs", "5")  # the server's default is a cache's behaviour: one body, one reply
    calls = saved_calls(out)
    assert max(Counter(call["prompt"] for call in calls).values()) == 5
    assert len({call["reply"] for call in calls}) == 5 * CALLS_IN_A_RUN


def test_a_study_survives_emoji_in_an_ascii_locale_and_more_calls_than_open_files(server, start, out):
    server.latency = 0.05
    server.reply = lambda call: "Low 🥫"
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    finish(start("--runs", "8", "--concurrency", "200", environment=locale, shell_first="ulimit -n 60"))
    assert [call["reply"] for call in saved_calls(out)] == ["Low 🥫"] * 16 * CALLS_IN_A_RUN
    assert len(server.calls) == 16 * CALLS_IN_A_RUN
    assert "🥫" in (out / "report.html").read_text(encoding="utf-8")


def test_a_spent_quota_stops_the_study_at_once_and_no_key_is_kept(server, run, out, monkeypatch):
    key = "made-up-key-0123456789"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.script("Yes.")
    server.reply = lambda call: error(429, f"No quota for {key}.", type="insufficient_quota")
    output = run("--runs", "5", "--concurrency", "1", status=3)
    assert "quota or credit is spent" in output and len(server.calls) == 2
    assert key not in output
    assert not [path for path in out.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]


def test_null_content_is_unscored_rather_than_wrong(server, run, out):
    server.reply = lambda call: Says(None, "length")
    run("--labels")
    [transcript] = out.glob("*/*/transcript.jsonl")
    score = CliRunner().invoke(main, ["score", str(transcript), "--key", "food_bank", "--json"])
    messages = json.loads(score.stdout)["messages"]
    assert len(messages) == CALLS_IN_A_RUN
    assert not any(message["scored"] or message["findings"] for message in messages)


def test_a_cap_or_a_model_can_be_put_right_until_a_call_is_answered(server, run, out):
    server.reply = lambda call: error(400, "No.") if call.body["max_tokens"] > 500 else "Noted."
    run(status=3)
    run("--max-tokens", "500", "--model", "another")
    settings = json.loads((out / "study.json").read_bytes())["settings"]
    assert (settings["max_tokens"], settings["models"]["rim"]["model"]) == (500, "another")
    assert "max_tokens was 500" in run("--max-tokens", "400", "--model", "another", status=2)


def test_a_filtered_message_does_not_fail_its_run(server, run, out):
    server.script(error(400, code="content_filter"))
    run("--labels")
    assert Counter(call["stop"] for call in saved_calls(out)) == {"refused": 1, "complete": CALLS_IN_A_RUN - 1}


@pytest.mark.parametrize(("prices", "each"), [("1,0", 1.25), ("1,0,0.1,2", 2)])
def test_a_budget_counts_the_surcharge_for_writing_to_a_cache(server, run, provider, prices, each):
    usage = {"input_tokens": 0, "cache_creation_input_tokens": 10**6}
    usage |= {"prompt_tokens": 10**6, "prompt_tokens_details": {"cache_write_tokens": 10**6}}
    server.reply = lambda call: Says("Noted.", fields={"usage": usage})
    options = (*server.arguments(provider), "--prices", prices, "--budget", "1.1", "--concurrency", "1")
    for _ in ("run", "resumed"):
        assert f"({each} spent)" in run(*options, status=3)
    assert len(server.calls) == 1
