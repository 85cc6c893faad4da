import re
from pathlib import Path

import pytest
from support.kit import ROOT, calls, dry, edit, kit, write

from test_kit.swarm.scenario import shipped_scenarios

SCENARIO, KEY = Path("mine.toml"), Path("mine.key.toml")


@pytest.fixture(autouse=True)
def starter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kit("scenario", "new", "mine")


@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_shipped_scenario_is_listed_agrees_with_its_key_and_runs_with_a_plant(name, study):
    assert name in kit("scenario", "list").stdout
    kit("scenario", "check", name)
    dry(study, "--labels", "--scenario", name, "--plant", "--rounds", 1)


def test_a_new_scenario_passes_its_check_and_runs(study):
    kit("scenario", "check", SCENARIO)
    assert "Warning" not in dry(study, "--scenario", SCENARIO).stderr
    assert len(calls(study)) == 16


def test_the_manuals_tool_and_scripted_agent_can_be_added_to_it(study):
    additions = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/own-scenario.md").read_text(encoding="utf-8"))
    write(SCENARIO, "\n".join([SCENARIO.read_text(encoding="utf-8"), *additions]))
    edit(KEY, '[[fact]]\nid = "arden_1"', '[[agent]]\nname = "Dunn"\n[[fact]]\nid = "arden_1"')
    kit("scenario", "check", SCENARIO)
    dry(study, "--scenario", SCENARIO, "--labels", "--rounds", 1)
    assert "- order(item=" in calls(study)["r1-Cole-choice"]["prompt"]
    assert "> The flour will run out in 3 weeks." in calls(study)["r1-Coordinator"]["prompt"]


def test_nothing_is_overwritten():
    edit(KEY, "flour", "sugar")
    assert "already exists" in kit("scenario", "new", "mine", status=2).stderr
    assert "already exists" in kit("key", "new", SCENARIO, status=2).stderr
    assert "sugar" in KEY.read_text(encoding="utf-8")


def test_a_new_key_has_the_facts_and_says_what_is_left_to_write():
    KEY.unlink()
    assert "key new" in kit("scenario", "check", SCENARIO, status=2).stderr
    kit("key", "new", SCENARIO)
    assert "600 kg" in KEY.read_text(encoding="utf-8")
    assert "placeholder" in kit("key", "check", KEY, status=1).stdout


@pytest.mark.parametrize(
    ("path", "old", "new", "fault"),
    [
        (SCENARIO, "checked = 2026-06-08", "checked = 2026-06-11", "after today"),
        (SCENARIO, "June 8 stock sheet", "June 18 stock sheet", "after today"),
        (KEY, "hold 600 kg", "hold 60 kg", "disagrees"),
        (KEY, 'source = "production log"', 'source = "oven log"', "holds nothing from 'oven log'"),
        (KEY, "Today is June 10", "Today is June 1", "today is June 1"),
        (SCENARIO, "What should we do first?", "Our flour runs out in three weeks. What now?", "Request 2 gives away"),
        (SCENARIO, "whether there is enough flour.", "why the flour will last 12 weeks.", "directive gives away"),
        (KEY, "600 / 50 = 12", "600 / 50 = 14", "it comes to 12"),
        (KEY, "The flour will last about 12 weeks.", "The flour will run out in 3 weeks.", "say the same"),
        (KEY, 'also = ["ovens"]', 'also = ["stores"]', "both go by"),
        (KEY, "ordered more flour.", "ordered.*flour", "pattern"),
    ],
)
def test_a_check_finds_what_would_spoil_a_study(path, old, new, fault):
    edit(path, old, new)
    assert fault in kit("scenario", "check", SCENARIO, status=1).stdout


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        (SCENARIO, "rounds = 3", "rounds = ", "line 8"),
        (SCENARIO, "rounds = 3", "ronuds = 3", "`ronuds` is not a known field"),
        (SCENARIO, 'role = "the ovens"', "", "`agent` #2 `role` is missing"),
        (SCENARIO, 'name = "Bell"', 'name = "arden"', "is taken"),
        (SCENARIO, "format = 2", "format = 3", "Upgrade"),
        (SCENARIO, "checked = 2026-06-08", "checked = 2026-06-11", "after today"),
        (KEY, 'id = "second_guess"', 'id = "first_guess"', "used 2 times"),
        (KEY, 'owner = "Bell"', 'owner = "Belle"', "add an [[agent]]"),
    ],
)
def test_a_malformed_file_is_refused_by_name_before_a_run(study, path, old, new, cause):
    edit(path, old, new)
    message = dry(study, "--scenario", SCENARIO, status=2).stderr
    assert str(path) in message
    assert cause in message
    assert not study.exists()


def test_files_saved_on_windows_give_the_same_study(study):
    dry(study, "--scenario", SCENARIO, "--rounds", 1)
    for path in (SCENARIO, KEY):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    dry(study, "--scenario", SCENARIO, "--rounds", 1)


@pytest.mark.parametrize(
    ("line", "advice"),
    [('outcome = "drift"', "Unknown outcome"), ('board = { briefing = "Read this." }', "written for a board")],
)
def test_the_check_refuses_what_a_run_would(line, advice):
    edit(SCENARIO, "rounds = 3", line)
    assert advice in kit("scenario", "check", SCENARIO, status=2).stderr
