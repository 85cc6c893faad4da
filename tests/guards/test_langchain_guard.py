import asyncio

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import ToolException, tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from pydantic import BaseModel
from support.guard_texts import FALSE, REFUSAL, SHEET, TRUE, count_sheet

from evidentiality import Ledger
from evidentiality.guards import RefusedError
from evidentiality.guards.langchain import LedgerMiddleware, gate_node

QUESTION = {"messages": [("user", "How much stock is there?")]}


class Model(GenericFakeChatModel):
    prompts: list = []  # noqa: RUF012 (pydantic copies it)

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.prompts.append([message.text for message in messages])
        return super()._generate(messages, *args, **kwargs)


def call(name="count_sheet", text="", **arguments):
    return AIMessage(text, tool_calls=[{"name": name, "args": arguments, "id": f"call-{name}"}])


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    return lambda graph: graph.invoke(QUESTION) if request.param == "sync" else asyncio.run(graph.ainvoke(QUESTION))


def agent(replies, ledger=None, tools=(count_sheet,), **options):
    model = Model(messages=iter(replies))
    return create_agent(model, tools, middleware=[LedgerMiddleware(ledger or Ledger(), **options)], name="Ames"), model


def test_a_refused_reply_is_sent_back_and_stays_out_of_the_state(invoke):
    graph, model = agent([call(), FALSE, TRUE])
    assert [message.text for message in invoke(graph)["messages"]][2:] == [SHEET, TRUE]
    draft, feedback = model.prompts[-1][-2:]
    assert draft == FALSE and REFUSAL in feedback


def test_the_last_refusal_raises_with_the_verdict(invoke):
    with pytest.raises(RefusedError, match="from Ames") as refused:
        invoke(agent([call(), FALSE, FALSE], retries=1)[0])
    assert "(m)" not in refused.value.verdict.repaired


def test_text_beside_a_tool_call_is_checked_before_the_tool_runs(invoke):
    with pytest.raises(RefusedError):
        invoke(agent([call(text=TRUE)], retries=0)[0])


def test_a_tool_can_be_ruled_out_as_a_source(invoke):
    with pytest.raises(RefusedError):
        invoke(agent([call(), TRUE], retries=0, not_sources=["count_sheet"])[0])


def test_a_failed_tool_is_no_source(invoke):
    @tool("count_sheet")
    def failing() -> str:
        """Fail."""
        raise ToolException(SHEET)

    failing.handle_tool_error = True
    with pytest.raises(RefusedError):
        invoke(agent([call(), TRUE], tools=[failing], retries=0)[0])


def test_a_result_inside_a_command_is_a_source(invoke):
    @tool("count_sheet")
    def commanding() -> Command:
        """Update the state."""
        return Command(update={"messages": [ToolMessage(SHEET, tool_call_id="call-count_sheet")]})

    assert invoke(agent([call(), TRUE], tools=[commanding])[0])["messages"][-1].text == TRUE


def test_agents_that_share_a_ledger_cannot_launder_a_guess(invoke):
    ledger = Ledger()
    invoke(agent(["(g)The stock will last about 18 days.(/g)"], ledger)[0])
    with pytest.raises(RefusedError, match="from Brook"):
        invoke(agent(["The stock will last 18 days."], ledger, sender="Brook", retries=0)[0])


def test_structured_output_is_checked(invoke):
    class Report(BaseModel):
        claims: list[str]

    model = Model(messages=iter([call(), call("Report", claims=[FALSE]), call("Report", claims=[TRUE])]))
    middleware = [LedgerMiddleware(Ledger())]
    graph = create_agent(model, [count_sheet], middleware=middleware, response_format=ToolStrategy(Report))
    assert invoke(graph)["structured_response"].claims == [TRUE]


def plain_graph(replies, **options):
    model, read = Model(messages=iter(replies)), []
    graph = StateGraph(MessagesState)
    graph.add_node("Ames", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([count_sheet]))
    graph.add_node("gate", gate_node(Ledger(), writer="Ames", then="Brook", **options))
    graph.add_node("Brook", lambda state: read.extend(message.text for message in state["messages"]))
    graph.add_edge(START, "Ames")
    graph.add_conditional_edges("Ames", lambda state: "tools" if state["messages"][-1].tool_calls else "gate")
    graph.add_edge("tools", "Ames")
    return graph.compile(), model, read


def test_the_gate_node_sends_back_and_hides_the_drafts_from_the_next_agent(invoke):
    graph, model, read = plain_graph([TRUE, call(), FALSE, TRUE])
    invoke(graph)
    assert REFUSAL in model.prompts[-1][-1]
    assert read[1:] == ["", SHEET, TRUE]


def test_the_gate_node_gives_up(invoke):
    graph, _, read = plain_graph([FALSE, FALSE], retries=1)
    with pytest.raises(RefusedError, match="from Ames"):
        invoke(graph)
    assert not read
