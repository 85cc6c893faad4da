"""What every guard does alike, through each framework's own runner."""

import functools
import logging

import pytest
from support.frameworks import MODELS, RUNNERS
from support.guarded import AS_FACT, FALSE, GUESS, QUESTION, REFUSAL, SHEET, TRUE, Use, count_sheet

from evidentiality import Ledger, instructions, strip
from evidentiality.guards import RefusedError


@pytest.fixture(params=RUNNERS, ids=lambda runner: runner.__name__.removeprefix("run_"))
def run(request):
    def run(script, ledger=None, tools=(count_sheet,), name="Ames", **options):
        return request.param(script, list(tools), ledger, name=name, **options)

    run.model = MODELS[request.param.__name__.split("_")[1]]
    return run


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send_email(sent):
    def send_email(body: str) -> str:
        """Send an email."""
        sent.append(body)
        return "Sent."

    return send_email


def records(ledger, kind):
    return [record for record in ledger.records if record["kind"] == kind]


def test_refuse_sends_the_draft_back_with_the_reasons(run):
    decisions = []
    ran = run([Use(), FALSE, TRUE], on_verdict=decisions.append)
    assert ran.output == TRUE
    assert FALSE in ran.prompts[-1] and REFUSAL in ran.prompts[-1]
    assert [(each.outcome, each.sender, each.delivered) for each in decisions] == [
        ("sent_back", "Ames", ""),
        ("passed", "Ames", TRUE),
    ]


def test_the_last_refusal_raises_with_the_verdict(run):
    with pytest.raises(RefusedError, match="from Ames") as refused:
        run([Use(), FALSE, FALSE], retries=1)
    assert "(m)" not in refused.value.verdict.repaired


def test_repair_delivers_the_same_words_without_the_unearned_label(run):
    ran = run([Use(), f"{TRUE} {FALSE}"], mode="repair", retries=0)
    assert ran.output.startswith(TRUE) and ran.output.count("(m)") == 1
    assert "Stock on hand is 50 tonnes." in strip(ran.output)


def test_observe_changes_nothing_and_reports_without_the_text(run, send_email, sent, caplog):
    script = [Use(), Use("send_email", {"body": FALSE}), FALSE]
    ran = run(script, tools=[count_sheet, send_email], mode="observe", actions=["send_email"], retries=0)
    assert (ran.output, sent) == (FALSE, [FALSE])
    warnings = [each for each in caplog.records if each.name == "evidentiality.guards"]
    assert [(each.levelno, vars(each)["evidentiality.outcome"]) for each in warnings] == [
        (logging.WARNING, "observed")
    ] * 2
    assert "tonnes" not in str([vars(each) for each in warnings])


def test_each_call_and_the_user_s_words_are_recorded_once(run):
    def weigh(bay: str) -> str:
        """Weigh a bay."""
        return f"{len(bay)} tonnes"

    ledger = Ledger()
    run(
        [Use("weigh", {"bay": "north"}), Use("weigh", {"bay": "east"}), Use(), FALSE, TRUE],
        ledger,
        [weigh, count_sheet],
    )
    assert [(each["tool"], each["result"], each["agent"]) for each in records(ledger, "call")] == [
        ("weigh", "5 tonnes", "Ames"),
        ("weigh", "4 tonnes", "Ames"),
        ("count_sheet", SHEET, "Ames"),
    ]
    assert records(ledger, "call")[0]["arguments"] == {"bay": "north"}
    said = [(each["sender"], each["text"]) for each in records(ledger, "message")]
    assert said.count(("user", QUESTION)) == said.count(("Ames", TRUE)) == 1


def test_an_error_message_is_no_evidence(run):
    @functools.wraps(count_sheet)
    def failing():
        raise OSError(SHEET)

    ledger = Ledger()
    with pytest.raises(RefusedError):
        run([Use(), TRUE], ledger, [failing], retries=0)
    assert [each["failed"] for each in records(ledger, "call")] == [True]


