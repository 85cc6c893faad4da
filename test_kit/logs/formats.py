"""Choosing a log's importer by its shape, and finding the runs in it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from test_kit.errors import InputError
from test_kit.files import csv_rows, read_text
from test_kit.logs import claude_code, inspect
from test_kit.logs.events import Row, Runs, TranscriptBuilder, faults_at, first
from test_kit.logs.hiding import without_keys
from test_kit.records.transcript import Message, messages_from

Named = list[tuple[str, list[Message]]]


class UnknownShape(InputError):
    """In a folder, such a file is skipped."""


# Each is a module with `knows(row)` and `runs(rows)`. The first to know a row reads all, so the loosest come last.
_NAMES = "inspect who-and-when swe-agent tau-bench otel claude-code langchain autogen responses chat"
_IMPORTERS = {name: import_module(f"test_kit.logs.{name.replace('-', '_')}") for name in _NAMES.split()}
FORMATS = sorted({"transcript", "csv", *_IMPORTERS})
_COLUMNS = frozenset({"id", "round", "sender", "to", "text"})
_OPTIONAL = frozenset({"kind", "source", "parent", "informed_by"})
_ASKED = ("messages", "input", "original_input", "items", "history", "chat_history", "conversation", "contents")
_ANSWERED = ("session_items", "generated_items", "new_items", "output")
_HALVES = ("request", "responses_create_params", "body", "response")
_START = re.compile(r"\S")


def read_file(path: Path, skipped: Counter[str], chosen: str | None = None) -> Named:
    """Each run after its name. What is left out is counted in `skipped`."""
    place, suffix = str(path), path.suffix.lower()
    if chosen not in (None, *FORMATS):
        raise InputError(f"Unknown format {chosen!r}. Choose from: {', '.join(FORMATS)}.")
    if suffix == ".eval":
        with faults_at(place):
            return _hidden(_built(inspect.runs(inspect.samples_in(path)), skipped), skipped)
    text = read_text(path)
    is_json = suffix in (".json", ".jsonl") or (suffix not in (".csv", ".tsv") and text.lstrip().startswith(("{", "[")))
    if text.strip() and (chosen == "csv" or not (is_json or chosen)):
        return _hidden([("", messages_from(_table_rows(text, place)))], skipped)
    values = list(_json_values(text, place))
    del text  # as large as the log
    if sides := sorted(path.with_suffix("").glob("subagents/**/agent-*.jsonl")):
        lines = [row for side in sides for _, row in _json_values(read_text(side), str(side))]
        with faults_at(place):
            values = [(place, row) for row in claude_code.with_subagents([row for _, row in values], lines)]
    return read_values(values, place, skipped, chosen)


def read_values(values: list[tuple[str, Any]], place: str, skipped: Counter[str], chosen: str | None = None) -> Named:
    """The same for JSON that is parsed already, each value after its place."""
    rows = values
    if len(values) == 1:
        listed = values[0][1].get("messages") if isinstance(values[0][1], dict) else values[0][1]
        rows = [(f"{place}, message {n}", row) for n, row in enumerate(listed, 1)] if isinstance(listed, list) else rows
    if not rows or chosen == "transcript" or (not chosen and _is_transcript(rows[0][1])):
        return _hidden([("", messages_from(rows))], skipped)
    with faults_at(place):
        whole = values[0][1] if len(values) == 1 else [value for _, value in values]
        found = _built(_runs_in(whole, chosen, skipped), skipped)
    if not found:
        raise UnknownShape(
            f"{place}: not in {f'the {chosen} format' if chosen else 'a known format'}. "
            f"These are known, and --format names one: {', '.join(FORMATS)}. See docs/own-logs.md for their shapes."
        )
    return _hidden(found, skipped)


def _is_transcript(row: object) -> bool:
    names = {str(name).strip().lower() for name in row} if isinstance(row, dict) else set()
    return len(names & _COLUMNS) >= 3 and ("role" not in names or "sender" in names)


def _runs_in(value: Any, chosen: str | None, skipped: Counter[str]) -> Runs:
    """A list may be one run's entries, or many runs. An object may hold either, at any depth."""
    rows = value if isinstance(value, list) else [value]
    objects = [row for row in rows if isinstance(row, dict)]
    importers = [_IMPORTERS[chosen]] if chosen else list(_IMPORTERS.values())
    importer = next((each for each in importers if any(map(each.knows, objects))), None)
    if chosen and any("role" in row for row in objects):
        importer = importers[0]
    if importer:
        skipped["entry that is not an object"] += len(rows) - len(objects)
        yield from importer.runs(objects)
    elif isinstance(value, dict) and (found := list(_runs_in(_exchange(value), chosen, skipped))):
        for other in sorted(value.keys() - {*_ASKED, *_ANSWERED, *_HALVES, "choices"}):
            skipped[f"messages under `{other}`"] += any(_runs_in(value[other], chosen, Counter()))
        name = first(value, "id", "name", "thread_id", "session_id", "task_id")
        yield from ((own or (str(name) if isinstance(name, str | int) else ""), events) for own, events in found)
    elif isinstance(value, dict | list):
        inside = [
            list(_runs_in(inner, chosen, skipped)) for inner in (value.values() if isinstance(value, dict) else value)
        ]
        if isinstance(value, list) and any(inside):
            skipped["entry in no known format"] += inside.count([])
        yield from (run for found in inside for run in found)


