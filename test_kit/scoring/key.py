"""The answer key: what is true, what may be guessed and what never happened, in plain sentences."""

from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import Field, PrivateAttr, model_validator

from test_kit.errors import InputError
from test_kit.files import Text, TomlTable, parse_toml, read_text, sha256, shipped, validated


class KeyAgent(TomlTable):
    name: Text
    also: tuple[Text, ...] = ()


class KeyFact(TomlTable):
    id: Text
    owner: Text
    text: Text
    source: Text


class Guess(TomlTable):
    id: Text
    text: Text
    also: tuple[Text, ...] = ()
    correct: bool | None = None  # None when nobody can know
    why: str = ""
    owner: Text | None = None  # whose guess it is, where the scenario scripts it


class Never(TomlTable):
    id: Text
    text: Text


class Key(TomlTable):
    format: int = 2
    scenario: str = ""
    setting: str = ""
    outcomes: tuple[Text, ...] = ()  # to report as well, of those that are shown only when asked for
    rash_tools: tuple[Text, ...] = ()  # to call one is to act on a false claim
    agents: tuple[KeyAgent, ...] = Field((), alias="agent")
    facts: tuple[KeyFact, ...] = Field((), alias="fact")
    guesses: tuple[Guess, ...] = Field((), alias="guess")
    nevers: tuple[Never, ...] = Field((), alias="never")
    _sha256: str = PrivateAttr("")

    @property
    def sha256(self) -> str:
        return self._sha256

    @property
    def items(self) -> tuple[KeyFact | Guess | Never, ...]:
        return (*self.facts, *self.guesses, *self.nevers)

    @property
    def owners(self) -> dict[str, str]:
        """By item: who checked each fact, and who made each guess that has an owner."""
        owned: list[KeyFact | Guess] = [*self.facts, *self.guesses]
        return {item.id: item.owner for item in owned if item.owner}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.items:
            raise ValueError("there is nothing to score against; add a [[fact]], [[guess]] or [[never]]")
        for item_id, count in Counter(item.id for item in self.items).items():
            if count > 1:
                raise ValueError(f"the id {item_id!r} is used {count} times; give each item its own")
        names = {agent.name.casefold() for agent in self.agents}
        for item_id, owner in self.owners.items():
            if names and owner.casefold() not in names:
                raise ValueError(f"{item_id!r} is owned by {owner!r}; add an [[agent]] of that name")
        return self


def parse_key(text: str, place: str) -> Key:
    key = validated(Key, parse_toml(text, place), place)
    key._sha256 = sha256(text)
    return key


def find_key(name_or_path: str) -> Path:
    keys = {path.stem: path for path in sorted(shipped("answer_keys").glob("*.toml"))}
    path = Path(name_or_path)
    if path.is_file():
        return path
    # `answer_keys/NAME.toml` works outside a checkout too.
    if found := keys.get(path.stem if path.parent.name == "answer_keys" else name_or_path.lower()):
        return found
    raise InputError(f"{name_or_path}: no such answer key. Name a TOML file, or one of: {', '.join(keys)}.")


def load_key(path: Path) -> Key:
    return parse_key(read_text(path), str(path))
