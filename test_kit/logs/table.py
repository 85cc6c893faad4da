"""A CSV file with the transcript's columns."""

import re
from collections.abc import Iterator

from test_kit.files import csv_rows
from test_kit.records.transcript import Message, messages_from

_COLUMNS = frozenset({"id", "round", "sender", "to", "text"})
_OPTIONAL = frozenset({"kind", "source", "parent", "informed_by"})


def read_table(text: str, place: str) -> list[Message]:
    return messages_from(_rows(text, place))


def _rows(text: str, place: str) -> Iterator[tuple[str, object]]:
    for here, cells in csv_rows(text, place, _COLUMNS):
        row: dict[str, object] = {"text": ""} | {name: cells[name] for name in cells.keys() & (_COLUMNS | _OPTIONAL)}
        if "informed_by" in cells:
            row["informed_by"] = re.findall(r"[^\s,;\[\]\"']+", cells["informed_by"])
        if "kind" in cells:
            row["kind"] = cells["kind"].lower()
        yield here, row
