import asyncio
from itertools import count

import pytest

pytest.importorskip("agents")

import agents
from agents import Agent, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import BaseModel
from support.guard_texts import FALSE, REFUSAL, SHEET, TRUE, count_sheet

from evidentiality import Ledger
from evidentiality.guards import RefusedError
from evidentiality.guards.openai_agents import LedgerGuard

agents.set_tracing_disabled(True)
call_ids = count()


def call(name, **arguments):
    return function_call(name, arguments, call_id=f"call-{next(call_ids)}")


def agent(name, *turns, **options):
    steps = [[assistant_message(item) if isinstance(item, str) else item for item in turn] for turn in turns]
    options.setdefault("tools", [agents.function_tool(count_sheet)])
    return Agent(name=name, model=ScriptedModel(steps), **options)


def run(agent, guard=None, **options):
    return asyncio.run((guard or LedgerGuard(Ledger())).run(agent, "How much stock is there?", **options))


def last_prompt(agent):
    return str(agent.model.last_call.input)


@pytest.mark.parametrize("in_session", [False, True])
def test_a_refused_output_is_sent_back_with_the_run_so_far(in_session):
    ames = agent("Ames", [call("count_sheet")], [FALSE], [TRUE])
    assert run(ames, session=agents.SQLiteSession("test") if in_session else None).final_output == TRUE
    assert [last_prompt(ames).count(text) for text in ("How much", "function_call_output", FALSE, REFUSAL)] == [
        1,
        1,
        1,
        1,
    ]


def test_the_last_refusal_raises():
    with pytest.raises(RefusedError, match="from Ames"):
        run(agent("Ames", [FALSE], [FALSE]), LedgerGuard(Ledger(), retries=1))


def test_a_refused_hand_off_is_sent_back_and_the_next_agent_never_sees_it():
    brook = agent("Brook", [TRUE])
    turns = [call("count_sheet")], [FALSE, call("transfer_to_brook")], [TRUE, call("transfer_to_brook")]
    ames = agent("Ames", *turns, handoffs=[brook])
    assert run(ames).last_agent.name == "Brook"
    assert REFUSAL in last_prompt(ames)
    assert TRUE in last_prompt(brook) and SHEET in last_prompt(brook)
    assert "50 tonnes" not in last_prompt(brook)


def test_what_was_said_in_an_earlier_turn_is_checked_at_the_hand_off():
    ames = agent("Ames", [FALSE, call("count_sheet")], [call("transfer_to_brook")], handoffs=[agent("Brook")])
    with pytest.raises(RefusedError, match="from Ames"):
        run(ames, LedgerGuard(Ledger(), retries=0))


def test_a_refused_output_is_not_handed_on_later():
    brook = agent("Brook", ["Done."])
    run(agent("Ames", [FALSE], [call("transfer_to_brook")], handoffs=[brook]))
    assert "50 tonnes" not in last_prompt(brook)


def test_a_refused_hand_off_stays_hidden_when_the_next_agent_is_sent_back():
    brook = agent("Brook", ["(m)It is late.(/m: diary)"], ["Done."])
    run(agent("Ames", [FALSE, call("transfer_to_brook")], [call("transfer_to_brook")], handoffs=[brook]))
    assert "50 tonnes" not in last_prompt(brook)


def test_arguments_are_checked_before_the_application_s_callback_and_filter():
    class Brief(BaseModel):
        claim: str

    seen = []

    def own_filter(data):
        seen.append("50 tonnes" in str([item.raw_item for item in data.pre_handoff_items]))
        return data

    to_brook = agents.handoff(
        agent("Brook", ["Done."]),
        input_type=Brief,
        on_handoff=lambda context, brief: seen.append(brief.claim),
        input_filter=own_filter,
    )
    turns = [call("count_sheet")], [call("transfer_to_brook", claim=FALSE)], [call("transfer_to_brook", claim=TRUE)]
    run(agent("Ames", *turns, handoffs=[to_brook]))
    assert seen == [TRUE, False]


def test_every_agent_down_the_chain_is_guarded_and_cycles_are_fine():
    brook = agent("Brook", ["The stock will last 18 days.", call("transfer_to_ames")])
    ames = agent("Ames", ["(g)The stock will last about 18 days.(/g)", call("transfer_to_brook")], handoffs=[brook])
    brook.handoffs.append(ames)
    with pytest.raises(RefusedError, match="from Brook"):
        run(ames, LedgerGuard(Ledger(), retries=0))
    assert (ames.hooks, ames.handoffs, ames.output_guardrails) == (None, [brook], [])


def test_another_agent_s_answer_is_no_source():
    helper = agent("Brook", [SHEET]).as_tool("count_sheet", "Ask Brook.")
    with pytest.raises(RefusedError):
        run(agent("Ames", [call("count_sheet", input="?")], [TRUE], tools=[helper]), LedgerGuard(Ledger(), retries=0))


def test_the_application_s_hooks_filter_and_guardrails_still_run():
    events = []

    class Hooks(agents.AgentHooks):
        async def on_start(self, context, agent):
            events.append("start")

        async def on_tool_end(self, context, agent, tool, result):
            events.append(result)

    never = agents.OutputGuardrail(lambda *_: agents.GuardrailFunctionOutput("mine", tripwire_triggered=True))
    brook = agent("Brook", [TRUE], output_guardrails=[never])
    ames = agent("Ames", [call("count_sheet")], [call("transfer_to_brook")], hooks=Hooks(), handoffs=[brook])
    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        run(ames, run_config=RunConfig(handoff_input_filter=lambda data: events.append("filter") or data))
    assert events == ["start", SHEET, "filter"]


def test_a_streamed_run_is_guarded_too():
    guard, brook = LedgerGuard(Ledger()), agent("Brook", [FALSE])
    ames = agent("Ames", [FALSE, call("transfer_to_brook")], [call("transfer_to_brook")], handoffs=[brook])

    async def stream():
        async for _ in Runner.run_streamed(guard.protect(ames), "?", run_config=guard.run_config()).stream_events():
            pass

    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        asyncio.run(stream())
    assert REFUSAL in last_prompt(ames) and "50 tonnes" not in last_prompt(brook)


def test_a_protected_agent_used_as_a_tool_cannot_return_a_refused_answer():
    guard = LedgerGuard(Ledger())
    ames = agent(
        "Ames", [call("ask", input="?")], ["Done."], tools=[guard.protect(agent("Brook", [FALSE])).as_tool("ask", "")]
    )
    run(ames, guard)
    assert "function_call_output" in last_prompt(ames) and "50 tonnes" not in last_prompt(ames)
