"""Each framework's fake model, playing a script of texts and `Use`s, and a way to run one guarded agent on it."""

import json
from itertools import count

import pytest
from support.guarded import QUESTION, Ran, Use, sync

_ids = count()


def langchain_model(script):
    pytest.importorskip("langchain")
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, AIMessageChunk
    from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

    replies = iter(script)

    class Scripted(BaseChatModel):
        prompts: list

        @property
        def _llm_type(self):
            return "scripted"

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *args, **kwargs):
            self.prompts.append("\n".join(message.text for message in messages))
            reply = next(replies)
            if isinstance(reply, Use):  # One id for every call, as some providers give.
                reply = AIMessage("", tool_calls=[{"name": reply.tool, "args": reply.arguments, "id": "call_0"}])
            return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if type(reply) is str else reply)])

        def _stream(self, messages, *args, **kwargs):
            reply = self._generate(messages).generations[0].message
            yield ChatGenerationChunk(message=AIMessageChunk(reply.text[:9], tool_calls=reply.tool_calls))
            yield ChatGenerationChunk(message=AIMessageChunk(reply.text[9:]))

    return Scripted(prompts=[])


def openai_model(script):
    """A list in the script is one reply of several items."""
    pytest.importorskip("agents").set_tracing_disabled(True)
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    def item(each):
        if isinstance(each, Use):
            return function_call(each.tool, each.arguments, call_id=f"call_{next(_ids)}")
        return assistant_message(each) if isinstance(each, str) else each

    replies = (reply if isinstance(reply, list) else [reply] for reply in script)
    return ScriptedModel([ModelStep([*map(item, reply)], response_id=f"resp_{next(_ids)}") for reply in replies])


def pydantic_model(script):
    pytest.importorskip("pydantic_ai")
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel

    replies, prompts = iter(script), []

    def part(each):
        if isinstance(each, Use):
            return ToolCallPart(each.tool, each.arguments)
        return TextPart(each) if isinstance(each, str) else each

    def answer(messages, info):
        contents = [str(getattr(each, "content", "")) for message in messages for each in message.parts]
        prompts.append("\n".join([info.instructions or "", *contents]))
        reply = next(replies)
        return ModelResponse([*map(part, reply if isinstance(reply, list) else [reply])])

    async def stream(messages, info):
        (reply,) = answer(messages, info).parts
        if isinstance(reply, TextPart):
            yield reply.content[:9]
            yield reply.content[9:]
        else:
            yield {0: DeltaToolCall(reply.tool_name, json.dumps(reply.args))}

    model = FunctionModel(answer, stream_function=stream)
    model.prompts = prompts
    return model


def crewai_model(script, native=True):
    crewai = pytest.importorskip("crewai")
    replies = iter(script)

    class Scripted(crewai.BaseLLM):
        prompts: list

        def supports_function_calling(self):
            return native

        def call(self, messages, *args, **kwargs):
            texts = [messages] if isinstance(messages, str) else [str(each["content"]) for each in messages]
            self.prompts.append("\n".join(texts))
            if isinstance(reply := next(replies), str):
                return reply if native else f"Thought: done\nFinal Answer: {reply}"
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            if native:
                return [{"id": f"call_{next(_ids)}", "type": "function", "function": function}]
            return f"Thought: look\nAction: {reply.tool}\nAction Input: {function['arguments']}"

    return Scripted(model="scripted", prompts=[])


def run_langchain(script, tools, ledger, *, name, question=QUESTION, thread=None, awaited=False, **options):
    model = langchain_model(script)
    from langchain.agents import create_agent
    from langchain.agents.middleware import ToolRetryMiddleware

    from evidentiality.guards.langchain import LedgerMiddleware

    middleware = [ToolRetryMiddleware(max_retries=0), LedgerMiddleware(ledger, **options)]
    agent = create_agent(model, tools, name=name, system_prompt="Be brief.", middleware=middleware)
    arguments = {"messages": [question]}, {"configurable": {"thread_id": thread} if thread else {}}
    state = sync(agent.ainvoke(*arguments)) if awaited else agent.invoke(*arguments)
    return Ran(state["messages"][-1].text, model.prompts)


def run_langchain_async(*arguments, **options):
    return run_langchain(*arguments, awaited=True, **options)


def run_openai(script, tools, ledger, *, name, question=QUESTION, thread=None, **options):
    model = openai_model(script)
    import agents

    from evidentiality.guards.openai_agents import LedgerGuard

    tools = [agents.function_tool(tool, failure_error_function=lambda _, error: str(error)) for tool in tools]
    agent = agents.Agent(name, instructions="Be brief.", model=model, tools=tools)
    result = sync(LedgerGuard(ledger, **options).run(agent, question, session=thread and agents.SQLiteSession(thread)))
    texts = [[call.system_instructions, *(str(item) for item in call.input)] for call in model.calls]
    return Ran(result.final_output, ["\n".join(text) for text in texts])


def run_pydantic(script, tools, ledger, *, name, question=QUESTION, thread=None, **options):
    model = pydantic_model(script)
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.capabilities import AbstractCapability

    from evidentiality.guards.pydantic_ai import LedgerCapability

    class ErrorsAsResults(AbstractCapability):
        async def on_tool_execute_error(self, ctx, *, error, **_):
            raise ModelRetry(str(error))

    capabilities = [LedgerCapability(ledger, **options), ErrorsAsResults()]
    agent = Agent(model, name=name, instructions="Be brief.", tools=tools, capabilities=capabilities)
    return Ran(sync(agent.run(question, conversation_id=thread)).output, model.prompts)


def run_crewai(script, tools, ledger, *, name, question=QUESTION, thread=None, native=True, **options):
    model = crewai_model(script, native)
    from crewai import Agent, Crew, Task
    from crewai.tools import tool

    from evidentiality.guards.crewai import guard_crews

    agent = Agent(role=name, goal="Be brief.", backstory="A clerk.", llm=model, tools=[*map(tool, tools)], cache=False)
    crew = Crew(agents=[agent], tasks=[Task(description=question, expected_output="An answer.", agent=agent)])
    with guard_crews(ledger, conversation=thread, **options):
        return Ran(crew.kickoff().raw, model.prompts)


def run_crewai_react(*arguments, **options):
    return run_crewai(*arguments, native=False, **options)


RUNNERS = [run_langchain, run_langchain_async, run_openai, run_pydantic, run_crewai, run_crewai_react]
MODELS = {"langchain": langchain_model, "openai": openai_model, "pydantic": pydantic_model, "crewai": crewai_model}
