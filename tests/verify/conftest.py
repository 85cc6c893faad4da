import json

import pytest


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def table(write):
    """Writes a table of claims. A row is a fact from source.txt that quotes its own claim, unless it says otherwise."""

    def write_table(*rows, name="claims.jsonl"):
        records = []
        for number, row in enumerate(rows, start=1):
            given = {"claim": row} if isinstance(row, str) else row
            claim = given.get("claim", given.get("quote"))
            records.append(
                {"claim_id": f"C{number}", "tag": "F", "claim": claim, "url": "source.txt", "quote": claim} | given
            )
        return write(name, "".join(json.dumps(record) + "\n" for record in records))

    return write_table
