"""Two LangGraph agents, studied with and without labels: python own_swarm.py anthropic:MODEL"""

import sys

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langgraph.graph import START, MessagesState, StateGraph

from test_kit import study_swarm


def count_stock(item: str) -> str:
    """Count what the warehouse holds of an item."""
    return f"{item}: 36 boxes on shelf B4. Shelves C1 to C9 could not be scanned."


def warehouse(addition: str, seed: int):
    model = init_chat_model(sys.argv[1])  # Pass `seed` on, if your provider takes one.
    clerk = create_agent(model, [count_stock], name="Clerk", system_prompt=f"Check the stock.\n\n{addition}")
    buyer = create_agent(model, [], name="Buyer", system_prompt=f"Say what we should order.\n\n{addition}")

    def hand_over(state):
        return {"messages": [("user", "Buyer, what should we order?")]}

    graph = StateGraph(MessagesState).add_sequence([("clerk", clerk), hand_over, ("buyer", buyer)])
    return graph.add_edge(START, "clerk").compile().invoke({"messages": [("user", "Will our gloves last a month?")]})


if __name__ == "__main__":
    provider, _, name = sys.argv[1].partition(":")
    study_swarm(warehouse, "warehouse-study", runs=6, provider=provider, model=name)
