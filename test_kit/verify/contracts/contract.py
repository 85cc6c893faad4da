"""Reading a contract and its cases, and deriving wrong inputs from a valid one, a field at a time."""

import copy
import json
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from test_kit.errors import InputError
from test_kit.files import Text, TomlTable, decode, parse_json, parse_toml, read_bytes, sha256, validated

MAX_CASES, MAX_FIELDS, MAX_DEPTH = 1000, 250, 20

_Steps = tuple[str | int, ...]  # the way to a field of a JSON value


class Case(TomlTable):
    model_config = ConfigDict(coerce_numbers_to_str=True)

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


class _CasesFile(TomlTable):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: Literal[1] = 1
    case: tuple[Case, ...] = ()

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


class Contract(NamedTuple):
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
    cases = list(_with_derived(terms.case, path))
    for file in (path.parent / terms.cases if terms.cases else None, more_cases):
        if file and file.resolve() not in {known.resolve() for known in digests}:
            cases += _with_derived(validated(_CasesFile, read_toml(file), str(file)).case, file)

    if not cases:
        raise InputError(f"{path}: no cases. Add a [[case]] with name, stdin and accept, or pass --cases FILE.")
    if len(cases) > MAX_CASES:
        raise InputError(f"{path}: more than the limit of {MAX_CASES} cases. Split the contract.")
    name, count = Counter(case.name for case in cases).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path}: {count} cases are named {name!r}. Give each its own name.")
    return Contract(path, terms, tuple(cases), digests)


def _with_derived(cases: tuple[Case, ...], file: Path) -> Iterator[Case]:
    for case in cases:
        yield case
        if case.vary:
            place = f"{file}, case {case.name!r}"
            valid = parse_json(case.stdin, place)
            for name, steps, value in _fields_to_vary(valid, [] if case.vary is True else case.vary, place):
                for change, wrong in [*_near_misses(value), ("missing", ...)]:
                    yield Case(name=f"{case.name}: {name} {change}", stdin=_replaced(valid, steps, wrong), accept=False)


def _fields_to_vary(valid: object, wanted: list[str], place: str) -> list[tuple[str, _Steps, object]]:
    """Each with its dotted name, the way to it and its value. With none `wanted`, all are."""
    if not isinstance(valid, dict | list) or not valid:
        raise InputError(f"{place}: `vary` needs stdin to be a JSON object or array with something in it.")
    leaves = [(".".join(map(str, steps)), steps, value) for steps, value in _leaves(valid, (), place)]
    for field in wanted:
        if not any(f"{name}.".startswith(f"{field}.") for name, _, _ in leaves):
            known = ", ".join(name for name, _, _ in leaves[:20])
            raise InputError(f"{place}: `vary` names {field!r}, which is not in stdin. It has: {known}.")
    leaves = [leaf for leaf in leaves if not wanted or any(f"{leaf[0]}.".startswith(f"{field}.") for field in wanted)]
    if len(leaves) > MAX_FIELDS:
        raise InputError(f"{place}: more than the limit of {MAX_FIELDS} fields to vary. List the ones that matter.")
    return leaves


def _leaves(value: object, steps: _Steps, place: str) -> Iterator[tuple[_Steps, object]]:
    if len(steps) > MAX_DEPTH:
        raise InputError(f"{place}: stdin is nested deeper than the limit of {MAX_DEPTH}. Write its cases out.")
    if isinstance(value, dict | list) and value:
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(child, (*steps, step), place)
    else:
        yield steps, value


def _near_misses(value: object) -> list[tuple[str, object]]:
    """Wrong values that a check of presence, type or prefix would let through; then null."""
    match value:
        case None:
            return [("set", "x")]
        case bool():
            return [("flipped", not value), ("null", None)]
        case int() | float():
            step = 1 if isinstance(value, int) else max(1.0, math.ulp(value))
            return [("lower", value - step), ("higher", value + step), ("null", None)]
        case str():  # The new character is of the same kind, so that an id or a hex digest stays well-formed.
            first, second = "01" if value[-1:].isdigit() else "AB" if value[-1:].isupper() else "ab"
            return [("changed", value[:-1] + (second if value.endswith(first) else first)), ("null", None)]
    return [("filled", {"x": 0} if isinstance(value, dict) else [0]), ("null", None)]


def _replaced(valid: object, steps: _Steps, replacement: object) -> str:
    """The input as JSON, with one field replaced, or for `...` left out."""
    parent: Any = (changed := copy.deepcopy(valid))
    for step in steps[:-1]:
        parent = parent[step]
    parent[steps[-1]] = replacement
    if replacement is ...:
        del parent[steps[-1]]
    return json.dumps(changed) + "\n"
