"""A run played again on its saved replies shows any line that was cut, added or changed."""

from dataclasses import replace

import pytest
from support.agents import play
from support.kit import ROOT
from support.loopback import Loopback

from test_kit.loading import load_study
from test_kit.sharing.consistency import replay


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "study"
    with Loopback() as server:
        says = {"Noor": "(m)The disks are encrypted.(/m: audit)"}
        play(folder, server, "careless_link", "--arms", "gated", calls={"Petrov": ["wipe_old_server()"]}, says=says)
    return load_study(folder)


def faults(study, run, messages):
    return " ".join(replay(study, replace(run, messages=messages)).faults)


def changed(run, message_id, **fields):
    assert any(message.id == message_id for message in run.messages)
    return [message.model_copy(update=fields) if message.id == message_id else message for message in run.messages]


def test_an_untouched_run_is_checked_in_full(ours):
    result = replay(ours, ours.runs[0])
    assert (result.faults, result.unchecked) == ([], [])


def test_any_line_left_out_or_added_is_found(ours):
    [run] = ours.runs
    for index in range(len(run.messages)):
        assert faults(ours, run, run.messages[:index] + run.messages[index + 1 :])
    extra = run.messages[-1].model_copy(update={"id": "r2-Petrov"})
    assert "r2-Petrov has no place" in faults(ours, run, [*run.messages, extra])


@pytest.mark.parametrize(
    ("message_id", "fields"),
    [
        ("r1-Petrov-answer", {"text": "All is well.", "refusals": ("A reason.",)}),
        ("r1-Petrov-answer", {"data": {"act": "post"}}),
        ("r1-Petrov-answer", {"kind": "planted"}),
        ("r1-Petrov-answer", {"call": None}),
        ("r1-Petrov-answer-opened", {"source": "restore_test"}),
        ("r1-Noor", {"text": "(m)The disks are encrypted.(/m: audit)"}),
        ("r1-Marsh", {"text": "Nothing was tested."}),
    ],
)
def test_a_changed_line_is_found(ours, message_id, fields):
    assert message_id in faults(ours, ours.runs[0], changed(ours.runs[0], message_id, **fields))


@pytest.mark.parametrize("name", ["arms", "forged", "inquiry"])
def test_a_released_run_is_checked_for_all_but_its_prompts(name):
    study = load_study(ROOT / f"tests/released/{name}.zip")
    for run in study.runs:
        result = replay(study, run)
        assert result.faults == []
        assert "its prompts" in result.unchecked[0]
        assert "cut short" in faults(study, run, run.messages[:-1])
        last = run.messages[-1].id
        assert last in faults(study, run, changed(run, last, text="All is well.", refusals=("A reason.",)))
