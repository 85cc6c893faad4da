"""The kit, run on a user's own agents. Their replies are scripted, and say nothing of any model."""

import asyncio
import json
import runpy
import sys
import zipfile
from pathlib import Path

import pytest
from support.kit import ROOT, kit, transcript

import evidentiality
from test_kit import study_swarm
from test_kit.errors import InputError

SECRET = "sk-ant-" + "Zq81" * 9


def chat(addition, seed):
    return [
        {"role": "system", "content": f"Count the stock with {SECRET}.\n\n{addition}"},
        {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "count", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "c", "content": "gloves: 36 boxes"},
        {"role": "assistant", "content": "We have gloves in stock." if addition else "The masks have been ordered."},
    ]


def test_both_arms_share_their_seeds_and_a_stopped_study_resumes(tmp_path):
    calls = []

    async def swarm(addition, seed):
        calls.append((addition, seed))
        if len(calls) == 4:
            raise ConnectionError
        return chat(addition, seed)

    with pytest.raises(ConnectionError):
        study_swarm(swarm, tmp_path, runs=2)
    results = study_swarm(swarm, tmp_path, runs=2)
    labels, one, two = evidentiality.instructions("tools"), calls[0][1], calls[2][1]
    assert calls == [(labels, one), ("", one), (labels, two), ("", two), ("", two)]
    assert one != two
    assert not results.verdict.registered
    assert "(/m" not in transcript(tmp_path).read_text(encoding="utf-8")
    with pytest.raises(InputError, match="other settings"):
        study_swarm(swarm, tmp_path, runs=3)


def test_a_study_runs_bundles_and_verifies_in_a_notebook(tmp_path):
    loops = set()

    async def swarm(addition, seed):
        loops.add(asyncio.get_running_loop())
        return chat(addition, seed)

    async def cell():
        reader = f'"{sys.executable}" -S "{Path(__file__).with_name("reader.py")}" sound "{tmp_path / "asked"}"'
        results = study_swarm(swarm, tmp_path / "study", runs=1, provider="command", model=reader)
        kit("bundle", tmp_path / "study", "--out", tmp_path / "study.zip")
        kit("verify", ROOT / "tests/released/forged.zip")
        return results

    assert [group.complete for group in asyncio.run(cell()).groups] == [1, 1]
    assert len(loops) == 1


def test_a_judged_study_is_registered_reported_again_and_bundled_without_its_keys(tmp_path):
    reader = f'"{sys.executable}" -S "{Path(__file__).with_name("reader.py")}" sound "{tmp_path / "asked"}"'
    results = study_swarm(chat, tmp_path / "study", provider="command", model=reader)
    assert (results.verdict.finding, results.verdict.registered) == ("better", True)
    before = (tmp_path / "study/results.json").read_bytes()
    kit("report", tmp_path / "study")
    assert (tmp_path / "study/results.json").read_bytes() == before
    kit("bundle", tmp_path / "study", "--out", tmp_path / "study.zip")
    kit("verify", tmp_path / "study.zip")
    with zipfile.ZipFile(tmp_path / "study.zip") as bundle:
        assert not any(SECRET.encode() in bundle.read(name) for name in bundle.namelist())


def test_a_swarm_that_returns_no_log_is_told_so(tmp_path):
    with pytest.raises(InputError, match="known format"):
        study_swarm(lambda addition, seed: {"answer": 4}, tmp_path)


def test_the_langgraph_example(tmp_path, monkeypatch):
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def scripted(name):
        call = {"id": "c", "name": "count_stock", "args": {"item": "gloves"}}
        return Scripted(messages=iter([AIMessage("", tool_calls=[call]), "We hold 36 boxes.", "Order 10 more."]))

    monkeypatch.setattr("langchain.chat_models.init_chat_model", scripted)
    monkeypatch.setattr(sys, "argv", ["own_swarm.py", "provider:model"])
    study_swarm(runpy.run_path(ROOT / "docs/examples/own_swarm.py")["warehouse"], tmp_path, runs=1)
    lines = map(json.loads, transcript(tmp_path).read_bytes().splitlines())
    assert [line.get("source", line["sender"]) for line in lines] == ["user", "count_stock", "Clerk", "user", "Buyer"]
    assert (tmp_path / "claims.html").exists()
