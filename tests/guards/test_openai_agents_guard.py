import asyncio
from pathlib import Path

import pytest

pytest.importorskip("agents")

import agents
from agents import Agent, RunConfig, Runner, RunState
from agents.mcp import MCPServerStdio
from openai.types.responses import ResponseFileSearchToolCall
from openai.types.responses.response_output_item import McpCall
from pydantic import BaseModel
from support.frameworks import openai_model
from support.guarded import (
    AS_FACT,
    FALSE,
    GUESS,
    MCP_SERVER,
    QUESTION,
    REFUSAL,
    SHEET,
    TRUE,
    Use,
    count_sheet,
    in_another_process,
    sync,
)

from evidentiality import Ledger
from evidentiality.guards import RefusedError
from evidentiality.guards.openai_agents import LedgerGuard

TO_BROOK = Use("transfer_to_brook")


class Brief(BaseModel):
    claim: str


def agent(name, *script, **options):
    options.setdefault("tools", [agents.function_tool(count_sheet)])
    return Agent(name=name, model=openai_model(script), **options)


def run(agent, guard=None, input=QUESTION, **options):
    return sync((guard or LedgerGuard(Ledger())).run(agent, input, **options))


def strict(**options):
    return LedgerGuard(retries=0, **options)


def last_prompt(agent):
    return str(agent.model.last_call.input)


def test_a_refused_output_is_sent_back_in_the_same_run_and_is_not_kept():
    ames, session = agent("Ames", Use(), FALSE, TRUE), agents.SQLiteSession("test")
    result = run(ames, session=session)
    assert (result.final_output, len(result.raw_responses)) == (TRUE, 3)
    assert {last_prompt(ames).count(text) for text in (QUESTION, "function_call_output", FALSE, REFUSAL)} == {1}
    assert "50 tonnes" not in str([result.to_input_list(), sync(session.get_items())])


def test_a_structured_output_is_sent_back_or_repaired():
    script = [Use(), *(Brief(claim=claim).model_dump_json() for claim in (FALSE, TRUE))]
    assert run(agent("Ames", *script, output_type=Brief)).final_output.claim == TRUE
    claim = run(agent("Ames", *script, output_type=Brief), LedgerGuard(mode="repair")).final_output.claim
    assert "50 tonnes" in claim and "(m)" not in claim


@pytest.mark.parametrize("config", [None, RunConfig(nest_handoff_history=True)])
def test_a_refused_hand_off_is_sent_back_and_the_next_agent_never_sees_it(config):
    brook = agent("Brook", TRUE)
    ames = agent("Ames", [FALSE, Use()], [FALSE, TO_BROOK], [TRUE, TO_BROOK], handoffs=[brook])
    assert run(ames, run_config=config).last_agent.name == "Brook"
    assert REFUSAL in last_prompt(ames)
    assert TRUE in last_prompt(brook) and SHEET in last_prompt(brook)
    assert "50 tonnes" not in last_prompt(brook)


@pytest.mark.parametrize("mode", ["refuse", "repair"])
def test_arguments_are_checked_before_the_application_s_callback_and_filter(mode):
    claims, filtered = [], []
    to_brook = agents.handoff(
        agent("Brook", "Over."),
        input_type=Brief,
        on_handoff=lambda context, brief: claims.append(brief.claim),
        input_filter=lambda data: filtered.append(str([item.raw_item for item in data.pre_handoff_items])) or data,
    )
    script = [Use("transfer_to_brook", {"claim": claim}) for claim in (FALSE, TRUE)]
    run(agent("Ames", Use(), *script, handoffs=[to_brook]), LedgerGuard(mode=mode))
    assert len(claims) == len(filtered) == 1 and FALSE not in claims + filtered and FALSE not in filtered[0]
    assert ("50 tonnes" in claims[0]) == (mode == "repair")


def test_every_agent_down_the_chain_is_guarded_and_cycles_are_fine():
    brook = agent("Brook", [AS_FACT, Use("transfer_to_ames")])
    ames = agent("Ames", [GUESS, TO_BROOK], handoffs=[brook])
    brook.handoffs.append(ames)
    with pytest.raises(RefusedError, match="from Brook"):
        run(ames, strict())
    assert (ames.hooks, ames.handoffs, ames.output_guardrails) == (None, [brook], [])
    assert not ames.tools[0].tool_input_guardrails


