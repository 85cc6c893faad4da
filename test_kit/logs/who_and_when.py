"""The Who&When data set, and any other history in which a message's `role` is its agent's name."""

from collections.abc import Iterator, Sequence

from test_kit.logs.chat import spoken
from test_kit.logs.events import SYSTEM, Event, Given, Row, Runs, Said, Skipped, as_text, each


def knows(row: Row) -> bool:
    return isinstance(row.get("history"), list) and ("mistake_agent" in row or "question_ID" in row)


def runs(cases: Sequence[Row]) -> Runs:
    if not any("history" in case for case in cases):
        yield "", each(cases, _read_entry)
        return
    for case in cases:
        yield str(case.get("question_ID", ""))[:8], _read(case)


def _read(case: Row) -> Iterator[Event]:
    """The first entry is the task, under whatever name it was posted. The annotations are left out."""
    prompts = case.get("system_prompt") or {}
    yield from (Given(text, SYSTEM) for text in (prompts.values() if isinstance(prompts, dict) else [prompts]))
    yield from each([entry | {"name": "user"} for entry in case["history"][:1]] + case["history"][1:], _read_entry)


def _read_entry(entry: Row) -> Iterator[Event]:
    """A role can have a remark: "Orchestrator (thought)", "Orchestrator (-> WebSurfer)"."""
    agent, _, remark = str(entry.get("name") or entry["role"]).removesuffix(")").partition(" (")
    text = as_text(entry["content"])
    if remark == "termination condition":
        yield Skipped("termination notice")
    elif remark.startswith("-> "):
        yield Said(agent, text, to=remark.removeprefix("-> "))
    elif agent == SYSTEM or text.startswith("There is no code from the last"):
        yield Given(text, SYSTEM)
    else:
        yield from spoken(agent, text)
