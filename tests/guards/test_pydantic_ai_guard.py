import asyncio

import pytest

pytest.importorskip("pydantic_ai")

from pydantic import BaseModel
from pydantic_ai import Agent, UnexpectedModelBehavior
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from support.guard_texts import FALSE, REFUSAL, SHEET, TRUE, count_sheet

from evidentiality import Ledger
from evidentiality.guards.pydantic_ai import ledger_validator


def agent(replies, validator, **options):
    parts = (TextPart(reply) if isinstance(reply, str) else reply for reply in [ToolCallPart("count_sheet"), *replies])
    model = FunctionModel(lambda messages, info: ModelResponse([next(parts)]))
    made = Agent(model, name="Ames", tools=[count_sheet], **options)
    made.output_validator(validator)
    return made


def run(agent, **options):
    return asyncio.run(agent.run("How much stock is there?", **options))


def test_a_refused_output_is_sent_back_with_its_reasons():
    ledger = Ledger()
    result = run(agent([FALSE, TRUE], ledger_validator(ledger)))
    assert result.output == TRUE
    assert REFUSAL in result.all_messages_json().decode()
    assert "Ames" in ledger.to_json()


def test_the_agent_s_own_retry_limit_ends_it():
    with pytest.raises(UnexpectedModelBehavior):
        run(agent([TRUE, TRUE], ledger_validator(Ledger(), not_sources="count_sheet")))


def test_structured_output_is_checked_with_the_ledger_of_each_run():
    class Report(BaseModel):
        claims: list[str]

    replies = [ToolCallPart("final_result", {"claims": [claim]}) for claim in (FALSE, TRUE)]
    ledger = Ledger()
    result = run(agent(replies, ledger_validator(lambda ctx: ctx.deps), output_type=Report), deps=ledger)
    assert result.output.claims == [TRUE]
    assert ledger.check(TRUE, sender="Brook").allowed


def test_half_a_streamed_message_is_not_refused():
    async def chunks(messages, info):
        yield TRUE[:20]
        yield TRUE[20:]

    async def stream():
        async with streaming.run_stream("How much?") as result:
            return [text async for text in result.stream_output(debounce_by=None)]

    ledger = Ledger()
    ledger.add_source("count_sheet", SHEET)
    streaming = Agent(FunctionModel(stream_function=chunks))
    streaming.output_validator(ledger_validator(ledger))
    texts = asyncio.run(stream())
    assert (texts[0], texts[-1]) == (TRUE[:20], TRUE)
