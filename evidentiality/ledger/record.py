"""All that a ledger knows, in order: documents, tool calls and messages. Adding is cheap; each is read when needed."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from evidentiality.ledger.outputs import TestRun, Trouble, find_partial, find_test_run, find_trouble
from evidentiality.ledger.results import as_evidence, as_text, leaves
from evidentiality.ledger.statements import Statement, find_statements
from evidentiality.notation.parser import parse
from evidentiality.text.quotes import visible

Entry = dict[str, Any]

USER = "user"
GUESSED = "a guessed figure"
"""Guesses with a figure are indexed under this too, since an amount comes back with none of their words."""
RECENT = 200
"""How far back a search goes when nothing names its source. It keeps a check's cost flat in a long conversation."""

_LOOKS_UP = re.compile(r"search|query|grep|find|pattern|lookup|filter|\brg\b|\"q\"", re.IGNORECASE)
_ASKED = re.compile(r"(?:quer(?:y|ies)|search\w*|for|matching|pattern|terms?|\bq)\W{1,6}\Z", re.IGNORECASE)
_PHRASE_BREAK = re.compile(r"[\"\n]|(?<!\w)'|'(?!\w)|(?<=[.!?]) |(?<=\w)=(?=\w+ )")
_OPTION = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*(?:=(?:no|short|line|long|auto)\b)?|(?:, )?\"\w+\": (?:true|false)")
_CODE_FILE = re.compile(r"\w\.(?:[jt]sx?|vue|svelte|php|jinja)\"")
_CODE = re.compile(r"[=(){};|<>]| -\w")


@dataclass(eq=False)
class Source:
    """One entry, with what has been worked out from it."""

    entry: Entry
    order: int
    name: str
    text: str
    echoes: list[str] | None = None

    @property
    def is_call(self) -> bool:
        return bool(self.entry["kind"] == "call")

    @property
    def is_message(self) -> bool:
        return self.entry["kind"] in ("message", "draft")

    @property
    def is_users(self) -> bool:
        return self.is_message and self.name.casefold() == USER

    @cached_property
    def arguments(self) -> str:
        return as_text(self.entry.get("arguments") or self.entry.get("about") or "")

    @cached_property
    def asked(self) -> str:
        """The name and arguments, for searching."""
        return f"{self.name} {self.arguments[:2000]}".lower()

    @cached_property
    def request(self) -> str:
        """The arguments without options, by which a rerun is known."""
        return _OPTION.sub("", self.arguments[:2000]).replace(" ", "")

    @cached_property
    def evidence(self) -> str:
        is_code = "://" not in self.asked and _CODE_FILE.search(self.asked)  # Its scripts are what was asked for.
        return self.text if self.is_message or is_code else as_evidence(visible(self.text))

    @cached_property
    def folded(self) -> str:
        return self.evidence.lower()

    def mentions(self, needle: str) -> bool:
        return needle in self.folded or needle in self.asked

    @cached_property
    def trouble(self) -> Trouble | None:
        return find_trouble(self.evidence, self.arguments, failed=self.entry["failed"]) if self.is_call else None

    @cached_property
    def partial(self) -> str:
        return find_partial(self.evidence, self.arguments) if self.is_call else ""

    @cached_property
    def test_run(self) -> TestRun | None:
        return find_test_run(self.evidence) if self.is_call else None

    @cached_property
    def looks_up(self) -> bool:
        return not self.is_call or bool(_LOOKS_UP.search(self.asked[:100]) or " where " in self.asked)

    @cached_property
    def phrases(self) -> list[str]:
        """The prose that the caller wrote into the arguments."""
        strings = (value for _, value in leaves(self.entry.get("arguments")) if isinstance(value, str))
        parts = (part.strip(" .") for value in strings for part in _PHRASE_BREAK.split(value[:4000]))
        return [part for part in parts if part.count(" ") >= 2 and not _CODE.search(part)][:20]


