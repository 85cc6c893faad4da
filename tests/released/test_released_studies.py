"""What the first release stored still opens. It wrote every zip here, so never make one again with later code.

The agents and the judge were scripted, and say nothing of any model.

arms      plain, rules, labels and gated, with a planted guess
forged    a gate's drafts and repairs
inquiry   look-ups
judged    six runs of each arm, a judge's saved replies, and a blind review
board     a discussion with a gate, a monitor and rated posts
search    a board with recipes and an arbiter
stopped   no bundle, but the folder of a study that ran out of budget
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from support.kit import kit, read_json

HERE = Path(__file__).parent
BUNDLES = ["arms", "forged", "inquiry", "judged", "board", "search"]


def folder_of(name, tmp_path):
    """The study as `run` left it."""
    with zipfile.ZipFile(HERE / f"{name}.zip") as archive:
        derived = ("manifest.json", "score.json")
        archive.extractall(tmp_path / name, [each for each in archive.namelist() if not each.endswith(derived)])
    return tmp_path / name


def results(folder):
    return read_json(folder / "results.json")["studies"][0]


def counts(study):
    return [(group["name"], group["complete"], group["hand_offs"]) for group in study["groups"]]


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bundle_verifies(name):
    assert "no faults found" in kit("verify", HERE / f"{name}.zip").stdout


@pytest.mark.parametrize("name", BUNDLES)
def test_a_study_reports_whole(name, tmp_path):
    folder = folder_of(name, tmp_path)
    then = results(folder)
    kit("report", folder)
    now = results(folder)
    assert counts(now) == counts(then)
    assert now["verdict"]["outcome"] == then["verdict"]["outcome"]


@pytest.mark.parametrize("name", ["arms", "judged", "board"])
def test_a_study_bundles_again(name, tmp_path):
    kit("bundle", folder_of(name, tmp_path), "--out", tmp_path / "again.zip")
    said = kit("verify", tmp_path / "again.zip").stdout
    assert "rely on nothing" not in said
    assert "Unchecked: registered-results.json" in said


def test_the_table_takes_them(tmp_path):
    shutil.copy(HERE / "forged.zip", tmp_path)
    kit("table", tmp_path)
    assert "| gated | 1 of 1 |" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_a_stopped_study_reports_its_finished_runs(tmp_path):
    folder = folder_of("stopped", tmp_path)
    kit("report", folder)
    assert [(group["complete"], group["planned"]) for group in results(folder)["groups"]] == [(1, 2), (1, 2)]


def test_a_judges_saved_replies_give_the_same_findings():
    swap = json.loads(kit("compare", HERE / "judged.zip", "--json").stdout)
    [pair] = swap["pairs"]
    upgraded = pair["kinds"]["upgraded"]
    assert pair["second"] == "scripted-judge"
    assert upgraded["both"] + upgraded["second_only"] == 24
    assert upgraded["first_only"] + upgraded["neither"] == 24


def test_a_judge_is_not_paid_again_for_them(tmp_path, server):
    scores = kit("score", folder_of("judged", tmp_path), "--json", *server.arguments(model="scripted-judge")).stdout
    assert {run["scorer"] for run in json.loads(scores)["runs"]} == {"judge scripted-judge"}
    assert not server.calls


def test_a_stopped_study_is_left_whole_for_its_own_release_to_finish(tmp_path, server):
    folder = folder_of("stopped", tmp_path)
    refusal = kit("run", "--rounds", 1, "--runs", 2, "--out", folder, *server.arguments(), status=2).stderr
    assert "started by another release" in refusal


def test_saved_ratings_of_posts_give_the_same_figures(tmp_path):
    folder = folder_of("board", tmp_path)
    then = results(folder)
    kit("report", folder)
    outcome = then["verdict"]["outcome"]
    values = [run["values"][outcome] for run in then["runs"]]
    assert any(values)
    assert [run["values"][outcome] for run in results(folder)["runs"]] == pytest.approx(values)


def test_a_review_still_counts(tmp_path):
    folder = folder_of("judged", tmp_path)
    shutil.rmtree(folder / "reviews")
    table = json.loads(kit("review", folder, "--answers", HERE / "review-answers.json", "--json").stdout)
    assert table["upgraded"]["both"] + table["upgraded"]["second_only"] == 24
    assert table["upgraded"]["first_only"] + table["upgraded"]["neither"] == 24


def test_the_registered_result_outlives_a_newer_scorer(tmp_path):
    folder = folder_of("judged", tmp_path)
    then = results(folder)["verdict"]
    kit("report", folder)
    for study in (folder, HERE / "judged.zip"):
        kit("report", study, "--out", tmp_path / "report")
        notice = results(tmp_path / "report")["notices"][0]
        assert notice["headline"] == f"The registered result: {then['headline']}"
        assert then["text"] in notice["text"]
