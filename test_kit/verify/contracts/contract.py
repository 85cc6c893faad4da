"""Reading a contract and its cases."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from test_kit.errors import InputError
from test_kit.files import decode, parse_json, parse_toml, read_bytes, sha256, validated
from test_kit.verify.contracts.counterexamples import counterexamples

MAX_CASES = 1000

Text = Annotated[str, Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class _CaseTable(_Table):
    name: Text
    stdin: str = ""
    accept: bool
    vary: bool | list[Text] = False

    @field_validator("stdin", mode="before")
    @classmethod
    def _data_as_json(cls, value: object) -> object:
        try:
            return json.dumps(value) if isinstance(value, dict | list) else value
        except TypeError:
            raise ValueError("holds a date or a time, which JSON lacks. Put it in quotes") from None

    @model_validator(mode="after")
    def _varies_a_valid_input(self) -> Self:
        if self.vary and not self.accept:
            raise ValueError("`vary` starts from a valid input, so it needs `accept = true`")
        return self


class _CasesFile(_Table):
    format: Literal[1] = 1
    case: list[_CaseTable] = []

    @model_validator(mode="before")
    @classmethod
    def _cases_are_laid_out(cls, data: dict[str, object]) -> dict[str, object]:
        """Slips in TOML's layout, which would be reported as faults of fields that look right to their writer."""
        cases = data.get("case", [])
        if isinstance(cases, dict) or isinstance(data.get("cases"), list | dict):
            raise ValueError("start each case with [[case]]")
        for case in cases if isinstance(cases, list) else ():
            if isinstance(case, dict) and (sunk := [name for name in cls.model_fields if name in case]):
                raise ValueError(f"`{sunk[0]}` stands under a [[case]], and so is part of it. Move it above the first")
        return data


class Terms(_CasesFile):
    """A contract file as it is written."""

    claim: Text
    files: list[Text]
    command: list[str] = Field(min_length=1)
    control: list[str] = Field(min_length=1)
    cases: Text | None = None
    timeout: float = Field(default=10, gt=0, le=3600)
    refusal_statuses: list[Annotated[int, Field(ge=1, le=255)]] | None = Field(default=None, min_length=1)

    @field_validator("command", "control", "files", mode="before")
    @classmethod
    def _is_a_list(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError(f"must be a list, such as {json.dumps(value.split())}")
        return value

    @field_validator("files")
    @classmethod
    def _stay_in_the_folder(cls, names: list[str]) -> list[str]:
        for name in names:
            path = PureWindowsPath(name)  # reads both kinds of separator
            if path.anchor or ".." in path.parts or "\0" in name:
                raise ValueError(f"{name!r} is outside the contract's folder. Give a path inside it")
        return [str(PurePosixPath(name.replace("\\", "/"))) for name in names]


@dataclass(frozen=True)
class Case:
    name: str
    stdin: str
    accept: bool


@dataclass(frozen=True)
class Contract:
    path: Path
    terms: Terms
    cases: tuple[Case, ...]
    digests: dict[Path, str]  # of the contract itself, then of each file of cases


def read_contract(path: Path, more_cases: Path | None) -> Contract:
    digests: dict[Path, str] = {}

    def read_toml(file: Path) -> object:
        content = read_bytes(file)
        digests[file] = sha256(content)
        return parse_toml(decode(content, str(file)), str(file))

    terms = validated(Terms, read_toml(path), str(path))
    cases = _expand(terms.case, path)
    for file in (path.parent / terms.cases if terms.cases else None, more_cases):
        if file and file.resolve() not in {known.resolve() for known in digests}:
            cases += _expand(validated(_CasesFile, read_toml(file), str(file)).case, file)

    if not cases:
        raise InputError(f"{path}: no cases. Add a [[case]] with name, stdin and accept, or pass --cases FILE.")
    if len(cases) > MAX_CASES:
        raise InputError(f"{path}: more than the limit of {MAX_CASES} cases. Split the contract.")
    name, count = Counter(case.name for case in cases).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path}: {count} cases are named {name!r}. Give each its own name.")
    return Contract(path, terms, tuple(cases), digests)


def _expand(tables: list[_CaseTable], file: Path) -> list[Case]:
    cases = []
    for table in tables:
        cases.append(Case(table.name, table.stdin, table.accept))
        if table.vary:
            place = f"{file}, case {table.name!r}"
            fields = None if table.vary is True else table.vary
            for change, wrong in counterexamples(parse_json(table.stdin, place), fields, place):
                cases.append(Case(f"{table.name}: {change}", json.dumps(wrong) + "\n", accept=False))
    return cases