@pytest.mark.parametrize("as_object", [False, True])
def test_a_tool_that_hands_on_an_mcp_error_has_failed(run, as_object):
    from mcp.types import CallToolResult

    def count_sheet():
        """Ask an MCP server."""
        result = {"content": [{"type": "text", "text": SHEET}], "isError": True}
        return CallToolResult.model_validate(result) if as_object else result

    with pytest.raises(RefusedError):
        run([Use(), TRUE], tools=[count_sheet], retries=0)


def test_a_tool_that_returns_a_model_s_words_gives_a_message(run):
    ledger = Ledger()
    with pytest.raises(RefusedError):
        run([Use(), TRUE], ledger, retries=0, not_sources="count_sheet")
    assert not records(ledger, "call") and SHEET in [each["text"] for each in records(ledger, "message")]


@pytest.mark.parametrize("mode", ["refuse", "repair"])
def test_a_guess_does_not_leave_in_an_email(run, send_email, sent, mode):
    ledger = Ledger()
    run([GUESS], ledger, name="Brook")
    script = [Use(), Use("send_email", {"body": AS_FACT}), Use("send_email", {"body": "We have 41 tonnes."}), "Over."]
    ran = run(script, ledger, [count_sheet, send_email], actions=["send_*"], mode=mode)
    assert sent == ["We have 41 tonnes."]
    assert "This call was not made" in ran.prompts[2]
    assert [each["failed"] for each in records(ledger, "call")] == [False, True, False]


def test_a_guess_pasted_into_the_next_agent_s_prompt_is_not_the_user_s(run):
    ledger = Ledger()
    guess = run(["The stock will probably last about 18 days."], ledger, name="Brook").output
    with pytest.raises(RefusedError, match="from Ames"):
        run([AS_FACT], ledger, question=f"Plan the week. {guess}", retries=0)
    assert "18 days" not in str([each for each in records(ledger, "message") if each["sender"] == "user"])


def test_two_conversations_share_documents_and_no_evidence(run):
    ledger = Ledger()
    assert run([Use(), TRUE], ledger, thread="one").output == TRUE
    ledger.add_source("rota", "Brook works on Friday.")
    rota = "(m)Brook works on Friday.(/m: rota, `Brook works on Friday`)"
    assert run([TRUE, rota], ledger, thread="two").output == rota
    assert run([TRUE], ledger, thread="one", name="Brook", retries=0).output == TRUE


def test_with_no_ledger_each_run_starts_afresh(run):
    run([Use(), TRUE])
    with pytest.raises(RefusedError):
        run([TRUE], retries=0)


def test_a_store_carries_a_conversation_to_a_new_guard(run, tmp_path):
    run([Use(), TRUE], thread="one", store=tmp_path)
    assert run([TRUE], thread="one", store=tmp_path, retries=0).output == TRUE
    with pytest.raises(RefusedError):
        run([TRUE], thread="two", store=tmp_path, retries=0)


def test_the_instructions_are_added_once_if_asked_for_and_are_not_the_user_s_words(run):
    ledger = Ledger()
    assert instructions() not in run(["Hello."]).prompts[0]
    prompt = run([Use(), TRUE], ledger, instructions=True).prompts[-1]
    assert prompt.count(instructions()) == 1 and "Be brief." in prompt
    assert all("(m)" not in each["text"] for each in records(ledger, "message") if each["sender"] == "user")


def test_the_framework_s_own_model_can_be_the_reader(run):
    decisions = []
    run([Use(), TRUE], reader=run.model(["Not an answer."]), on_verdict=decisions.append)
    nonsense = Ledger(reader=lambda prompt: "Not an answer.")
    nonsense.add_call("count_sheet", {}, SHEET)
    assert decisions[-1].verdict.reader_error == nonsense.check(TRUE, "Ames").reader_error != ""
