"""A guarded tool loop over an MCP server: python own_loop.py anthropic|openai MODEL SERVER_COMMAND...

The guard adds only the lines that use `conversation`.
"""

import asyncio
import json
import sys

import anthropic
import openai
from mcp import ClientSession, StdioServerParameters, stdio_client

from evidentiality import instructions
from evidentiality.guards import Guard

provider, model, *stock_server = sys.argv[1:]
guard = Guard(actions=["send_email"])


async def call_tool(conversation, session, name, arguments):
    objection = await conversation.aobjection(name, arguments, "Ames")
    result = objection or await session.call_tool(name, arguments)
    conversation.record(name, arguments, result, agent="Ames")  # It reads isError.
    return objection or "\n".join(block.text for block in result.content if block.type == "text")


async def ask_anthropic(conversation, session, tools, messages):
    tools = [{"name": each.name, "description": each.description, "input_schema": each.input_schema} for each in tools]
    request = {"model": model, "max_tokens": 2000, "system": instructions(), "tools": tools}
    async with anthropic.AsyncAnthropic() as client:
        while True:
            blocks = (await client.messages.create(messages=messages, **request)).content
            messages.append({"role": "assistant", "content": blocks})
            results = []
            for call in (block for block in blocks if block.type == "tool_use"):
                result = await call_tool(conversation, session, call.name, call.input)
                results.append({"type": "tool_result", "tool_use_id": call.id, "content": result})
            if not results:
                return "".join(block.text for block in blocks if block.type == "text")
            messages.append({"role": "user", "content": results})


async def ask_openai(conversation, session, tools, messages):
    tools = [{"name": each.name, "description": each.description, "parameters": each.input_schema} for each in tools]
    request = {"model": model, "tools": [{"type": "function", "function": each} for each in tools]}
    system = {"role": "system", "content": instructions()}
    async with openai.AsyncOpenAI() as client:
        while True:
            reply = (await client.chat.completions.create(messages=[system, *messages], **request)).choices[0].message
            messages.append(reply)
            if not reply.tool_calls:
                return reply.content
            for call in reply.tool_calls:
                result = await call_tool(conversation, session, call.function.name, json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


async def answer(ask, session, question):
    tools, messages = (await session.list_tools()).tools, [{"role": "user", "content": question}]
    conversation = guard.conversation()  # Pass a name to go on with an earlier one.
    conversation.hear(question)
    for refusals in range(guard.retries + 1):  # The last refusal raises RefusedError.
        decision = await conversation.areview(await ask(conversation, session, tools, messages), "Ames", refusals)
        if not decision.feedback:
            break
        messages.append({"role": "user", "content": decision.feedback})
    return decision.delivered


async def main():
    ask = {"anthropic": ask_anthropic, "openai": ask_openai}[provider]
    server = StdioServerParameters(command=stock_server[0], args=stock_server[1:])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        print(await answer(ask, session, "How much stock is there?"))


asyncio.run(main())
