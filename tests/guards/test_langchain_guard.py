import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    TodoListMiddleware,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from pydantic import BaseModel
from support.frameworks import langchain_model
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
from evidentiality.guards.langchain import LedgerMiddleware, gate_node

ASK = {"messages": [QUESTION]}


class Report(BaseModel):
    claims: list[str]


def call(name="count_sheet", text="", **arguments):
    return AIMessage(text, tool_calls=[{"name": name, "args": arguments, "id": f"call-{name}"}])


def thread(name):
    return {"configurable": {"thread_id": name}}


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    return lambda graph, *config: (
        graph.invoke(ASK, *config) if request.param == "sync" else sync(graph.ainvoke(ASK, *config))
    )


def agent(script, *middleware, tools=(count_sheet,), name="Ames", **options):
    middleware = middleware or [LedgerMiddleware(retries=0)]
    return create_agent(langchain_model(script), tools, middleware=middleware, name=name, **options)


def test_drafts_and_records_stay_out_of_the_result(invoke):
    state = invoke(agent([Use(), FALSE, TRUE], LedgerMiddleware()))
    assert [message.text for message in state.pop("messages")] == [QUESTION, "", SHEET, TRUE]
    assert not state


def test_text_beside_a_tool_call_or_a_structured_output_is_checked(invoke):
    with pytest.raises(RefusedError):
        invoke(agent([call(text=TRUE)]))
    with pytest.raises(RefusedError):
        invoke(agent([Use(), call("Report", FALSE, claims=[TRUE])], response_format=ToolStrategy(Report)))


def test_a_structured_output_is_sent_back(invoke):
    script = [Use(), call("Report", claims=[FALSE]), call("Report", claims=[TRUE])]
    graph = agent(script, LedgerMiddleware(), response_format=ToolStrategy(Report))
    assert invoke(graph)["structured_response"].claims == [TRUE]


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
def test_a_structured_output_is_repaired_wherever_it_shows(strategy):
    report = Report(claims=[TRUE, FALSE])
    reply = call("Report", **report.model_dump()) if strategy is ToolStrategy else report.model_dump_json()
    state = agent([Use(), reply], LedgerMiddleware(mode="repair"), response_format=strategy(Report)).invoke(ASK)
    kept, repaired = state["structured_response"].claims
    assert kept == TRUE and "50 tonnes" in repaired and "(m)Stock on hand is 50" not in str(state)


def test_a_repair_keeps_the_other_content_blocks():
    thinking = {"type": "reasoning", "reasoning": FALSE}
    reply = AIMessage([thinking, {"type": "text", "text": FALSE[:9]}, {"type": "text", "text": FALSE[9:]}])
    repaired = agent([reply], LedgerMiddleware(mode="repair")).invoke(ASK)["messages"][-1]
    assert repaired.content[0] == thinking and "50 tonnes" in repaired.text and "(m)" not in repaired.text


@pytest.mark.parametrize(
    "outer",
    [
        lambda: ModelRetryMiddleware(initial_delay=0),
        lambda: ModelRetryMiddleware(initial_delay=0, retry_on=(Exception,)),
        lambda: ModelFallbackMiddleware(langchain_model(["Hello."])),
    ],
)
def test_no_retry_middleware_swallows_the_refusal(invoke, outer):
    with pytest.raises(RefusedError):
        invoke(agent([FALSE, "Hello."], outer(), LedgerMiddleware(retries=0), checkpointer=InMemorySaver()), thread(1))


def test_the_refusal_leaves_a_graph_with_parallel_branches(invoke):
    graph = StateGraph(MessagesState).add_node("Ames", agent([FALSE])).add_node("Brook", agent(["Hello."]))
    with pytest.raises(RefusedError):
        invoke(graph.add_edge(START, "Ames").add_edge(START, "Brook").compile())


def test_a_result_inside_a_command_is_a_source(invoke):
    @tool("count_sheet")
    def commanding() -> Command:
        """Update the state."""
        return Command(update={"messages": [ToolMessage(SHEET, tool_call_id="call-count_sheet")]})

    assert invoke(agent([call(), TRUE], tools=[commanding]))["messages"][-1].text == TRUE


def test_a_result_that_ends_the_run_is_recorded(invoke):
    ledger, direct = Ledger(), tool(count_sheet, return_direct=True)
    assert invoke(agent([Use()], LedgerMiddleware(ledger), tools=[direct]))["messages"][-1].text == SHEET
    assert ledger.check(TRUE, "Brook").allowed


def test_a_tool_that_ran_at_the_provider_is_a_source():
    search = {"type": "server_tool_call", "id": "1", "name": "count_sheet", "args": {}}
    found = {"type": "server_tool_result", "tool_call_id": "1", "status": "success", "output": SHEET}
    assert agent([AIMessage([search, found, {"type": "text", "text": TRUE}])]).invoke(ASK)["messages"][-1].text == TRUE


def test_the_todo_list_launders_no_guess(invoke):
    todos = Use("write_todos", {"todos": [{"content": AS_FACT, "status": "pending"}]})
    cited = f"(m){AS_FACT}(/m: write_todos, `will last 18 days`)"
    with pytest.raises(RefusedError):
        invoke(agent([todos, cited], TodoListMiddleware(), LedgerMiddleware(retries=0)))


def asking(subagent):
    @tool("ask")
    def ask(question: str) -> str:
        """Ask Brook."""
        return subagent.invoke({"messages": [question]})["messages"][-1].text

    return ask


