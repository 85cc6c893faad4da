import json
import shutil
from pathlib import Path

import pytest
from support.kit import dry, kit, read_json, write

TOO_LONG = "x" * 300


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "study"
    dry(folder, "--scenario", "single_note", "--arms", "labels,plain")
    return folder


@pytest.fixture(autouse=True)
def beside_a_study(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path / "runs" / "one")
    (tmp_path / "folder.html").mkdir()
    monkeypatch.chdir(tmp_path)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (f"score {TOO_LONG}", "Check the path"),
        (f"run --provider dry --out {TOO_LONG}", "Check the path"),
        ("score runs", f"such as {Path('runs/one')}."),
        ("score runs/one/labels", f"such as {Path('runs/one')}."),
        ("verify runs/one", "evidentiality bundle"),
        ("review runs/one --out runs/one/study.json", "ends in .html"),
        ("review runs/one --out folder.html", "is a folder"),
        ("key new .", "No scenario"),
        ("scenario new a.b", "letters, digits"),
        ("run --provider dry --temperature nan", "finite"),
        ("run --provider dry --prices 1,1 --budget nan", "finite"),
        ("run --provider dry --runs 9999999999", "Lower --runs"),
    ],
    ids=lambda text: text[:40],
)
def test_a_slip_gets_advice_and_changes_no_file(command, advice):
    before = files()
    assert advice in kit(*command.split(), status=2).stderr
    assert files() == before


@pytest.mark.parametrize(
    "changed",
    [
        {"runs": 0},
        {"runs": 10**12},
        {"arms": {}},
        {"hypothesis": {"outcome": "drift_rate", "treatment": "labels", "control": "plain", "alpha": 0}},
    ],
)
def test_an_impossible_registration_is_refused(changed):
    path = Path("runs/one/study.json")
    registration = read_json(path)
    write(path, json.dumps(registration | {"settings": registration["settings"] | changed}))
    kit("report", path.parent, status=2)