def test_another_agent_s_answer_is_no_source():
    helper = agent("Brook", SHEET).as_tool("count_sheet", "Ask Brook.")
    with pytest.raises(RefusedError):
        run(agent("Ames", Use("count_sheet", {"input": "?"}), TRUE, tools=[helper]), strict())


def test_a_protected_subagent_is_sent_back_and_shares_its_evidence():
    guard = LedgerGuard()
    helper = guard.protect(agent("Brook", Use(), FALSE, TRUE)).as_tool("ask", "")
    ames = agent("Ames", Use("ask", {"input": "?"}), TRUE, tools=[helper])
    assert run(ames, guard).final_output == TRUE
    assert "50 tonnes" not in last_prompt(ames)


def test_the_application_s_hooks_filter_and_guardrails_still_run():
    events = []

    class Hooks(agents.AgentHooks):
        async def on_start(self, context, agent):
            events.append("start")

        async def on_tool_end(self, context, agent, tool, result):
            events.append(result)

    never = agents.OutputGuardrail(lambda *_: agents.GuardrailFunctionOutput("mine", tripwire_triggered=True))
    ames = agent("Ames", Use(), TO_BROOK, hooks=Hooks(), handoffs=[agent("Brook", TRUE, output_guardrails=[never])])
    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        run(ames, run_config=RunConfig(handoff_input_filter=lambda data: events.append("filter") or data))
    assert events == ["start", SHEET, "filter"]


def test_a_repair_leaves_each_message_in_its_place():
    output = run(agent("Ames", Use(), [FALSE, TRUE]), LedgerGuard(mode="repair")).final_output
    assert output == TRUE


def test_a_clone_of_a_guarded_agent_still_guards_its_actions():
    guard = LedgerGuard(actions=["count_sheet"])
    ames = guard.protect(agent("Ames", Use(arguments={"note": FALSE}), "Over.")).clone(name="Brook")
    sync(Runner.run(ames, QUESTION))
    assert "This call was not made" in last_prompt(ames)


def test_concurrent_runs_of_one_guard_share_no_evidence():
    async def both():
        runs = [guard.run(each, QUESTION) for each in (agent("Ames", Use(), TRUE), late)]
        return await asyncio.gather(*runs, return_exceptions=True)

    @agents.function_tool
    async def wait() -> str:
        await counted_already.wait()
        return "Waited."

    counted_already = asyncio.Event()
    guard = strict(on_verdict=lambda decision: counted_already.set())
    late = agent("Brook", Use("wait"), TRUE, tools=[wait])
    counted, uncounted = sync(both())
    assert counted.final_output == TRUE and isinstance(uncounted, RefusedError)


def test_a_time_out_is_a_failed_call():
    @agents.function_tool(name_override="count_sheet", timeout=0.01, timeout_error_function=lambda *_: SHEET)
    async def slow() -> str:
        await asyncio.sleep(60)

    with pytest.raises(RefusedError):
        run(agent("Ames", Use(), TRUE, tools=[slow]), strict())


def test_an_mcp_result_with_is_error_is_a_failure_now_and_in_the_session():
    async def converse():
        async with MCPServerStdio({"command": MCP_SERVER[0], "args": MCP_SERVER[1:]}, True, None, 60) as server:
            options, session = {"tools": [], "mcp_servers": [server]}, agents.SQLiteSession("test")
            await strict().run(agent("Ames", Use(), TRUE, **options), QUESTION)
            failing = agent("Ames", Use(arguments={"fail": True}), TRUE, "Sorry.", **options)
            assert (await LedgerGuard().run(failing, QUESTION, session=session)).final_output == "Sorry."
        with pytest.raises(RefusedError):
            await strict().run(agent("Ames", TRUE), QUESTION, session=session)

    sync(converse())


def test_a_hosted_tool_s_result_is_evidence_unless_it_failed():
    search = ResponseFileSearchToolCall(
        id="1", type="file_search_call", queries=["stock"], status="completed", results=[{"text": SHEET}]
    )
    run(agent("Ames", [search, TRUE.replace("count_sheet", "file_search")]), strict())
    hosted = {"id": "2", "type": "mcp_call", "name": "count_sheet", "arguments": "{}", "server_label": "stock"}
    run(agent("Ames", [McpCall(**hosted, output=SHEET), TRUE]), strict())
    with pytest.raises(RefusedError):
        run(agent("Ames", [McpCall(**hosted, output=SHEET, status="failed"), TRUE]), strict())


