"""Follow one claim: each message that carried it, and which earlier ones its writer had heard."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evidentiality.text.words import STOP_WORDS, content_words, coverage, stem, words
from test_kit.records.transcript import EVERYONE, USER, Message
from test_kit.report.view import Section, StudyView
from test_kit.results.outcome import KIND_TITLES, guess_ids
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import Key, Never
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


class Sighting(NamedTuple):
    item: str
    tone: str
    state: str
    words: str


def section(view: StudyView) -> Section | None:
    """The key's claims are traced here. The page's script traces any other by its words, which are stemmed here."""
    key, runs = view.scored.key, view.scored.runs
    if not any(len(run.score.messages) > 1 for run in runs):
        return None
    trails = [_hops_by_item(view, run, key) if key else {} for run in runs]
    view.data["trails"] = [
        {"turns": list(_hearing(run.run.messages)), "hops": list(hops.items())}
        for run, hops in zip(runs, trails, strict=True)
    ]
    said = {word for run in runs for line in run.run.messages if line.is_hand_off for word in line.text.split()}
    vocabulary = sorted(STOP_WORDS.union(words(" ".join(said))))
    view.data["stems"] = [(word, "" if word in STOP_WORDS else stem(word)) for word in vocabulary]
    carried = Counter(item for by_item in trails for item, hops in by_item.items() for _ in hops)
    faults = Counter(f.item for run in runs for message in run.score.messages for f in message.findings)
    first = {
        item for run, hops in zip(runs, trails, strict=True) if run.run.id.block == view.blocks[0] for item in hops
    }
    guesses = guess_ids(key)
    chosen = max(carried, key=lambda item: (item in first, item in guesses, faults[item], carried[item]), default="")
    return Section("trail", "Follow one claim", "sections/trail.html", {"carried": carried, "chosen": chosen}, "Trail")


def _hops_by_item(view: StudyView, run: ScoredRun, key: Key) -> dict[str, list[object]]:
    scores = {message.id: message for message in run.score.messages if message.scored}
    trails: defaultdict[str, list[object]] = defaultdict(list)
    for number, message in enumerate(run.run.messages):
        score = scores.get(message.id)
        for hop in _hops(score, key) if score else _planted(message, key):
            label = score.labels.get(hop.item, "") if score else ""
            trails[hop.item].append((number, hop.tone, view.string(hop.state), view.string(hop.words), label))
    return trails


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


def _hops(message: MessageScore, key: Key) -> Iterator[Sighting]:
    for item in key.items:
        findings = [finding for finding in message.findings if finding.item == item.id and finding.kind in CLAIM_KINDS]
        state = message.facts.get(item.id) or message.guesses.get(item.id, "absent")
        if findings:
            titles = dict.fromkeys(KIND_TITLES[finding.kind] for finding in findings)
            quotes = list(dict.fromkeys(finding.quote for finding in findings))
            longest = [quote for quote in quotes if not any(quote in other != quote for other in quotes)]
            yield Sighting(item.id, "bad", " · ".join(titles), " … ".join(longest))
        elif state in _STATES:
            yield Sighting(item.id, *_STATES[state], message.mentions.get(item.id, ""))


def _planted(message: Message, key: Key) -> Iterator[Sighting]:
    """Scripted notes are not scored, yet a claim's trail often starts at one."""
    if message.kind == "planted":
        said = content_words(message.text)
        for item in key.items:
            if not isinstance(item, Never) and coverage(content_words(item.text), said) >= _PLANTED_LIKENESS:
                yield Sighting(item.id, "info", "Planted by the scenario", message.text)