def test_an_unguarded_subagent_s_answer_is_known_and_is_no_source(invoke):
    brook = create_agent(langchain_model([SHEET]))
    with pytest.raises(RefusedError, match="from Ames"):
        invoke(agent([Use("ask", {"question": "?"}), TRUE.replace("count_sheet", "ask")], tools=[asking(brook)]))


def test_a_guarded_subagent_shares_its_evidence_and_its_guesses(invoke):
    def ames(reply):
        brook = agent([Use(), f"{TRUE} {GUESS}"], name="Brook")
        return agent([Use("ask", {"question": "?"}), reply], tools=[asking(brook)])

    assert invoke(ames(TRUE))["messages"][-1].text == TRUE
    with pytest.raises(RefusedError, match="from Ames"):
        invoke(ames(AS_FACT))


def test_what_an_agent_asks_its_subagent_is_not_the_user_s():
    ledger, brook = Ledger(), agent(["Noted."], name="Brook")
    agent([Use("ask", {"question": AS_FACT}), "Over."], LedgerMiddleware(ledger), tools=[asking(brook)]).invoke(ASK)
    assert [each["sender"] for each in ledger.records if each.get("text") == AS_FACT] == ["Ames"]


@pytest.mark.parametrize("ledger", [Ledger, lambda: None])
def test_the_threads_of_one_agent_share_no_evidence(invoke, ledger):
    script = [Use(), TRUE, TRUE, TRUE]
    graph = agent(script, LedgerMiddleware(ledger(), retries=0), checkpointer=InMemorySaver())
    invoke(graph, thread("one"))
    with pytest.raises(RefusedError):
        invoke(graph, thread("two"))
    assert invoke(graph, thread("one"))["messages"][-1].text == TRUE


def first_turn(database):
    with SqliteSaver.from_conn_string(database) as saver:
        agent([Use(), GUESS], checkpointer=saver).invoke(ASK, thread("one"))


def test_the_ledger_outlives_its_process_and_a_summary_of_the_messages(tmp_path):
    in_another_process(__file__, "first_turn", database := str(tmp_path / "threads.db"))
    summary = SummarizationMiddleware(langchain_model([AS_FACT]), trigger=("messages", 4), keep=("messages", 1))
    with SqliteSaver.from_conn_string(database) as saver:
        state = agent([AS_FACT, TRUE], summary, LedgerMiddleware(), checkpointer=saver).invoke(ASK, thread("one"))
    texts = [message.text for message in state["messages"]]
    assert SHEET not in texts and texts[-1] == TRUE


@pytest.mark.parametrize(("mode", "expected"), [("refuse", [TRUE]), ("observe", [FALSE[:9], FALSE[9:]])])
def test_a_stream_holds_only_what_is_delivered(mode, expected):
    graph = agent([Use(), FALSE, TRUE], LedgerMiddleware(mode=mode, reader=langchain_model(["?", "?"])))
    chunks = [chunk for chunk, _ in graph.stream(ASK, stream_mode="messages")]
    assert [chunk.text for chunk in chunks if isinstance(chunk, AIMessage) and chunk.text] == expected


def plain_graph(script, ledger=None, tools=(count_sheet,), **options):
    model, read = langchain_model(script), []
    graph = StateGraph(MessagesState)
    graph.add_node("Ames", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_node("before_tools", gate_node(ledger, writer="Ames", then="tools", **options))
    graph.add_node("gate", gate_node(ledger, writer="Ames", then="Brook", **options))
    graph.add_node("Brook", lambda state: read.extend(message.text for message in state["messages"]))
    graph.add_edge(START, "Ames")
    graph.add_conditional_edges("Ames", lambda state: "before_tools" if state["messages"][-1].tool_calls else "gate")
    graph.add_edge("tools", "Ames")
    return graph.compile(), model, read


def test_the_gate_sends_back_and_hides_the_drafts_from_the_next_agent(invoke):
    ledger = Ledger()
    graph, model, read = plain_graph([call(text=TRUE), Use(), FALSE, TRUE], ledger)
    invoke(graph)
    assert REFUSAL in model.prompts[-1]
    assert read == [QUESTION, "", SHEET, TRUE]
    assert [each["result"] for each in ledger.records if each["kind"] == "call"] == [SHEET]


def test_the_gate_gives_up(invoke):
    graph, _, read = plain_graph([FALSE, FALSE], retries=1)
    with pytest.raises(RefusedError, match="from Ames"):
        invoke(graph)
    assert not read


@pytest.mark.parametrize(("mode", "labels"), [("repair", 0), ("observe", 1)])
def test_the_gate_repairs_and_observes(mode, labels):
    graph, _, read = plain_graph([FALSE], mode=mode)
    graph.invoke(ASK)
    assert len(read) == 2 and "50 tonnes" in read[-1] and read[-1].count("(m)") == labels


def test_the_gate_stops_an_action():
    graph, _, read = plain_graph([Use("send", {"body": FALSE}), "Over."], actions=["send"])
    graph.invoke(ASK)
    assert read[2].startswith("This call was not made")


def test_the_gate_keeps_threads_apart():
    graph, _, _ = plain_graph([Use(), TRUE, TRUE], Ledger(), retries=0)
    graph.invoke(ASK, thread("one"))
    with pytest.raises(RefusedError):
        graph.invoke(ASK, thread("two"))
