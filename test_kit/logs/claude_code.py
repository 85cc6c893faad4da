"""Claude Code's session files, and what `claude -p --output-format stream-json` prints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from test_kit.logs.chat import read_message
from test_kit.logs.events import ASSISTANT, SYSTEM, Called, Event, Given, Row, Runs, Said, Skipped, as_text, each, first

_SUBAGENT_TOOLS = ("Task", "Agent")


def knows(row: Row) -> bool:
    return row.get("type") in ("user", ASSISTANT) and isinstance(row.get("message"), dict)


def runs(rows: Sequence[Row]) -> Runs:
    """A session that was resumed has a new id, and goes on from a line of the old one."""
    sessions: dict[str, list[Row]] = defaultdict(list)
    session_of: dict[str, str] = {}  # by the id of a line, or of a session
    session = next((str(own) for row in rows if (own := first(row, "sessionId", "session_id"))), "")
    for row in rows:
        own = str(first(row, "sessionId", "session_id") or session)
        if row.get("uuid") not in session_of:  # or else it is a copy, made on resuming
            session = session_of.setdefault(own, session_of.get(row.get("parentUuid", ""), own))
            session_of[row.get("uuid") or own] = session
            sessions[session].append(row)
    for name, lines in sessions.items():
        yield name[:8], each(lines, _SessionReader().read)


def with_subagents(main: Sequence[Row], sides: Sequence[Row]) -> list[Row]:
    """The lines of a session's own file, with those of its subagents' files among them by time."""
    waiting, merged = sorted(sides, key=lambda row: str(row.get("timestamp")))[::-1], []
    for row in main:
        while waiting and str(waiting[-1].get("timestamp")) < str(row.get("timestamp", "")):
            merged.append(waiting.pop())
        merged.append(row)
    return merged + waiting[::-1]


class _SessionReader:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by all that can lead to a subagent: its call, prompt, own id and lines

    def read(self, row: Row) -> Iterator[Event]:
        if row.get("type") == "attachment":
            yield Given(as_text(row.get("attachment")), SYSTEM)
        elif not knows(row):
            yield Skipped(f"{row.get('type') or 'other'} entry")
        elif row.get("isApiErrorMessage") or row["message"].get("model") == "<synthetic>":
            yield Skipped("notice from Claude Code")
        else:
            yield from self._read_message(row)

    def _read_message(self, row: Row) -> Iterator[Event]:
        events = list(read_message({"role": row["type"]} | row["message"]))
        agent = self._speaker(row, events) if first(row, "parent_tool_use_id") or row.get("isSidechain") else ASSISTANT
        for event in events:
            if isinstance(event, Called) and event.tool in _SUBAGENT_TOOLS:
                name = first(event.arguments, "name", "subagent_type") or "subagent"
                self._names |= {str(event.id): name, str(event.arguments.get("prompt")): name}
            if isinstance(event, Said | Called):
                yield replace(event, agent=agent)
            elif isinstance(event, Given) and (row.get("isMeta") or row.get("isCompactSummary")):
                yield Given(event.text, SYSTEM)
            elif isinstance(event, Given) and agent != ASSISTANT and event.text in self._names:
                yield Said(ASSISTANT, event.text, to=agent)  # a subagent's task is an agent's words, and no person's
            else:
                yield event

    def _speaker(self, row: Row, events: list[Event]) -> str:
        leads = [row.get(name) for name in ("parent_tool_use_id", "agentId", "parentUuid")]
        leads += [event.text for event in events if isinstance(event, Given)]
        unknown = f"subagent {row.get('agentId', '')}".strip()
        name = next((self._names[lead] for lead in leads if lead in self._names), unknown)
        self._names |= {row[own]: name for own in ("agentId", "uuid") if row.get(own)}
        return name