def _exchange(holder: Row) -> list[Any]:
    """The entries of a request, of a response, or of an object that has both."""
    system = first(holder, "system", "system_prompt", "instructions")
    entries = next((list(holder[name]) for name in _ASKED if isinstance(holder.get(name), list)), [])
    for name in _HALVES:
        if isinstance(inner := holder.get(name), dict):
            entries += [inner] if "role" in inner else _exchange(inner)
    if not entries and isinstance(task := first(holder, "input", "original_input"), str):
        entries = [{"role": "user", "content": task}]
    replies = [choice.get("message") for choice in islice(holder.get("choices") or (), 1) if isinstance(choice, dict)]
    outputs = first(holder, *_ANSWERED)
    entries += replies + (outputs if isinstance(outputs, list) else [])
    return [{"role": "system", "content": system}, *entries] if system and entries else entries


def _built(runs: Runs, skipped: Counter[str]) -> Named:
    """Logs of requests and of a graph's states repeat a conversation as it grows. Only the whole of it is a run."""
    built: Named = []
    for number, (name, events) in enumerate(runs, start=1):
        with faults_at(name or f"run {number}"):
            messages = TranscriptBuilder(skipped).build(events)
        if built and name == built[-1][0] and (whole := _longer(built[-1][1], messages)):
            built[-1] = name, whole
            skipped["earlier copy of a conversation"] += 1
        else:
            built.append((name, messages))
    return built


def _longer(one: list[Message], other: list[Message]) -> list[Message] | None:
    short, long = sorted((one, other), key=lambda run: (len(run), sum(not line.data for line in run)))
    answered = [line for line in short if not line.data]
    return long if short != long and answered == long[: len(answered)] else None


def _hidden(runs: Named, skipped: Counter[str]) -> Named:
    return [(name, [without_keys(message, skipped) for message in messages]) for name, messages in runs]


def _json_values(text: str, place: str) -> Iterator[tuple[str, Any]]:
    """One document, JSON Lines, or documents one after another as a console prints them."""
    decoder, end, start, line = json.JSONDecoder(), 0, 0, 1
    while following := _START.search(text, end):
        line, start = line + text.count("\n", start, following.start()), following.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            raise InputError(f"{place}, line {line}: not valid JSON: {cause}.") from None
        except (RecursionError, ValueError):
            raise InputError(f"{place}, line {line}: holds a number too long or nesting too deep to read.") from None
        yield f"{place}, line {line}", value


def _table_rows(text: str, place: str) -> Iterator[tuple[str, object]]:
    for here, cells in csv_rows(text, place, _COLUMNS):
        row: dict[str, object] = {"text": ""} | {name: cells[name] for name in cells.keys() & (_COLUMNS | _OPTIONAL)}
        if "informed_by" in cells:
            row["informed_by"] = re.findall(r"[^\s,;\[\]\"']+", cells["informed_by"])
        if "kind" in cells:
            row["kind"] = cells["kind"].lower()
        yield here, row
