"""A conversation's records in a file that several processes may add to at once."""

import json
import os
from pathlib import Path
from typing import Any

FORMAT = 1


def read_journal(path: Path) -> list[dict[str, Any]]:
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            entry = json.loads(line)
        except ValueError:  # Blank, or cut short when its writer was killed.
            continue
        if entry["format"] != FORMAT:
            raise ValueError(f"{path} has format {entry['format']}, and this version reads {FORMAT}. Upgrade it.")
        records += entry["records"]
    return records


def append_to_journal(path: Path, records: list[dict[str, Any]]) -> None:
    """One write, which starts a line of its own. Only the owner can read the file, since it holds tool results."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(b"\n" + json.dumps({"format": FORMAT, "records": records}).encode())
