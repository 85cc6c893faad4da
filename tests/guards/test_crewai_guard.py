import pytest

pytest.importorskip("crewai")

from crewai import Agent, Crew, Task
from crewai.tools import tool
from crewai.tools.tool_failure import ToolFailure
from pydantic import BaseModel
from support.frameworks import crewai_model
from support.guarded import AS_FACT, FALSE, GUESS, QUESTION, SHEET, TRUE, Use, count_sheet, sync

from evidentiality.guards import RefusedError
from evidentiality.guards.crewai import guard_crews


def agent(role, *script, **options):
    options.setdefault("tools", [tool(count_sheet)])
    return Agent(role=role, goal="Help.", backstory="A clerk.", llm=crewai_model(script), **options)


def crew(*agents, idle=(), **options):
    tasks = [Task(description=QUESTION, expected_output="An answer.", agent=each, **options) for each in agents]
    return Crew(agents=[*agents, *idle], tasks=tasks)


def test_a_guess_handed_from_task_to_task_stays_a_guess_and_the_retry_keeps_its_context():
    brook = agent("Brook", AS_FACT, TRUE)
    with guard_crews():
        assert crew(agent("Ames", Use(), GUESS), brook).kickoff().raw == TRUE
    assert f"Your context was:\n{GUESS}" in brook.llm.prompts[-1]


def test_a_coworker_s_answer_is_no_source():
    ask = Use("ask_question_to_coworker", {"question": "?", "context": "?", "coworker": "Brook"})
    ames = agent("Ames", ask, TRUE.replace("count_sheet", ask.tool), allow_delegation=True)
    with guard_crews(retries=0), pytest.raises(RefusedError, match="from Ames"):
        crew(ames, idle=[agent("Brook", SHEET)]).kickoff()
    assert SHEET in ames.llm.prompts[-1]


def test_a_reported_failure_such_as_mcp_s_is_no_evidence():
    @tool("count_sheet")
    def failing():
        """Fail."""
        return ToolFailure(message=SHEET)

    with guard_crews(retries=0), pytest.raises(RefusedError):
        crew(agent("Ames", Use(), TRUE, tools=[failing])).kickoff()


def test_an_action_is_known_by_the_name_that_its_author_gave_it():
    sent = []

    @tool("Send Email")
    def send(body: str):
        """Send an email."""
        sent.append(body)

    with guard_crews(actions=[send]):
        crew(agent("Ames", Use("send_email", {"body": FALSE}), "Over.", tools=[send])).kickoff()
    assert not sent


def test_what_the_task_s_own_guardrail_asks_for_is_checked_and_the_task_is_left_as_it_was():
    def no_greeting(output):
        return (False, "No greetings.") if output.raw == "Hello." else (True, output)

    made = crew(agent("Ames", "Hello.", FALSE, "Over.", "Hello.", FALSE), guardrail=no_greeting)
    with guard_crews():
        assert made.kickoff().raw == "Over."
    assert made.kickoff().raw == FALSE


def test_the_task_s_own_retry_limit_applies_too():
    with guard_crews(retries=5), pytest.raises(RefusedError):
        crew(agent("Ames", FALSE, FALSE), guardrail_max_retries=1).kickoff()


def test_a_structured_output_is_repaired():
    class Report(BaseModel):
        claim: str

    with guard_crews(mode="repair"):
        output = crew(agent("Ames", Report(claim=FALSE).model_dump_json()), output_pydantic=Report).kickoff()
    assert "50 tonnes" in output.pydantic.claim and "(m)" not in output.pydantic.claim + output.raw


def test_the_runs_of_kickoff_for_each_share_no_evidence():
    with guard_crews():
        outputs = crew(agent("Ames", Use(), TRUE, TRUE, "Not counted.")).kickoff_for_each([{}, {}])
    assert [output.raw for output in outputs] == [TRUE, "Not counted."]


def test_two_kickoffs_of_one_crew_share_no_evidence():
    made = crew(agent("Ames", Use(), TRUE, TRUE, "Not counted."))
    with guard_crews():
        assert [made.kickoff().raw for _ in range(2)] == [TRUE, "Not counted."]


def test_an_async_kickoff_and_an_async_task_are_guarded():
    with guard_crews():
        assert sync(crew(agent("Ames", Use(), FALSE, TRUE), async_execution=True).kickoff_async()).raw == TRUE
