"""What the agents have said so far."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from evidentiality.ledger.index import Index
from evidentiality.ledger.passages import Keys, Passage, keys_of, spaced
from evidentiality.ledger.support import add_passage
from evidentiality.reading.credit import Parties
from evidentiality.reading.statements import Statement

_TITLE = re.compile(r"^(?:the|agent|dr\.?|mr\.?|ms\.?|mrs\.?|prof\.?)[ _-]+|[ _-]+(?:agent|bot)$", re.IGNORECASE)


class Entry(NamedTuple):
    """One sentence of one message, as it is saved."""

    message: int
    sender: str
    label: str
    """"" for a sentence with no label."""
    text: str
    setting: str
    credit: str
    """The source of an (m), or whose claim a (u) is: the last of a chain."""
    is_guess: bool
    """It is labelled (g), or passes on something that was."""


class Said(NamedTuple):
    entry: Entry
    passage: Passage


@dataclass
class Memory:
    said: list[Said] = field(default_factory=list)
    by_sender: dict[str, Index[Passage]] = field(default_factory=dict)
    guesses: Index[Said] = field(default_factory=Index)
    facts: Index[Said] = field(default_factory=Index)
    """All that is no guess."""
    parties: Parties = field(default_factory=lambda: Parties({}))
    name_keys: Keys = frozenset()
    _indexed: set[tuple[object, ...]] = field(default_factory=set)

    @property
    def next_message(self) -> int:
        return self.said[-1].entry.message + 1 if self.said else 1

    def meet(self, sender: str) -> None:
        if sender not in self.by_sender:
            self.by_sender[sender] = Index()
            self.parties = self.parties_with(sender)
            self.name_keys |= frozenset(key for key in keys_of(sender) if key[0] != "#")

    def parties_with(self, sender: str) -> Parties:
        names = [*self.by_sender, sender]
        return Parties({name: [spaced(name), _TITLE.sub("", spaced(name))] for name in names})

    def add(self, entry: Entry, statement: Statement) -> None:
        self.meet(entry.sender)
        before = self.said[-1] if self.said and self.said[-1].entry.message == entry.message else None
        previous = before.passage.statement.terms if before and before.entry.is_guess == entry.is_guess else frozenset()
        said = Said(entry, Passage(statement, keys_of(entry.setting), previous, keys_of(entry.credit)))
        self.said.append(said)
        # A swarm repeats itself, and repeats must not crowd out the first telling.
        if entry[1:] in self._indexed:
            return
        self._indexed.add(entry[1:])
        add_passage(self.by_sender[entry.sender], said.passage)
        if entry.label == "g" or not entry.is_guess:
            index = self.guesses if entry.is_guess else self.facts
            index.add(said, statement.search_keys | said.passage.context | {f"@{entry.sender}"})
