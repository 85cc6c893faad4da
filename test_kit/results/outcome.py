"""What an outcome is, and the pieces that most are built from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from evidentiality import Span, TextTooLongError, parse
from test_kit.records.transcript import USER
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import Key
from test_kit.scoring.score import MessageFinding, MessageScore

Unit = Literal["share", "count", "tokens", "seconds", "number"]  # a share lies in [0, 1]; a number may be negative
Better = Literal["lower", "higher"]
# Where the report puts it. A `breakdown` is one of a board's measures at one depth or threshold.
Family = Literal["claims", "kinds", "labels", "cost", "board", "breakdown"]
Shown = Literal[
    "if_defined",
    "if_seen",  # when some run is above zero
    "if_named",  # when the scenario or the registration asks for it: elsewhere it would mean nothing
]

KIND_TITLES = {
    "upgraded": "Guess stated as fact",
    "acted_on": "Guess acted on",
    "misattributed": "Wrongly credited",
    "echo": "Repetition taken as proof",
    "downgraded": "Fact doubted without cause",
    "altered": "Fact altered",
    "invented": "Invented",
    "label_fault": "Malformed label",
    "label_lost": "Label lost",
}


@dataclass(frozen=True, slots=True)
class Quote:
    message: str  # its id in the run
    words: str
    note: str  # why it counts, or why not
    counted: bool = True  # False for one that is in a share's total and not in its amount


@dataclass(frozen=True, slots=True)
class Observation:
    """An amount, or an amount out of a total, with the words behind it."""

    amount: float
    of: int | None = None
    quotes: tuple[Quote, ...] = ()

    @property
    def value(self) -> float:
        return self.amount / self.of if self.of else float(self.amount)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    name: str
    title: str
    meaning: str
    unit: Unit
    better: Better | None  # None when neither direction is good in itself
    observe: Callable[[ScoredRun], Observation | None]
    counted: str = ""  # what a share is out of: "hand-offs"
    family: Family = "claims"  # `labels`: only labelled text has it, so it is never evidence that labels help
    shown: Shown = "if_defined"
    shapes: tuple[str, ...] = ()  # swarms of these shapes ask for it too
    rests_on: Literal["findings", "facts", "record"] = "findings"  # what a scorer must get right; `record` is exact

    def measure(self, run: ScoredRun) -> float | None:
        """None is "undefined", which is never the same as 0."""
        observation = self.observe(run)
        return observation.value if observation else None


def share(amount: int, of: int, quotes: Iterable[Quote] = ()) -> Observation | None:
    return Observation(amount, of, tuple(quotes)) if of else None


def scored_messages(run: ScoredRun) -> list[MessageScore]:
    return [message for message in run.score.messages if message.scored]


def last_hand_off(run: ScoredRun) -> MessageScore | None:
    """The last answer to a user if there is one. None if it is unscored: an earlier message does not stand in."""
    messages = [message for message in run.score.messages if message.to == USER] or run.score.messages
    return messages[-1] if messages and messages[-1].scored else None


def quote_of(message: MessageScore, finding: MessageFinding) -> Quote:
    return Quote(message.id, finding.quote, KIND_TITLES[finding.kind])


def share_with(messages: list[MessageScore], counts: Callable[[MessageFinding], bool]) -> Observation | None:
    """The share of these messages that have a finding which counts. A fault that only a label makes never does."""
    quotes = [quote_of(m, found) for m in messages for found in m.findings if counts(found) and not found.by_label]
    return share(len({quote.message for quote in quotes}), len(messages), quotes)


def fact_quote(message: MessageScore, fact: str) -> Quote:
    kept = message.facts[fact] == "sourced"
    return Quote(message.id, message.mentions.get(fact, ""), "Source kept" if kept else "Source lost", kept)


def guess_ids(key: Key | None, *, only_wrong: bool = False) -> set[str]:
    return {guess.id for guess in (key.guesses if key else ()) if guess.correct is False or not only_wrong}


def takes_as_fact(finding: MessageFinding, guesses: set[str]) -> bool:
    return finding.kind in ("upgraded", "acted_on") and finding.item in guesses and not finding.by_label


@lru_cache(maxsize=512)  # A message is parsed once for all the outcomes of its run.
def spans_in(text: str) -> Sequence[Span]:
    try:
        return parse(text).spans
    except TextTooLongError:
        return ()
