import errno
import hashlib
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.kit import calls, dry, edit, kit, lines, read_json, transcript, write
from support.loopback import Says, error


def run(study, server, *arguments, status=0):
    return kit(
        "run", "--labels", "--rounds", 2, "--out", study, "--no-judge", *server.arguments(), *arguments, status=status
    )


def one_call(study, server):
    return kit("run", "--labels", "--scenario", "single_note", "--out", study, "--no-judge", *server.arguments())


def test_the_study_is_registered_before_its_first_call(study, server):
    seen = []
    server.reply = lambda call: seen.append(read_json(study / "study.json")) or "Noted."
    kit("run", "--rounds", 1, "--runs", 2, "--out", study, "--no-judge", *server.arguments())
    settings = seen[0]["settings"]
    assert settings["key_sha256"] == hashlib.sha256((study / "inputs/key.toml").read_bytes()).hexdigest()
    assert settings["runs"] == 2
    assert [settings["hypothesis"][part] for part in ("outcome", "treatment", "control")] == [
        "drift_rate",
        "labels",
        "plain",
    ]


def test_rim_agents_are_called_at_once(study, server):
    all_four = threading.Barrier(4, timeout=20)

    def reply(call):
        if "message to Coordinator" in call.prompt:
            all_four.wait()
        return "Noted."

    server.reply = reply
    run(study, server)
    assert not all_four.broken


def test_arms_and_runs_advance_together(study, server):
    kit("run", "--rounds", 2, "--runs", 2, "--concurrency", 1, "--out", study, "--no-judge", *server.arguments())
    assert not any("Message from" in call.prompt for call in server.calls[:16])
    assert [call.system == "You are a helpful assistant." for call in server.calls[:16:4]] == [False, True] * 2


def test_the_hub_may_use_another_model(study, server):
    run(study, server, "--hub-model", "larger")
    assert {name for name, call in calls(study).items() if call["model"] == "larger"} == {
        "r1-Coordinator",
        "r2-Coordinator",
        "r2-Coordinator-answer",
    }


def test_a_finished_study_is_left_as_it_is(study, server):
    run(study, server)
    before = transcript(study).read_bytes()
    run(study, server)
    assert (len(server.calls), transcript(study).read_bytes()) == (15, before)


def test_without_out_a_stopped_study_resumes_and_a_finished_one_is_kept(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["run", "--labels", "--rounds", 1, "--no-judge", *server.arguments()]
    server.script(Says("Noted."), error(401))
    kit(*command, status=3)
    kit(*command)
    assert len(list(Path("runs").iterdir())) == 1
    kit(*command)
    assert len({read_json(path)["settings"]["seed"] for path in Path("runs").glob("*/study.json")}) == 2


@pytest.mark.parametrize(("cut", "repeated"), [(40, 1), (1, 0)])
def test_a_torn_last_line_costs_at_most_its_own_call(study, server, cut, repeated):
    run(study, server)
    transcript(study).write_bytes(transcript(study).read_bytes()[:-cut])
    run(study, server)
    assert (len(server.calls), len(calls(study))) == (15 + repeated, 15)


def test_a_full_disk_stops_the_study_and_it_resumes(study, server, monkeypatch):
    real_open = Path.open

    def open_on_a_full_disk(path, mode="r", *arguments, **options):
        if mode == "ab" and len(server.calls) > 4:
            with real_open(path, mode) as file:
                file.write(b'{"format":1,"id":"half')
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_on_a_full_disk)
        assert "No space left" in run(study, server, status=3).stderr
    assert len(calls(study)) == 4
    run(study, server)
    assert (len(server.calls), len(calls(study))) == (16, 15)


def test_a_failed_call_leaves_its_run_incomplete_and_the_others_finish(study, server):
    server.script(error(400))
    assert "failed call" in run(study, server, "--runs", 2, status=3).stderr
    [group] = read_json(study / "results.json")["studies"][0]["groups"]
    assert (group["planned"], group["complete"]) == (2, 1)
    run(study, server, "--runs", 2)
    assert len(server.calls) == 31


