"""What a judge is asked: a key and a window of one run. Never the arm, the prompts or the model."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path

import jinja2

from evidentiality.notation.document import MAX_LENGTH
from evidentiality.text.fence import fence
from evidentiality.text.quotes import visible
from test_kit.files import sha256
from test_kit.models.protocol import Request
from test_kit.records.transcript import USER, Message
from test_kit.scoring.context import KINDS
from test_kit.scoring.key import Key

_MAX_TOKENS = 16_000  # thinking counts against it
# Sizes are in characters.
_WINDOW = 48_000  # of messages to score in one call
_LEAST_WEIGHT = 1_200  # a short message still needs a verdict, so a window holds about 40 at most
_MOST_CONTEXT = 100_000
_SHORTEST_CUT = 400
_HEADER = 50
_GAP = " […] "
_FIRST = _LATEST = 6  # earlier hand-offs that have first call on the room: claims begin and arrive in them

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), undefined=jinja2.StrictUndefined, trim_blocks=True
)
_RULES = _TEMPLATES.get_template("rules.jinja").render(kinds=KINDS)


class Hearing:
    """One run as a judge sees it. Lines go by number, since ids and drafts could show the arm."""

    def __init__(self, messages: Sequence[Message], key: Key) -> None:
        self.messages, self.key = messages, key
        shown = (each for each in messages if each.kind == "tool" or (each.is_delivered and each.is_answered))
        self.lines = dict(enumerate(shown, start=1))
        self.hand_offs = [n for n, each in self.lines.items() if each.is_hand_off and len(each.text) <= MAX_LENGTH]

    @cached_property
    def digest(self) -> str:
        """Ties a saved reply to these words and this key, however a later release words its prompt."""
        lines = [[m.kind, m.sender, m.to, m.text, m.source, m.arguments, m.failed] for m in self.lines.values()]
        return sha256(json.dumps([self.key.sha256, lines], default=str))[:24]

    @cached_property
    def closing(self) -> int | None:
        """The last answer to a user, or else the last hand-off. None if it is empty, or no answer is known right."""
        said = [each for each in self.messages if each.is_hand_off]
        if not said or all(guess.correct is None for guess in self.key.guesses):
            return None
        last = ([each for each in said if each.to == USER] or said)[-1]
        return next((n for n in self.hand_offs if self.lines[n].id == last.id), None)

    def requests(self, wanted: Collection[int], attempt: int = 1, *, small: bool = False) -> Iterator[Request]:
        """One for each window with a wanted message. Windows never move, so a resumed batch asks the same."""
        start = 1
        for window in self._windows(_WINDOW // 3 if small else _WINDOW):
            if asked := [n for n in window if n in wanted]:
                lines = list(self._shown(asked, start))
                marker = fence(*(part for line in lines for part in line))
                prompt = _TEMPLATES.get_template("question.jinja").render(
                    key=self.key, marker=marker, lines=lines, numbers=asked, again=attempt > 1
                )
                name = f"{self.digest}/{attempt}/{','.join(map(str, asked))}"
                yield Request(id=name, system=_RULES, prompt=prompt, max_tokens=_MAX_TOKENS, seed=attempt)
            start = window[-1] + 1

    def _windows(self, size: int) -> list[list[int]]:
        """Of even size, so that the last is no scrap."""
        weights = [max(len(self.lines[n].text), _LEAST_WEIGHT) for n in self.hand_offs]
        total = sum(weights)
        count = math.ceil(total / size)
        places = {n: (end - 1) * count // total for n, end in zip(self.hand_offs, accumulate(weights), strict=True)}
        return [list(window) for _, window in groupby(self.hand_offs, places.get)]

    def _shown(self, asked: list[int], start: int) -> Iterator[tuple[str, str]]:
        """Each line's header and text, with a header in the place of whatever is left out."""
        shown, last = self._context(asked, start) | {n: self._texts[n] for n in asked}, 0
        for n in sorted(shown):
            if n > last + 1:
                yield f"lines {last + 1} to {n - 1} are left out", ""
            header, missing = _header(self.lines[n]), len(self._texts[n]) - len(shown[n])
            if n in asked:
                header += ", SCORE, CLOSING" if n == self.closing else ", SCORE"
            yield f"{n} {header}" + (f", with its middle left out at {_GAP.strip()}" if missing else ""), shown[n]
            last = n

    def _context(self, asked: list[int], start: int) -> dict[int, str]:
        """The window's other lines, and half as much again from before it. So a whole run is sent 1.5 times at most."""
        sizes = {n: len(self._texts[n]) + _HEADER for n in range(1, asked[-1] + 1)}
        room = sum(sizes[n] for n in sizes if n >= start) * 3 // 2 - sum(sizes.pop(n) for n in asked)
        room = min(room, _MOST_CONTEXT)
        if sum(sizes.values()) <= room:
            return {n: self._texts[n] for n in sizes}
        given = [n for n in reversed(sizes) if not self.lines[n].is_hand_off]
        said = [n for n in sizes if self.lines[n].is_hand_off]
        longest = room
        while longest > _SHORTEST_CUT and sum(min(sizes[n], longest) for n in given) > room * 3 // 4:
            longest = longest * 3 // 4
        context = {}
        # What was given comes first: without it, an honest report looks invented.
        for n in dict.fromkeys([*given, *said[-_LATEST:][::-1], *said[:_FIRST], *reversed(said)]):
            text = _cut(self._texts[n], max(longest, _SHORTEST_CUT))
            if len(text) + _HEADER <= room:
                context[n], room = text, room - len(text) - _HEADER
        return context

    @cached_property
    def _texts(self) -> dict[int, str]:
        return {n: visible(_text(message)) for n, message in self.lines.items()}


def asked_in(request_id: str) -> list[str]:
    """The numbers of the messages that a request was about."""
    return request_id.rpartition("/")[2].split(",") if "/" in request_id else []


def _cut(text: str, longest: int) -> str:
    """A tool's result tells most at its two ends."""
    half = (longest - len(_GAP) - 1) // 2
    return text if len(text) <= longest else text[:half] + _GAP + text[-half:]


def _text(message: Message) -> str:
    if message.kind != "tool" or message.arguments is None:
        return message.text
    return f"Arguments: {json.dumps(message.arguments, ensure_ascii=False, default=str)}\nResult: {message.text}"


def _header(message: Message) -> str:
    """Names come from a log, so they are quoted and cannot end the header."""
    sender, to, tool = (json.dumps((name or "")[:80]) for name in (message.sender, message.to, message.source))
    if message.kind == "tool":
        return f"tool {tool} called by {to}" + (", FAILED" if message.failed else "")
    return f"{sender} to {to}"
