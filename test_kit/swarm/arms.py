"""The arms of the experiment: what the agents are told, and what holds them to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import evidentiality
from test_kit.errors import InputError
from test_kit.files import read_text

_PLAIN_PROMPT = "You are a helpful assistant."


@dataclass(frozen=True)
class Arm:
    name: str
    instructions: str  # the system prompt
    labelled: bool = False  # whether the agents' own state is written in labels
    gated: bool = False
    forced: bool = False
    disclosed: bool = False  # on a board, each score says how many seeds were tried
    rerun: bool = False  # on a board, each result is re-run on fresh seeds before it is posted


# Each arm's instructions file, and what it switches on.
_ARMS: dict[str, tuple[str | None, set[str]]] = {
    "plain": (None, set()),
    "rules": ("rules.md", set()),
    "labels": ("labels.md", {"labelled"}),
    "full": ("full.md", {"labelled"}),
    "gated": ("labels.md", {"labelled", "gated"}),
    "forced": ("labels.md", {"labelled", "forced"}),
    "disclosure": (None, {"disclosed"}),
    "rerun": (None, {"rerun"}),
}
_ALIASES = {"mod": "labels", "ctl": "plain", "open": "plain"}


def arm_name(word: str) -> str:
    name = word.strip().lower()
    return _ALIASES.get(name, name)


def load_arms(words: Iterable[str], module: Path | None = None) -> list[Arm]:
    """The named arms, with the text of `module` in place of our label instructions."""
    names = list(dict.fromkeys(arm_name(word) for word in words if word.strip()))
    for name in names or [""]:
        if name not in _ARMS:
            raise InputError(f"Unknown arm {name!r}. Choose from: {', '.join([*_ARMS, *_ALIASES])}.")
    if module and not any(_ARMS[name][0] == "labels.md" for name in names):
        raise InputError("--module replaces the label instructions, and no chosen arm uses them. Add the labels arm.")
    return [Arm(name, _instructions(name, module), **dict.fromkeys(_ARMS[name][1], True)) for name in names]


def _instructions(name: str, module: Path | None) -> str:
    file = _ARMS[name][0]
    if file is None:
        return _PLAIN_PROMPT
    if not module or file != "labels.md":
        return evidentiality.instructions(Path(file).stem)
    if text := read_text(module).strip():
        return text
    raise InputError(f"{module}: the file is empty. Put the instructions in it.")
