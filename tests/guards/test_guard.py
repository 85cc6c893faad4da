"""The policy itself, with no framework."""

import asyncio
import importlib
import logging
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from support.guarded import FALSE, SHEET, TRUE, sync

from evidentiality import Ledger
from evidentiality.guards import Guard, RefusedError


def counted(guard, name=None):
    conversation = guard.conversation(name)
    conversation.record("count_sheet", {}, SHEET, id="1")
    return conversation


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ledger": "mine"}, "Expected a Ledger, not str"),
        ({"mode": "warn"}, "'refuse', 'repair' or 'observe'"),
        ({"retries": -1}, "0 or more"),
        ({"reader": object()}, "reader must be a function"),
        ({"ledger": lambda context: None}, "returned NoneType"),
        ({"action": ["pay"]}, "action"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Guard(**options).conversation()


@pytest.mark.parametrize(
    ("module", "framework", "extra"),
    [
        ("langchain", "langchain.agents.middleware", "langchain"),
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("crewai", "crewai", "crewai"),
    ],
)
def test_a_missing_framework_names_its_extra(monkeypatch, module, framework, extra):
    monkeypatch.setitem(sys.modules, framework, None)
    monkeypatch.delitem(sys.modules, f"evidentiality.guards.{module}", raising=False)
    with pytest.raises(ModuleNotFoundError, match=rf"\[{extra}\]"):
        importlib.import_module(f"evidentiality.guards.{module}")


def test_a_repair_puts_each_string_back_in_its_place():
    @dataclass(frozen=True)
    class Report:
        tonnes: int
        notes: dict

    report = Report(41, {"kept": (TRUE, "", "Two\n\n\f\n\nparts"), "wrong": [f"\n{FALSE}\n"], "again": TRUE})
    repaired = counted(Guard(mode="repair")).review(report, "Ames").deliver(report)
    (wrong,) = repaired.notes.pop("wrong")
    assert repaired == Report(41, {"kept": report.notes["kept"], "again": TRUE})
    assert wrong.startswith("\n(g)Stock on hand is 50 tonnes.") and wrong.endswith(")\n")
    assert FALSE in report.notes["wrong"][0]


@pytest.mark.parametrize("mode", ["repair", "observe"])
def test_only_refuse_raises_when_the_ledger_does(mode, caplog):
    too_long = "secret " * 1_000_000
    decision = Guard(mode=mode).conversation().review(too_long, "Ames")
    assert (decision.outcome, decision.delivered == too_long) == ("unchecked", True)
    assert "TextTooLongError" in caplog.text and "secret" not in caplog.text
    with pytest.raises(ValueError):
        Guard().conversation().review(too_long, "Ames")


def test_a_callback_may_be_async_and_cannot_break_the_agent(caplog):
    seen = []

    async def watch(decision):
        seen.append(decision.outcome)
        raise OSError

    conversation = counted(Guard(on_verdict=watch))
    assert conversation.review(TRUE, "Ames").allowed and sync(conversation.areview(FALSE, "Ames")).feedback
    assert seen == ["passed", "sent_back"] and caplog.text.count("on_verdict failed with OSError") == 2


@pytest.mark.parametrize("log_text", [False, True])
def test_logging_and_opentelemetry_get_the_text_only_if_asked(log_text, caplog, monkeypatch):
    sdk = pytest.importorskip("opentelemetry.sdk.logs")
    from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor

    provider, exporter = sdk.LoggerProvider(), InMemoryLogRecordExporter()
    provider.add_log_record_processor(SimpleLogRecordProcessor(exporter))
    monkeypatch.setattr("opentelemetry.logs.get_logger", provider.get_logger)
    caplog.set_level(logging.INFO, "evidentiality")
    conversation = counted(Guard(log_text=log_text), "one")
    conversation.review(FALSE, "Ames")
    conversation.review(TRUE, "Ames")

    events = [each.log_record for each in exporter.get_finished_logs()]
    assert [(each.event_name, each.attributes["gen_ai.evaluation.score.label"]) for each in events] == [
        ("gen_ai.evaluation.result", "fail"),
        ("gen_ai.evaluation.result", "pass"),
    ]
    assert events[0].attributes["gen_ai.conversation.id"] == "one"
    assert [each.levelname for each in caplog.records] == ["WARNING", "INFO"]
    assert "quote_not_found" in events[0].attributes["evidentiality.codes"] and "quote_not_found" in caplog.text
    assert ("tonnes" in str(dict(events[0].attributes))) == ("tonnes" in caplog.text) == log_text


def test_a_slow_reader_does_not_block_the_event_loop():
    reading, loop_ran, waits = threading.Event(), threading.Event(), []

    def reader(prompt):
        reading.set()
        waits.append(loop_ran.wait(20))
        return ""

    async def meanwhile():
        await asyncio.to_thread(reading.wait, 20)
        loop_ran.set()

    async def both():
        await asyncio.gather(counted(Guard(reader=reader)).areview(TRUE, "Ames"), meanwhile())

    sync(both())
    assert waits == [True]


def test_workers_add_to_one_stored_conversation_and_a_torn_write_loses_only_itself(tmp_path):
    def work(number):
        Guard(store=tmp_path).conversation("../one").record("weigh", {}, f"{number} " * 5000, id=str(number // 2))

    work(0)
    (journal,) = tmp_path.iterdir()
    with journal.open("ab") as file:
        file.write(b'\n{"format": 1, "reco')
    with ThreadPoolExecutor(8) as workers:
        list(workers.map(work, range(40)))
    assert len(Guard(store=tmp_path).conversation("../one").ledger.records) == 20
    assert journal.stat().st_mode & 0o077 == 0


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    counted(Guard(store=tmp_path), "one")
    next(tmp_path.iterdir()).write_bytes(b'{"format": 2}')
    with pytest.raises(ValueError, match="format 2"):
        Guard(store=tmp_path).conversation("one")


def test_the_given_ledger_is_the_first_conversation_s():
    guard = Guard(ledger := Ledger())
    counted(guard, "one")
    assert ledger.check(TRUE, "Ames").allowed and not guard.conversation("two").review(TRUE, "Ames").allowed


def test_a_refusal_can_cross_between_processes():
    with pytest.raises(RefusedError) as refused:
        counted(Guard(retries=0)).review(FALSE, "Ames", 0)
    assert str(pickle.loads(pickle.dumps(refused.value))) == str(refused.value)