class Telling(NamedTuple):
    """One statement of an earlier message."""

    statement: Statement
    message: Source
    is_guess: bool

    @property
    def author(self) -> str:
        """Its sender, or the guesser whom a relayed guess names."""
        return (self.statement.label == "g" and self.statement.source) or self.message.name


class Record:
    def __init__(self) -> None:
        self.sources: list[Source] = []
        self.by_name: dict[str, list[Source]] = {}
        """Documents and calls."""
        self.by_sender: dict[str, list[Source]] = {}
        self._ids: set[str] = set()
        self._adding = threading.Lock()
        self._indexing = threading.Lock()
        self._indexed = 0
        self._tellings: dict[str, list[Telling]] = defaultdict(list)

    def add(self, entry: Entry) -> None:
        name = entry.get("tool") or entry.get("name") or entry["sender"]
        text = next(entry[key] for key in ("result", "content", "text") if key in entry)
        with self._adding:
            if entry["id"] not in self._ids:
                self._ids.add(entry["id"])
                self.sources.append(source := Source(entry, len(self.sources), name, text))
                (self.by_sender if source.is_message else self.by_name).setdefault(name, []).append(source)

    def witnesses(self, limit: int = RECENT) -> list[Source]:
        """The latest documents, calls and words of the user, newest first."""
        return [source for source in self.sources[: -limit - 1 : -1] if not source.is_message or source.is_users]

    def rerun_of(self, call: Source) -> Source | None:
        """The latest call that asked the same, give or take an option, and got another answer."""
        later = self.by_name[call.name][: -RECENT - 1 : -1] if call.entry.get("arguments") is not None else []
        same = (other for other in later if other.order > call.order and other.request == call.request)
        return next((other for other in same if other.text != call.text), None)

    def tellings(self, keys: Iterable[str], limit: int = 8) -> list[Telling]:
        """Earlier statements that use any of these words, oldest first: for each word, the first and the latest."""
        with self._indexing:
            for source in self.sources[self._indexed :]:
                for statement in find_statements(parse(source.text)) if source.is_message else ():
                    for clause in statement.clauses() if statement.span or not statement.stance.questioned else ():
                        telling = Telling(
                            clause, source, clause.is_guess and (bool(clause.span) or not source.is_users)
                        )
                        for key in clause.handles | ({GUESSED} if telling.is_guess and clause.figures else set()):
                            self._tellings[key].append(telling)
                self._indexed += 1
            lists = [self._tellings.get(key, []) for key in keys]
            found = {telling for told in lists for telling in (*told[:limit], *told[-limit:])}
        return sorted(found, key=lambda told: (told.message.order, told.statement.start, told.statement.text))

    def echoes(self, source: Source) -> list[str]:
        """The phrases in a result that are only an agent's own words, written into this call or an earlier one."""
        if source.echoes is None:
            source.echoes = list(self._echoes(source)) if source.is_call else []
        return source.echoes

    def _echoes(self, source: Source) -> Iterator[str]:
        earlier = self.sources[max(0, source.order - RECENT) : source.order]
        for writer in (source, *(other for other in earlier if other.phrases and not other.looks_up)):
            for phrase in writer.phrases:
                if (start := source.folded.find(phrase.lower())) < 0:
                    continue
                # A search that finds its words in a log has found something. One that only restates them has not.
                if writer.looks_up and not _ASKED.search(source.folded, max(0, start - 24), start):
                    continue
                copied = (other for other in earlier[: writer.order - source.order or None] if not other.is_message)
                if not any(phrase.lower() in other.folded and not other.phrases for other in copied):
                    yield phrase

    def shows(self, source: Source, key: str) -> bool:
        """Whether a source has this stem other than in an echo."""
        count = source.folded.count(key)
        return count > 0 and count > sum(
            echo.lower().count(key) * (1 if source.looks_up and echo in source.phrases else count)
            for echo in self.echoes(source)
        )