@pytest.mark.parametrize("ledger", [Ledger, lambda: None])
def test_history_kept_at_the_server_is_followed_through_hand_offs_and_retries(ledger):
    guard, brook = LedgerGuard(ledger()), agent("Brook", FALSE, TRUE)
    first = run(agent("Ames", Use(), "Counted."), guard, auto_previous_response_id=True)
    ames = agent("Ames", [FALSE, TO_BROOK], TO_BROOK, handoffs=[brook])
    assert run(ames, guard, previous_response_id=first.last_response_id).final_output == TRUE
    assert len(brook.model.last_call.input) == 1 and REFUSAL in last_prompt(brook)


def approving(*script, sent=None):
    @agents.function_tool(needs_approval=True)
    def send_email(body: str) -> str:
        sent.append(body)
        return "Sent."

    brook = agent("Brook", *script, tools=[send_email])
    return agent("Ames", Use(), [GUESS, TO_BROOK], handoffs=[brook])


def until_approval(folder):
    result = run(approving(Use("send_email", {"body": AS_FACT})), session=agents.SQLiteSession("1", f"{folder}/db"))
    Path(folder, "state").write_text(result.to_state().to_string(), encoding="utf-8")


def test_a_run_state_and_a_session_are_guarded_in_another_process(tmp_path):
    in_another_process(__file__, "until_approval", tmp_path)
    for load_with in (lambda agent: agent, LedgerGuard().protect):
        ames = approving(FALSE, TRUE, sent=(sent := []))
        state = sync(RunState.from_string(loaded := load_with(ames), (tmp_path / "state").read_text(encoding="utf-8")))
        state.approve(state.get_interruptions()[0])
        assert run(loaded, LedgerGuard(actions=["send_email"]), state).final_output == TRUE
        assert not sent
    session = agents.SQLiteSession("1", tmp_path / "db")
    assert run(agent("Cole", AS_FACT, TRUE), LedgerGuard(), session=session).final_output == TRUE


def test_an_approved_action_that_is_borne_out_runs_on_resuming():
    guard = LedgerGuard(actions=["send_email"])
    ames = approving(Use("send_email", {"body": "We have 41 tonnes."}), FALSE, TRUE, sent=(sent := []))
    state = run(ames, guard).to_state()
    state.approve(state.get_interruptions()[0])
    assert (run(ames, guard, state).final_output, sent) == (TRUE, ["We have 41 tonnes."])


def test_the_run_config_stops_an_agent_that_is_not_guarded():
    with pytest.raises(agents.UserError, match="Ames is not guarded"):
        sync(Runner.run(agent("Ames", FALSE), QUESTION, run_config=LedgerGuard().run_config()))


async def streamed_text(start):
    deltas = []
    async for event in start().stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            deltas.append(event.data.delta)
    return "".join(deltas)


@pytest.mark.parametrize("mode", ["refuse", "repair", "observe"])
def test_the_guard_s_stream_holds_only_what_is_delivered(mode):
    decisions = []
    guard, ames = LedgerGuard(mode=mode, on_verdict=decisions.append), agent("Ames", Use(), FALSE, TRUE)
    text = sync(streamed_text(lambda: guard.run_streamed(ames, QUESTION)))
    assert text == "".join(each.delivered for each in decisions) != ""
    assert (FALSE in text) == (mode == "observe")


def test_the_guard_s_stream_ends_with_the_last_refusal():
    with pytest.raises(RefusedError):
        sync(streamed_text(lambda: strict().run_streamed(agent("Ames", FALSE), QUESTION)))


def test_the_sdk_s_own_stream_trips_on_a_refused_output():
    guard, brook = LedgerGuard(Ledger()), agent("Brook", FALSE)
    ames = agent("Ames", [FALSE, TO_BROOK], TO_BROOK, handoffs=[brook])
    with pytest.raises(agents.OutputGuardrailTripwireTriggered) as tripped:
        sync(streamed_text(lambda: Runner.run_streamed(guard.protect(ames), "?", run_config=guard.run_config())))
    assert not tripped.value.guardrail_result.output.output_info.allowed
    assert REFUSAL in last_prompt(ames) and "50 tonnes" not in last_prompt(brook)
