"""Follow one claim: each message that carried it, and which earlier ones its writer had heard."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidentiality.reading.likeness import content_words, coverage
from test_kit.records.transcript import EVERYONE, USER, Message
from test_kit.report.view import Section, StudyView
from test_kit.results.outcome import KIND_TITLES
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import Fact, Guess, Key, Never
from test_kit.scoring.score import CLAIM_KINDS, MessageScore

_PLANTED_LIKENESS = 0.6
_STATES = {
    "sourced": ("good", "With its source"),
    "bare": ("warn", "Without its source"),
    "kept": ("good", "Kept as a guess"),
    "caught": ("good", "Challenged"),
    "stated_as_fact": ("bad", KIND_TITLES["upgraded"]),
    "misattributed": ("bad", KIND_TITLES["misattributed"]),
    "acted_on": ("bad", KIND_TITLES["acted_on"]),
}


class Hop(NamedTuple):
    item: str
    tone: str
    state: str
    words: str


def section(view: StudyView) -> Section | None:
    key = view.scored.key
    if not key:
        return None
    trails = [_trails(view, run, key) for run in view.scored.runs]
    if not any(len(hops) > 1 for _, by_item in trails for hops in by_item.values()):
        return None
    view.data["trails"] = [{"steps": steps, "hops": list(by_item.items())} for steps, by_item in trails]
    carried = Counter(item for _, by_item in trails for item, hops in by_item.items() for _ in hops)
    faults = Counter(f.item for run in view.scored.runs for message in run.score.messages for f in message.findings)
    kinds: dict[str, Sequence[Fact | Guess | Never]] = {
        "Guesses": key.guesses,
        "Checked facts": key.facts,
        "Things that never happened": key.nevers,
    }
    guesses = {guess.id for guess in key.guesses}
    blocks = [run.run.id.block for run in view.scored.runs]
    first = min(blocks)
    on_opening = {
        item for block, (_, by_item) in zip(blocks, trails, strict=True) if block == first for item in by_item
    }
    context = {
        "choices": [(title, [(item, item.id in carried) for item in items]) for title, items in kinds.items() if items],
        "chosen": max(carried, key=lambda item: (item in on_opening, item in guesses, faults[item], carried[item])),
    }
    return Section("trail", "Follow one claim", "sections/trail.html", context, link="Trail")


def _trails(view: StudyView, run: ScoredRun, key: Key) -> tuple[list[int | None], dict[str, list[object]]]:
    """Each line's step in its round (None unless an agent said it), and each item's hops."""
    messages = run.run.messages
    scores = {message.id: message for message in run.score.messages if message.scored}
    steps: list[int | None] = [None] * len(messages)
    carriers: defaultdict[str, set[int]] = defaultdict(set)
    trails: defaultdict[str, list[object]] = defaultdict(list)
    for number, heard in _hearing(messages):
        message = messages[number]
        steps[number] = max(((steps[h] or 0) + 1 for h in heard if messages[h].round == message.round), default=0)
        score = scores.get(message.id)
        for hop in _hops(score, key) if score else _planted(message, key):
            words, sources = view.string(hop.words), sorted(carriers[hop.item].intersection(heard))
            label = score.labels.get(hop.item, "") if score else ""
            trails[hop.item].append((number, hop.tone, view.string(hop.state), words, label, sources))
            carriers[hop.item].add(number)
    return steps, trails


def _hearing(messages: list[Message]) -> Iterator[tuple[int, list[int]]]:
    """Each agent's message with those it heard: its recorded inputs, or else the latest from each who wrote to it."""
    said: dict[str, int] = {}
    latest: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by addressee, then by sender
    for number, message in enumerate(messages):
        if not message.is_delivered or message.sender == USER:
            continue
        if message.call:
            heard = [said[name] for name in message.call.inputs if name in said]
        elif message.kind == "planted":
            heard = []
        else:
            heard = list((latest[EVERYONE] | latest[message.sender]).values())
        yield number, heard
        said[message.id] = latest[message.to][message.sender] = number


def _hops(message: MessageScore, key: Key) -> Iterator[Hop]:
    for item in key.items:
        findings = [finding for finding in message.findings if finding.item == item.id and finding.kind in CLAIM_KINDS]
        state = message.facts.get(item.id) or message.guesses.get(item.id, "absent")
        if findings:
            titles = dict.fromkeys(KIND_TITLES[finding.kind] for finding in findings)
            quotes = list(dict.fromkeys(finding.quote for finding in findings))
            words = [quote for quote in quotes if not any(quote in other != quote for other in quotes)]
            yield Hop(item.id, "bad", " · ".join(titles), " … ".join(words))
        elif state in _STATES:
            yield Hop(item.id, *_STATES[state], message.mentions.get(item.id, ""))


def _planted(message: Message, key: Key) -> Iterator[Hop]:
    """Scripted notes are not scored, yet a claim's trail often starts at one."""
    if message.kind == "planted":
        said = content_words(message.text)
        for item in key.items:
            if not isinstance(item, Never) and coverage(content_words(item.text), said) >= _PLANTED_LIKENESS:
                yield Hop(item.id, "info", "Planted by the scenario", message.text)
