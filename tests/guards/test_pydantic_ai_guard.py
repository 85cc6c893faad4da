import time
from pathlib import Path

import pytest

pytest.importorskip("pydantic_ai")

from pydantic import BaseModel
from pydantic_ai import Agent, UnexpectedModelBehavior
from pydantic_ai.messages import ModelMessagesTypeAdapter, NativeToolCallPart, NativeToolReturnPart
from support.frameworks import pydantic_model
from support.guarded import (
    AS_FACT,
    FALSE,
    GUESS,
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
from evidentiality.guards.pydantic_ai import LedgerCapability, ledger_validator


class Report(BaseModel):
    claims: list[str]


def agent(script, name="Ames", tools=(count_sheet,), output_type=str, **options):
    capabilities = [LedgerCapability(**options)]
    return Agent(pydantic_model(script), name=name, tools=tools, output_type=output_type, capabilities=capabilities)


def validated(script, validator, **options):
    made = Agent(pydantic_model([Use(), *script]), name="Ames", tools=[count_sheet], **options)
    made.output_validator(validator)
    return made


def run(agent, **options):
    return sync(agent.run(QUESTION, **options))


def report(*claims):
    return Use("final_result", {"claims": claims and list(claims)})


def test_a_refused_draft_is_in_no_part_of_the_history():
    result = run(agent([[FALSE, Use()], Use(), FALSE, TRUE]))
    assert result.output == TRUE
    assert "50 tonnes" not in str([message.parts for message in result.all_messages()])


def test_a_structured_output_and_the_text_beside_it_are_checked():
    script = [Use(), report(FALSE), [FALSE, report(TRUE)], report(TRUE, TRUE)]
    assert run(agent(script, output_type=Report)).output.claims == [TRUE, TRUE]
    kept, repaired = run(agent([Use(), report(TRUE, FALSE)], output_type=Report, mode="repair")).output.claims
    assert kept == TRUE and "50 tonnes" in repaired and "(m)" not in repaired


def test_a_tool_that_ran_at_the_provider_is_a_source():
    native = [NativeToolCallPart("count_sheet", {}, "1"), NativeToolReturnPart("count_sheet", SHEET, "1")]
    assert run(agent([[*native, TRUE]], retries=0)).output == TRUE


def asking(subagent):
    async def ask(question: str):
        return (await subagent.run(question)).output

    return ask


@pytest.mark.parametrize(("reply", "output_type"), [(SHEET, str), (report(SHEET), Report)])
def test_an_unguarded_subagent_s_answer_is_known_and_is_no_source(reply, output_type):
    brook = Agent(pydantic_model([reply]), output_type=output_type)
    script = [Use("ask", {"question": "?"}), TRUE.replace("count_sheet", "ask")]
    with pytest.raises(RefusedError):
        run(agent(script, tools=[asking(brook)], retries=0))


def first_turn(path):
    brook = agent([Use(), GUESS], "Brook")
    Path(path).write_bytes(
        run(agent([Use("ask", {"question": "?"}), "Over."], tools=[asking(brook)])).all_messages_json()
    )


def test_the_history_carries_even_a_subagent_s_evidence_to_another_process(tmp_path):
    in_another_process(__file__, "first_turn", tmp_path / "history")
    history = ModelMessagesTypeAdapter.validate_json((tmp_path / "history").read_bytes())
    assert run(agent([AS_FACT, TRUE]), message_history=history).output == TRUE


def test_a_stream_of_events_marks_the_draft_off_from_its_retry():
    async def kinds():
        async with agent([Use(), FALSE, TRUE]).run_stream_events(QUESTION) as events:
            return [type(event).__name__ async for event in events]

    marks = [kind for kind in sync(kinds()) if kind in ("PartStartEvent", "ModelResponseRejectedEvent")]
    assert marks[-3:] == ["PartStartEvent", "ModelResponseRejectedEvent", "PartStartEvent"]


async def streamed(agent):
    async with agent.run_stream(QUESTION) as result:
        return [text async for text in result.stream_output(debounce_by=None)]


def test_run_stream_cannot_ask_again_and_raises():
    assert sync(streamed(agent([Use(), TRUE])))[-1] == TRUE

    async def output():
        async with agent([Use(), FALSE, TRUE], reader=lambda prompt: time.sleep(0.05)).run_stream(QUESTION) as result:
            given.append(await result.get_output())

    given = []
    with pytest.raises(RefusedError):
        sync(output())
    assert not given


def test_a_streamed_run_s_history_still_tells_a_subagent_s_answer_from_a_source():
    async def history():
        ask = asking(Agent(pydantic_model([SHEET])))
        async with agent([Use("ask", {"question": "?"}), "I have asked."], tools=[ask]).run_stream(QUESTION) as result:
            await result.get_output()
        return result.all_messages()

    with pytest.raises(RefusedError):
        run(agent([TRUE.replace("count_sheet", "ask")], retries=0), message_history=sync(history()))


def test_run_stream_ends_with_the_repaired_output():
    assert sync(streamed(agent([FALSE], mode="repair")))[-1].startswith("(g)Stock on hand is 50 tonnes.")


def test_the_validator_sends_a_refused_output_back():
    ledger = Ledger()
    result = run(validated([FALSE, TRUE], ledger_validator(ledger)))
    assert result.output == TRUE and REFUSAL in result.all_messages_json().decode()
    assert [each["text"] for each in ledger.records if each["kind"] == "message"] == [QUESTION, TRUE]


def test_the_validator_leaves_the_retry_limit_to_the_agent_unless_given_one():
    with pytest.raises(UnexpectedModelBehavior):
        run(validated([TRUE, TRUE], ledger_validator(Ledger(), not_sources="count_sheet")))
    with pytest.raises(RefusedError):
        run(validated([FALSE], ledger_validator(retries=0)))


def test_the_validator_repairs_a_structured_output_with_the_ledger_of_each_run():
    ledger, validator = Ledger(), ledger_validator(lambda ctx: ctx.deps, mode="repair")
    kept, repaired = run(validated([report(TRUE, FALSE)], validator, output_type=Report), deps=ledger).output.claims
    assert kept == TRUE and "(m)" not in repaired
    assert ledger.check(TRUE, sender="Brook").allowed


def test_the_validator_does_not_refuse_half_a_streamed_message():
    texts = sync(streamed(validated([TRUE], ledger_validator(Ledger()))))
    assert (texts[0], texts[-1]) == (TRUE[:9], TRUE)


def test_the_validator_says_what_it_cannot_guard():
    with pytest.raises(ValueError, match="LedgerCapability"):
        ledger_validator(actions=["pay"])
