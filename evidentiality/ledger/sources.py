"""What the application's tools returned, and which of it a note refers to."""

import dataclasses
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from evidentiality.ledger.index import Index
from evidentiality.ledger.passages import Keys, Passage, spaced
from evidentiality.ledger.support import add_passage
from evidentiality.reading.likeness import content_words
from evidentiality.reading.quantities import Quantity, find_quantities, is_rounding, without_quantities

_GENERIC = content_words("tool output result call function api response file get fetch lookup copy today latest")
_PARTS = re.compile(r"[;,+&]| and ")
_LOCATION = re.compile(
    r"\b(?:section|clause|page|pp?|row|line|para(?:graph)?|table|item)s?\.? ?\d[\d.–-]*|§ ?\d[\d.]*", re.I
)
_LONGEST_ARGUMENT = 200


class Content(NamedTuple):
    text: str
    about: str


class Name(NamedTuple):
    """A source's name or a note, as words and figures."""

    words: Keys
    figures: tuple[Quantity, ...]

    @classmethod
    def read(cls, text: str) -> "Name":
        text = spaced(text[:500])
        figures = find_quantities(text)
        rest = without_quantities(text, figures)
        words = content_words(rest) | {letter.lower() for letter in re.findall(r"(?<= )[A-Z]\b", rest)}
        return cls(words - _GENERIC or words, tuple(figures))

    def contradicts(self, other: "Name") -> bool:
        """Whether both have a figure of one kind and they differ: run 7 is not run 8."""
        for kind in {figure.dimension for figure in self.figures} & {figure.dimension for figure in other.figures}:
            ours, theirs = ([each for each in name.figures if each.dimension == kind] for name in (self, other))
            if not any(is_rounding(a, b) or is_rounding(b, a) for a in ours for b in theirs):
                return True
        return False


@dataclass
class Source:
    name: str
    contents: dict[Content, None] = field(default_factory=dict)
    passages: Index[Passage] = field(default_factory=Index)

    @property
    def text(self) -> str:
        return "\n\n".join(content.text for content in self.contents)


class Sources:
    """The registered sources, found by the names that writers give them."""

    def __init__(self) -> None:
        self.by_name: dict[str, Source] = {}
        self.passages: Index[Passage] = Index()
        self._names: Index[tuple[Name, Name, Source]] = Index()

    def add(self, name: str, content: Content, passages: list[Passage]) -> None:
        source = self.by_name.setdefault(name, Source(name))
        if content in source.contents:
            return
        if content.about or not source.contents:
            # "PO 12" is purchase order 12.
            initials = "".join(word[0] for word in spaced(name).split() if word.isalpha())
            own, full = Name.read(name), Name.read(f"{name}, {content.about}, {initials.lower()}")
            self._names.add((own, full, source), full.words | {figure.text for figure in full.figures})
        source.contents[content] = None
        for passage in passages:
            add_passage(source.passages, passage)
            add_passage(self.passages, passage)

    def named(self, note: str, *, in_full: bool = False) -> list[Source]:
        """The sources that a note may mean, by a shorter or longer name. With `in_full`, one word is too short."""
        if source := self.by_name.get(note):
            return [source]
        found: dict[str, Source] = {}
        for part in dict.fromkeys([note, *_PARTS.split(note)[:8]]):
            if source := self.by_name.get(part.strip()):
                found[source.name] = source
                continue
            whole = Name.read(part)
            cited = Name.read(_LOCATION.sub("", part)) if _LOCATION.search(part) else whole
            for own, full, source in self._names.like(whole.words | {figure.text for figure in whole.figures}):
                if _refers_to(cited, own, full, in_full=in_full) and not Name.read(_LOCATION.sub("", note)).contradicts(
                    full
                ):
                    found[source.name] = source
        return list(found.values())


def _refers_to(cited: Name, own: Name, full: Name, *, in_full: bool) -> bool:
    if own.words and own.words <= cited.words:
        return True
    return bool(cited.words) and cited.words <= full.words and (len(cited.words) > 1 or not in_full)


def subject_of(arguments: Iterable[object]) -> str:
    """What a tool's result is about, going by the call's short arguments."""
    simple = (str(each) for each in arguments if isinstance(each, str | int))
    return ", ".join(each for each in simple if len(each) <= _LONGEST_ARGUMENT)


def as_text(content: object) -> str:
    """A tool's result as text: JSON for anything with a structure."""
    if isinstance(content, str):
        return content
    if isinstance(content, bytes | bytearray):
        return content.decode("utf-8", errors="replace")
    try:
        text = json.dumps(content, ensure_ascii=False, default=_as_json)
    except (TypeError, ValueError):
        return str(content)
    return str(json.loads(text)) if text.startswith('"') else text


def _as_json(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if callable(dump := getattr(value, "model_dump", None)):
        return dump()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return format(value, "f") if isinstance(value, Decimal) else str(value)
