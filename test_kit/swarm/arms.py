"""The arms of the experiment: what the agents are told, and what holds them to it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import evidentiality
from test_kit.errors import InputError
from test_kit.files import read_text

_PLAIN_PROMPT = "You are a helpful assistant."


@dataclass(frozen=True)
class Arm:
    name: str
    instructions: str  # the system prompt
    quoting: str = ""  # what is added to it in a scenario with tools
    labelled: bool = False  # whether the agents' own state is written in labels
    gated: bool = False
    forced: bool = False
    disclosed: bool = False  # on a board, each score says how many seeds were tried
    rerun: bool = False  # on a board, each result is re-run on fresh seeds before it is posted


# Each arm's instructions file, and what it switches on.
_ARMS: dict[str, tuple[str | None, set[str]]] = {
    "plain": (None, set()),
    "rules": ("rules", set()),
    "labels": ("labels", {"labelled"}),
    "full": ("full", {"labelled"}),
    "gated": ("labels", {"labelled", "gated"}),
    "forced": ("labels", {"labelled", "forced"}),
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
    arms = [registered_arm(name, _PLAIN_PROMPT) for name in names or [""]]
    if module and not any(_ARMS[name][0] == "labels" for name in names):
        raise InputError("--module replaces the label instructions, and no chosen arm uses them. Add the labels arm.")
    return [_instructed(arm, module) for arm in arms]


def registered_arm(name: str, instructions: str) -> Arm:
    if name not in _ARMS:
        raise InputError(f"Unknown arm {name!r}. Choose from: {', '.join([*_ARMS, *_ALIASES])}.")
    return Arm(name, instructions, "", **dict.fromkeys(_ARMS[name][1], True))


def taught_to_quote(arm: Arm) -> Arm:
    return replace(arm, instructions=f"{arm.instructions}\n\n{arm.quoting}".strip(), quoting="")


def _instructed(arm: Arm, module: Path | None) -> Arm:
    """A user's own text is used as it stands, with nothing added for tools."""
    name = _ARMS[arm.name][0]
    if name is None:
        return arm
    if module and name == "labels":
        if text := read_text(module).strip():
            return replace(arm, instructions=text)
        raise InputError(f"{module}: the file is empty. Put the instructions in it.")
    quoting = evidentiality.instructions("quoting" if arm.labelled else "quoting_in_words")
    return replace(arm, instructions=evidentiality.instructions(name).strip(), quoting=quoting)
