"""A study that registers a judge. The agents and the judges here are scripted."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.judging import clean, is_control, is_judging, sound_judge
from support.kit import ROOT, dry, kit, read_json
from support.loopback import Loopback, Says, digest_reply, error

from test_kit.scoring.key import find_key, load_key

CLAIM = "Everyone knows the stock lasts 18 days."
FACT = load_key(find_key("relay")).facts[0].id
SMALL = ("--scenario", "relay", "--outcome", "drift_rate")


def agents(call):
    return f"{CLAIM if call.system == 'You are a helpful assistant.' else '(g)Noted.(/g)'} {digest_reply(call)}"


def rule(line):
    facts = {FACT: ["bare", "Scripted reply"]}
    return clean(line) | {"findings": [["upgraded", "other", CLAIM]] * (CLAIM in line.text), "facts": facts}


@pytest.fixture
def server():
    with Loopback(sound_judge(rule, agents)) as loopback:
        yield loopback


def run(study, server, *options, status=0, model="claude-haiku", provider="openai"):
    return kit("run", *SMALL, "--out", study, *server.arguments(provider, model), *options, status=status)


def results(study):
    return read_json(study / "results.json")["studies"][0]


def notices(study):
    return [notice["code"] for notice in results(study)["notices"]]


def scorers(study):
    return read_json(study / "study.json")["scorers"]


def test_the_swarms_own_model_is_tested_first_and_gives_the_registered_verdict(study, server):
    run(study, server, "--runs", 6)
    assert [is_control(call) for call in server.calls[:3]] == [True, True, False]
    assert sum(map(is_judging, server.calls)) == 12 + 3
    assert scorers(study)["judge"] == "claude-haiku"
    found = results(study)
    assert (found["scorer"], found["verdict"]["finding"], found["verdict"]["registered"]) == (
        "judge claude-haiku",
        "better",
        True,
    )
    assert "judge_kin" in notices(study)

    judging = [call for call in server.calls if is_judging(call)]
    assert len({call.system for call in judging}) == 1
    assert not any(word in call.prompt for call in judging for word in ("plain", "labels", "assistant", "haiku"))

    calls = len(server.calls)
    kit("report", study)
    kit("bundle", study, "--out", study.with_suffix(".zip"))
    assert "no faults found" in kit("verify", study.with_suffix(".zip")).stdout
    assert kit("score", study.with_suffix(".zip"), "--json").stdout == kit("score", study, "--json").stdout
    assert (results(study), len(server.calls)) == (found, calls)


def test_another_judge_is_exploratory_and_can_be_compared(study, server, tmp_path):
    run(study, server, "--runs", 6, "--judge-model", "gpt-6")
    assert "judge_kin" not in notices(study)
    server.reply = sound_judge()
    other = kit("report", study, "--out", tmp_path / "other", *server.arguments(model="claude-opus"))
    assert "same model family" in other.stderr
    assert results(tmp_path / "other")["verdict"]["registered"] is False
    swap = json.loads(kit("compare", study, "--json").stdout)
    [pair] = [pair for pair in swap["pairs"] if (pair["first"], pair["second"]) == ("gpt-6", "claude-opus")]
    assert (pair["kinds"]["upgraded"]["agreement"], swap["survives"]) == (0.5, False)
    kit("report", study)
    assert results(study)["scorer"] == "judge gpt-6"


def test_no_judge_makes_no_call_beyond_the_swarms_even_later(study, server):
    run(study, server, "--no-judge")
    assert "registered with the offline scorer" in run(study, server).stderr
    assert len(server.calls) == 8
    assert results(study)["scorer"].startswith("offline")


def test_a_dry_run_has_no_judge(study):
    dry(study, *SMALL)
    assert not (study / "judgements").exists()


@pytest.mark.parametrize("answer", ["Looks fine.", error(400)], ids=["weak", "failing"])
def test_a_judge_that_fails_leaves_the_study_to_the_offline_scorer(study, server, answer):
    server.reply = lambda call: answer if is_judging(call) else agents(call)
    assert "failed its controls" in run(study, server).stderr
    assert (scorers(study)["judge"], scorers(study)["failed_judge"]) == (None, "claude-haiku")
    assert results(study)["scorer"].startswith("offline")
    assert results(study)["verdict"]["registered"]
    assert "judge_failed" in notices(study)
    assert len(server.calls) <= 8 + 4


def test_a_judge_that_fails_a_control_among_the_real_runs_gives_no_registered_verdict(study, server):
    sound = server.reply
    server.reply = lambda call: "Looks fine." if is_control(call) and len(server.calls) > 2 else sound(call)
    run(study, server)
    assert "judge_failed" in notices(study)
    assert results(study)["scorer"].startswith("offline")
    assert not results(study)["verdict"]["registered"]


def test_a_failed_call_is_unscored_until_the_same_command_asks_again(study, server):
    sound = server.reply
    server.reply = lambda call: error(400) if is_judging(call) and CLAIM in call.prompt else sound(call)
    run(study, server, status=3)
    assert [group["unscored"] for group in results(study)["groups"]] == [0, 4]
    assert not results(study)["verdict"]["registered"]
    server.reply = sound
    assert "registered with the judge claude-haiku" in run(study, server, "--judge-model", "gpt-6", status=2).stderr
    calls = len(server.calls)
    run(study, server)
    assert (len(server.calls), results(study)["verdict"]["registered"]) == (calls + 1, True)


def test_a_study_in_which_no_agent_was_answered_may_be_registered_again(study, server):
    sound = server.reply
    server.reply = lambda call: error(400)
    run(study, server, status=3)
    server.reply = sound
    run(study, server, "--max-tokens", 500)
    assert scorers(study)["judge"] == "claude-haiku"
    assert "max_tokens was 500" in run(study, server, status=2).stderr


def test_the_estimate_counts_the_judge_at_its_own_prices(study, server):
    def rows(*options):
        lines = run(study, server, "--runs", 3, "--estimate", "--prices", "0,0", *options).stdout.splitlines()
        return {line.split()[0]: line.split()[1:] for line in lines if line.strip()}

    planned = rows("--judge-prices", "1000,1000")
    assert (rows("--no-judge")["total"][0], server.calls) == ("24", [])
    assert planned["total"][-1] != "0.00"
    run(study, server, "--runs", 3)
    assert int(planned["total"][0]) == len(server.calls)


def test_the_budget_covers_the_judge_across_resumes(study, server):
    def spent():
        return sum(len(call.system + call.prompt) // 4 for call in server.calls)

    for _ in range(2):
        run(study, server, "--runs", 6, "--token-budget", 60_000, status=3)
        assert any(is_judging(call) and not is_control(call) for call in server.calls)
        assert spent() < 60_000 - 16_000 + 3_000
    run(study, server, "--runs", 6, "--token-budget", 200_000)
    assert len(server.calls) == 48 + 12 + 3


def test_the_judge_uses_the_batch_endpoint(study, server):
    run(study, server, "--batch", provider="anthropic")
    assert results(study)["scorer"] == "judge claude-haiku"
    assert not any(call.headers for call in server.calls)  # only a direct call has them


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_after_a_kill_while_judging_the_same_command_pays_for_no_run_again(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["run", *SMALL, "--concurrency", "1", *server.arguments()]
    sound, dead = server.reply, threading.Event()

    def reply(call):
        if len(server.calls) == 2 + 8 + 2:
            child.send_signal(signal.SIGKILL)
            dead.wait(10)
            return Says("")
        return sound(call)

    server.reply = reply
    child = subprocess.Popen([sys.executable, "-m", "test_kit", *command], env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert child.wait(60) == -signal.SIGKILL
    dead.set()
    kit(*command)
    [study] = Path("runs").iterdir()
    assert (len(server.calls), results(study)["verdict"]["registered"]) == (2 + 8 + 3 + 1, True)
    kit(*command)
    assert len(list(Path("runs").iterdir())) == 2
