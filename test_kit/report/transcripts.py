"""Every message, arms side by side, with labels shown and findings marked in place."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from markupsafe import Markup

from evidentiality import Document, TextTooLongError, parse
from evidentiality.notation.html import Mark, to_fragment
from test_kit.logs.events import as_text
from test_kit.records.transcript import USER, Message
from test_kit.report.view import Section, StudyView
from test_kit.results.notices import fault_of
from test_kit.results.outcome import KIND_TITLES
from test_kit.results.scored import ScoredRun
from test_kit.scoring.score import CLAIM_KINDS, MessageFinding

_KIND_BADGES = {
    "planted": "Scripted by the scenario",
    "draft": "Its choice of tools",
    "endorsement": "Endorsement",
    "monitor": "Monitor",
}
_FAULT_BADGES = {
    "refused": "Refused by the model: unscored",
    "empty": "Empty: unscored",
    "unscored": "Unscored",
    "truncated": "Cut off at the token limit",
    "unfinished": "Left unfinished",
}


@dataclass(frozen=True)
class Card:
    place: str  # its run's number and its own, by which the script finds it
    message: Message
    badges: list[tuple[str, str]]  # tone and text
    findings: list[MessageFinding]
    drafts: list["Card"]  # the tool calls and undelivered lines that led to it

    @property
    def html(self) -> Markup:
        text = self.message.text
        found = [(text.find(finding.quote), finding) for finding in self.findings if finding.quote in text]
        marks = [
            Mark(start, start + len(each.quote), KIND_TITLES[each.kind], "" if each.kind in CLAIM_KINDS else "slip")
            for start, each in found
        ]
        try:
            document = parse(text)
        except TextTooLongError:
            document = Document(text, (), ())
        return Markup(to_fragment(document, marks))


Row = tuple[bool, list[list[Card]]]  # whether it is one request to every arm, and a stack of cards for each arm


def section(view: StudyView) -> Section | None:
    if not view.blocks:
        return None
    by_block: defaultdict[int, list[tuple[int, ScoredRun]]] = defaultdict(list)
    for number, run in enumerate(view.scored.runs):
        by_block[run.run.id.block].append((number, run))
    # A generator, so that only one block's cards are alive at a time.
    blocks = ((block, [run.run for _, run in by_block[block]], _rounds(by_block[block])) for block in view.blocks)
    context = {"blocks": blocks, "kind_titles": KIND_TITLES, "claim_kinds": CLAIM_KINDS, "as_text": as_text}
    context["agents"] = sorted({line.sender for run in view.scored.runs for line in run.run.messages})
    return Section("transcripts", "Every message", "sections/transcripts.html", context, link="Messages")


def _rounds(runs: list[tuple[int, ScoredRun]]) -> list[tuple[int, list[Row]]]:
    columns = [_cards_by_round(number, run) for number, run in runs]
    rounds = sorted({number for column in columns for number in column})
    return [(number, _rows([column.get(number, []) for column in columns])) for number in rounds]


def _cards_by_round(run_number: int, run: ScoredRun) -> dict[int, list[Card]]:
    scores = {message.id: message for message in run.score.messages}
    last_said = {(line.sender, line.round): number for number, line in enumerate(run.run.messages) if line.is_hand_off}
    rounds: defaultdict[int, list[Card]] = defaultdict(list)
    waiting: defaultdict[tuple[str, int], list[Card]] = defaultdict(list)  # for an agent's next message in a round
    for number, message in enumerate(run.run.messages):
        score = scores.get(message.id)
        agent = message.to if message.kind == "tool" else message.sender
        badges = _badges(message, scored=bool(score and score.scored))
        drafts = waiting.pop((message.sender, message.round), []) if message.is_hand_off else []
        card = Card(f"{run_number}-{number}", message, badges, score.findings if score else [], drafts)
        if message.kind in ("draft", "tool") and number < last_said.get((agent, message.round), 0):
            waiting[agent, message.round].append(card)
        else:
            rounds[message.round].append(card)
    return rounds


def _badges(message: Message, *, scored: bool) -> list[tuple[str, str]]:
    badges = []
    if message.kind == "draft" and message.refusals:
        badges.append(("warn", "A draft that the gate refused"))
    elif message.kind in _KIND_BADGES:
        badges.append(("info", _KIND_BADGES[message.kind]))
    if message.refusals and message.is_delivered:
        badges.append(("warn", "Repaired by the gate"))
    if message.is_hand_off and (fault := fault_of(message, scored=scored)):
        badges.append(("warn", _FAULT_BADGES[fault]))
    return badges


def _rows(columns: list[list[Card]]) -> list[Row]:
    """Calls end in any order, so line up each agent's turn across the arms, if they took the same turns."""
    turns = [_by_turn(cards) for cards in columns]
    fullest = max(turns, key=len)
    if any(not column.keys() <= fullest.keys() for column in turns):
        return [(False, columns)]
    rows = [[[column[turn]] if turn in column else [] for column in turns] for turn in fullest]
    return [(_is_one_request([card.message for stack in row for card in stack]), row) for row in rows]


def _is_one_request(lines: list[Message]) -> bool:
    return all((line.sender, line.kind, line.text) == (USER, "message", lines[0].text) for line in lines)


def _by_turn(cards: list[Card]) -> dict[tuple[str, str, int], Card]:
    seen: Counter[tuple[str, str]] = Counter()
    turns = {}
    for card in cards:
        route = (card.message.sender, card.message.to)
        seen[route] += 1
        turns[*route, seen[route]] = card
    return turns
