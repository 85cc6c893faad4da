"""Results of tau-bench and tau2-bench. The simulated customer counts as a person."""

from collections.abc import Sequence

from test_kit.logs import chat
from test_kit.logs.events import Row, Runs, first


def knows(row: Row) -> bool:
    return isinstance(first(row, "traj", "simulations"), list)


def runs(results: Sequence[Row]) -> Runs:
    for result in results:
        policy = ((result.get("info") or {}).get("environment_info") or {}).get("policy")
        for run in result.get("simulations", [result]):
            messages = [_as_chat(message) for message in first(run, "traj", "messages") or ()]
            name = f"task {run.get('task_id')}" + (f", trial {run['trial']}" if run.get("trial") else "")
            yield name, chat.read([{"role": "system", "content": policy}, *messages] if policy else messages)


def _as_chat(message: Row) -> Row:
    """tau2-bench gives a result its call's `id`, an `error` of true or false, and lets the customer call tools too."""
    if message.get("role") == "tool" and "id" in message:
        return message | {"tool_call_id": message["id"], "is_error": message.get("error"), "error": None}
    return message | {"name": "user"} if message.get("role") == "user" else message