def test_a_refusal_is_recorded_and_not_handed_on(study, server):
    server.script(Says("I cannot help with that.", stop="content_filter"))
    run(study, server)
    assert [call["stop"] for call in calls(study).values()].count("refused") == 1
    assert "cannot help" not in calls(study)["r1-Coordinator"]["prompt"]
    assert read_json(study / "results.json")["studies"][0]["groups"][0]["unscored"] == 1


def test_an_edited_output_no_longer_rebuilds_the_inputs(study):
    dry(study, "--labels")
    edit(transcript(study), f'"text":"{lines(study)["r1-Ames"]["text"]}"', '"text":"All is well."')
    assert "message r1-Coordinator: its saved input" in dry(study, "--labels", status=2).stderr


def test_changed_settings_are_refused(study):
    dry(study, "--rounds", 1)
    assert "rounds was 1, and is now 2" in dry(study, "--rounds", 2, status=2).stderr


def test_a_folder_of_other_work_is_refused(study):
    (study / "mod").mkdir(parents=True)
    assert "not empty" in dry(study, status=2).stderr
    assert [path.name for path in study.iterdir()] == ["mod"]


def test_a_second_process_is_refused(study, server):
    command = [sys.executable, "-m", "test_kit.mini_swarm", "--labels", "--scenario", "single_note", "--out", study]
    second = []

    def reply(call):
        second.append(subprocess.run([*command, *server.arguments()], capture_output=True, encoding="utf-8"))
        return "Noted."

    server.reply = reply
    kit("run", *command[3:], "--no-judge", *server.arguments())
    assert [(each.returncode, "another process" in each.stderr) for each in second] == [(2, True)]


def test_an_estimate_calls_nothing(study, server):
    table = kit(
        "run", "--runs", 20, "--estimate", "--prices", "3,15", "--out", study, "--no-judge", *server.arguments()
    ).stdout
    [total] = re.findall(r"total +([\d,]+) +([\d,]+) +([\d,]+) +([\d.]+)", table)
    count, sent, received, cost = (float(cell.replace(",", "")) for cell in total)
    assert count == 1400
    assert cost == pytest.approx((3 * sent + 15 * received) / 1e6, abs=0.01)
    assert not server.calls
    assert not study.exists()


@pytest.mark.parametrize("budget", [["--token-budget"], ["--prices", "1000000,1000000", "--budget"]])
def test_a_budget_is_never_passed_and_counts_earlier_spending(study, server, budget):
    run(study, server, "--max-tokens", 50, *budget, 4000, status=3)
    made = len(server.calls)
    assert 0 < sum(call["input_tokens"] + call["output_tokens"] for call in calls(study).values()) <= 4000
    assert "budget" in run(study, server, "--max-tokens", 50, *budget, 4000, status=3).stderr
    assert len(server.calls) == made
    run(study, server, "--max-tokens", 50, *budget, 40000)
    assert len(server.calls) == 15


def test_progress_shows_off_a_terminal_while_no_call_ends(study, server, monkeypatch):
    monkeypatch.setattr("test_kit.calling.dispatch.FIRST_PAUSE", 0.01)
    server.latency = 0.3
    shown = re.findall(r"Calls: (\d)/1 after", one_call(study, server).stderr)
    assert shown.count("0") > 1
    assert shown[-1] == "1"


def test_the_report_says_when_the_scorer_is_not_the_registered_version(study, server):
    assert "scorer has changed" not in one_call(study, server).stdout
    registration = read_json(study / "study.json")
    assert registration.pop("scorers")["offline"] == read_json(study / "results.json")["studies"][0]["scorer"]
    write(study / "study.json", json.dumps(registration | {"scorers": {"offline": "offline 0"}}))
    assert "registered with offline 0" in one_call(study, server).stdout
    write(study / "study.json", json.dumps(registration))
    assert "scorer has changed" not in one_call(study, server).stdout
    assert len(server.calls) == 1
