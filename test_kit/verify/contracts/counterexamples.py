"""Wrong inputs made from one valid JSON input, a field at a time."""

import copy
import math
from collections.abc import Iterator
from typing import Any

from test_kit.errors import InputError

MAX_DEPTH = 20
MAX_FIELDS = 250

Steps = tuple[str | int, ...]

_REMOVED = object()


def counterexamples(valid: object, fields: list[str] | None, place: str) -> Iterator[tuple[str, object]]:
    """Each change in words, with the input it gives. `fields` are dotted paths; None means all."""
    if not isinstance(valid, dict | list) or not valid:
        raise InputError(f"{place}: `vary` needs stdin to be a JSON object or array with something in it.")
    leaves = list(_leaves(valid, (), place))
    for field in fields or ():
        if not any(_is_under(steps, field) for steps, _ in leaves):
            known = ", ".join(_dotted(steps) for steps, _ in leaves[:20])
            raise InputError(f"{place}: `vary` names {field!r}, which is not in stdin. It has: {known}.")
    if fields:
        leaves = [leaf for leaf in leaves if any(_is_under(leaf[0], field) for field in fields)]
    if len(leaves) > MAX_FIELDS:
        raise InputError(f"{place}: more than the limit of {MAX_FIELDS} fields to vary. List the ones that matter.")
    for steps, value in leaves:
        for change, replacement in [*_wrong_values(value), ("missing", _REMOVED)]:
            yield f"{_dotted(steps)} {change}", _replaced(valid, steps, replacement)


def _leaves(value: object, steps: Steps, place: str) -> Iterator[tuple[Steps, object]]:
    if len(steps) > MAX_DEPTH:
        raise InputError(f"{place}: stdin is nested deeper than the limit of {MAX_DEPTH}. Write its cases out.")
    if isinstance(value, dict | list) and value:
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(child, (*steps, step), place)
    else:
        yield steps, value


def _dotted(steps: Steps) -> str:
    return ".".join(map(str, steps))


def _is_under(steps: Steps, field: str) -> bool:
    return f"{_dotted(steps)}.".startswith(f"{field}.")


def _wrong_values(value: object) -> list[tuple[str, object]]:
    """Near misses, which a check of presence, type or prefix would let through; then null."""
    near: list[tuple[str, object]]
    match value:
        case None:
            return [("set", "x")]
        case bool():
            near = [("flipped", not value)]
        case int():
            near = [("lower", value - 1), ("higher", value + 1)]
        case float():
            step = max(1.0, math.ulp(value))
            near = [("lower", value - step), ("higher", value + step)]
        case str():
            near = [("changed", value[:-1] + _another(value[-1:]))]
        case _:
            near = [("filled", {"x": 0} if isinstance(value, dict) else [0])]
    return [*near, ("null", None)]


def _another(character: str) -> str:
    """Of the same kind, so that an id or a hex digest stays well-formed."""
    first, second = "01" if character.isdigit() else "AB" if character.isupper() else "ab"
    return second if character == first else first


def _replaced(valid: object, steps: Steps, replacement: object) -> object:
    changed = copy.deepcopy(valid)
    parent: Any = changed
    for step in steps[:-1]:
        parent = parent[step]
    if replacement is _REMOVED:
        del parent[steps[-1]]
    else:
        parent[steps[-1]] = replacement
    return changed
