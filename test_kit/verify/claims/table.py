"""A table of claims, as CSV or JSON Lines."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from test_kit.errors import InputError
from test_kit.files import OPEN_QUOTE, csv_rows, csv_text, json_lines, unguarded, validated, write_file

MAX_ROWS = 10_000
MAX_CHARACTERS = 20_000

CSV_SUFFIXES = (".csv", ".tsv")
TABLE_SUFFIXES = (*CSV_SUFFIXES, ".jsonl", ".ndjson")

ClaimTag = Literal["F", "O", "I", "U", "Q"]
TAGS = {"FACT": "F", "OBSERVATION": "O", "INFERENCE": "I", "UNCERTAINTY": "U", "QUESTION": "Q"}

_COLUMNS = frozenset({"claim_id", "tag", "claim", "url", "quote"})
# A second stray quotation mark closes the first. That is valid CSV, with the rows between them inside one cell.
_SWALLOWED_ROW = re.compile(rf"\n[\w.-]*+([,;\t|]) ?\[?(?:[FOIUQ]|{'|'.join(TAGS)})\]?\1.*\1", re.IGNORECASE)


class ClaimRow(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    format: Literal[1, "1"] = Field(default=1, exclude=True)
    claim_id: str = Field(min_length=1)
    tag: ClaimTag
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


def read_table(text: str, path: Path) -> list[ClaimRow]:
    if path.suffix.lower() not in CSV_SUFFIXES:
        return checked(json_lines(text, str(path)), path)
    return checked(((place, _record(cells, place)) for place, cells in csv_rows(text, str(path), _COLUMNS)), path)


def _record(cells: dict[str, str], place: str) -> dict[str, str]:
    if any(map(_SWALLOWED_ROW.search, cells.values())):
        raise InputError(f"{place}: {OPEN_QUOTE}")
    return {name: unguarded(cell) for name, cell in cells.items()}


def checked(records: Iterable[tuple[str, object]], path: Path) -> list[ClaimRow]:
    """Validate rows, each given after its place, and work out which facts each inference cites."""
    claims: dict[str, ClaimRow] = {}
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{place}: not a JSON object. Write one claim a line, in braces.")
        filled = {name.strip().lower(): value for name, value in record.items() if value not in (None, "")}
        claim = validated(ClaimRow, filled, place)
        if claims.setdefault(claim.claim_id, claim) is not claim:
            raise InputError(f"{place}: the id {claim.claim_id!r} is used twice. Give each claim its own.")
        if len(claims) > MAX_ROWS:
            raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} claims. Split it.")
    return [_with_cites(claim, claims) if claim.tag == "I" and not claim.cites else claim for claim in claims.values()]


def _with_cites(claim: ClaimRow, claims: dict[str, ClaimRow]) -> ClaimRow:
    """With no `cites` column, an inference cites the ids in its other cells. In prose a bare number is no id."""
    ids = r"\w+(?:[-.]\w+)*"
    words = re.findall(ids, f"{claim.claim} {claim.quote}")
    named = re.findall(ids, claim.url) + [word for word in words if not word[0].isdigit()]
    cites = dict.fromkeys(name for name in named if name in claims and name != claim.claim_id)
    return claim.model_copy(update={"cites": tuple(cites)})


def write_table(path: Path, claims: Sequence[ClaimRow]) -> None:
    suffix, records = path.suffix.lower(), [claim.model_dump() for claim in claims]
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"{path}: claims are saved as .csv or .jsonl. Change the name.")
    if path.exists():
        raise InputError(f"{path}: already exists, and may hold your edits. Remove it or choose another name.")
    if suffix not in CSV_SUFFIXES:
        return write_file(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    for record in records:
        record["cites"] = " ".join(record["cites"])
        record["answers_objective"] = {True: "yes", False: "no"}.get(record["answers_objective"])
    return write_file(path, csv_text([records[0], *map(dict.values, records)], "\t" if suffix == ".tsv" else ","))
