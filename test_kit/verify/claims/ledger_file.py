"""The ledger of claims, as CSV or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from test_kit.errors import InputError
from test_kit.files import csv_rows, json_lines, validated, write_file

MAX_ROWS = 10_000
MAX_CHARACTERS = 20_000

CSV_SUFFIXES = (".csv", ".tsv")
JSONL_SUFFIXES = (".jsonl", ".ndjson")
LEDGER_SUFFIXES = CSV_SUFFIXES + JSONL_SUFFIXES

Tag = Literal["F", "O", "I", "U", "Q"]
TAGS = {"FACT": "F", "OBSERVATION": "O", "INFERENCE": "I", "UNCERTAINTY": "U", "QUESTION": "Q"}

_COLUMNS = frozenset({"claim_id", "tag", "claim", "url", "quote"})
# A spreadsheet runs a cell that starts like this. We put an apostrophe before it, and take it off on reading.
_FORMULA = re.compile(r"'*[=+\-@]")


class Claim(BaseModel):
    """One row of a ledger."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    format: Literal[1] = Field(default=1, exclude=True)
    claim_id: str = Field(min_length=1)
    tag: Tag
    claim: str = Field(min_length=1, max_length=MAX_CHARACTERS)
    url: str = ""
    quote: str = Field(default="", max_length=MAX_CHARACTERS)
    retrieved_at: str = ""
    sha256: str = ""
    answers_objective: bool | None = None
    cites: tuple[str, ...] = ()

    @field_validator("tag", mode="before")
    @classmethod
    def _any_spelling(cls, value: object) -> str:
        tag = str(value).strip("[] ").upper()
        return TAGS.get(tag, tag)

    @field_validator("sha256")
    @classmethod
    def _a_digest(cls, value: str) -> str:
        digest = value.lower().removeprefix("sha256:")
        if digest and not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise ValueError("must be the 64 hex digits of the source's SHA-256, or empty")
        return digest

    @field_validator("cites", mode="before")
    @classmethod
    def _a_list(cls, value: object) -> object:
        return re.findall(r"[^\s,;]+", str(value)) if isinstance(value, str | int) else value


def read_ledger(text: str, path: Path) -> list[Claim]:
    records: Iterable[tuple[str, object]]
    if path.suffix.lower() in CSV_SUFFIXES:
        records = ((place, _from_cells(cells)) for place, cells in csv_rows(text, str(path), _COLUMNS))
    else:
        records = json_lines(text, str(path))
    return checked(records, path)


def checked(records: Iterable[tuple[str, object]], path: Path) -> list[Claim]:
    """Validate rows, each given after its place, and work out which facts each inference cites."""
    claims: dict[str, Claim] = {}
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{place}: not a JSON object. Write one claim a line, in braces.")
        filled = {name.strip().lower(): value for name, value in record.items() if value not in (None, "")}
        claim = validated(Claim, filled, place)
        if claim.claim_id in claims:
            raise InputError(f"{place}: the id {claim.claim_id!r} is used twice. Give each claim its own.")
        claims[claim.claim_id] = claim
        if len(claims) > MAX_ROWS:
            raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} claims. Split it.")
    return [_with_cites(claim, claims) for claim in claims.values()]


def _with_cites(claim: Claim, claims: dict[str, Claim]) -> Claim:
    """With no `cites` column, an inference cites the ids in its other cells. In prose a bare number is no id."""
    if claim.tag != "I" or claim.cites:
        return claim
    ids = r"\w+(?:[-.]\w+)*"
    words = re.findall(ids, f"{claim.claim} {claim.quote}")
    named = re.findall(ids, claim.url) + [word for word in words if not word[0].isdigit()]
    cites = dict.fromkeys(name for name in named if name in claims and name != claim.claim_id)
    return claim.model_copy(update={"cites": tuple(cites)})


def _from_cells(cells: dict[str, str]) -> dict[str, object]:
    record: dict[str, object] = {
        name: cell.removeprefix("'") if _FORMULA.match(cell) else cell for name, cell in cells.items()
    }
    if cells.get("format", "").isdecimal():
        record["format"] = int(cells["format"][:9])
    return record


def write_ledger(path: Path, claims: Sequence[Claim]) -> None:
    records = [claim.model_dump() for claim in claims]
    if path.suffix.lower() in JSONL_SUFFIXES:
        write_file(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
        return
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",", lineterminator="\n")
    writer.writerow(name for name in Claim.model_fields if name != "format")
    writer.writerows(map(_cell, record.values()) for record in records)
    write_file(path, text.getvalue())


def _cell(value: str | bool | tuple[str, ...] | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = " ".join(value) if isinstance(value, tuple) else value or ""
    return f"'{text}" if _FORMULA.match(text) else text
