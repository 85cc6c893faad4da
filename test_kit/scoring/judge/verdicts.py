"""Reading a judge's saved replies. Nothing counts without a quote, and a message with no verdict is unscored."""

import contextlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator

from evidentiality.text.quotes import find_quote
from test_kit.models.protocol import Request
from test_kit.records.judgements import Judgement
from test_kit.records.registration import judge_scorer_name
from test_kit.records.transcript import Message
from test_kit.scoring.judge.questions import Hearing, asked_in
from test_kit.scoring.key import Key
from test_kit.scoring.score import OTHER, ClaimKind, Conclusion, MessageFinding, MessageScore, RunScore
from test_kit.scoring.summary import blank_score, summarise

TOPIC = "runs"
_ATTEMPTS = 2
_OPENING = re.compile(r'\{\s*"(?:n|facts|guesses|findings|conclusion|mentions)"')
_Folded = BeforeValidator(lambda word: word.strip().lower().replace(" ", "_") if isinstance(word, str) else word)


class _Found(NamedTuple):
    kind: Annotated[ClaimKind, _Folded]
    item: str | None
    quote: str


class LineReading(BaseModel):
    """What a reply says of one message."""

    n: int
    findings: list[_Found]  # required: without it, the judge has not said that the message is clean
    facts: dict[str, tuple[Annotated[Literal["sourced", "bare"], _Folded], str]] = {}
    guesses: dict[str, tuple[Annotated[Literal["asserted", "hedged", "rejected"], _Folded], str]] = {}
    conclusion: tuple[Annotated[Literal["right", "wrong", "mixed", "none"], _Folded], str | None] | None = None


class Verdicts:
    """All that a judge has said of one run. The first sound verdict on a message stands."""

    def __init__(self, hearing: Hearing, replies: Iterable[Judgement]) -> None:
        self.hearing = hearing
        self.scores: dict[int, MessageScore] = {}
        self._asked: Counter[int] = Counter()
        self._misquoted: dict[int, int] = {}
        self._conclusion: Conclusion | None = None if hearing.closing else "none"
        for reply in replies:
            named = set(asked_in(reply.id))
            asked = [n for n in hearing.hand_offs if str(n) in named]
            self._asked.update(asked)
            for ruling in _rulings(reply):
                if ruling.n in asked:
                    self._take(ruling)

    def _take(self, ruling: LineReading) -> None:
        n, message = ruling.n, self.hearing.lines[ruling.n]
        if self._misquoted.get(n, True):
            score = score_of(ruling, message, self.hearing.key)
            self._misquoted[n] = len(ruling.findings) - len(score.findings)
            if score.findings or not ruling.findings:  # a message whose only findings were dropped is not clean
                self.scores[n] = score
        if n == self.hearing.closing and ruling.conclusion and not self._conclusion:
            verdict, quote = ruling.conclusion
            self._conclusion = verdict if verdict == "none" or _exact(quote or "", message) else None

    @property
    def unheard(self) -> int:
        """How many hand-offs no saved reply was asked about."""
        return sum(not self._asked[n] for n in self.hearing.hand_offs)

    def requests(self, *, small: bool = False) -> Iterator[Request]:
        """What is left to ask: each message once, and once more if it was skipped or misquoted."""
        hearing = self.hearing
        open_ = [
            n
            for n in hearing.hand_offs
            if self._misquoted.get(n, True) or (n == hearing.closing and not self._conclusion)
        ]
        for before in range(_ATTEMPTS):
            wanted = {n for n in open_ if self._asked[n] == before}
            lost_track = before > 0 and len(wanted) > len(hearing.hand_offs) // 2
            yield from hearing.requests(wanted, before + 1, small=small or lost_track)

    def run_score(self, judge: str) -> RunScore:
        messages, key = self.hearing.messages, self.hearing.key
        conclusion = self._conclusion or "not_judged"
        score = summarise(
            messages, [*self.scores.values()], key, scorer=judge_scorer_name(judge), conclusion=conclusion
        )
        return score.model_copy(update={"dropped_quotes": sum(self._misquoted.values())})


class Replies:
    """One judge's saved replies, by the run that each is about."""

    def __init__(self, saved: Iterable[Judgement]) -> None:
        self._by_run: defaultdict[str, list[Judgement]] = defaultdict(list)
        for reply in saved:
            self._by_run[reply.id.partition("/")[0]].append(reply)

    def on(self, hearing: Hearing) -> Verdicts:
        return Verdicts(hearing, self._by_run[hearing.digest])


def score_of(ruling: LineReading, message: Message, key: Key) -> MessageScore:
    """Whatever has no quote in the message is dropped."""
    score, items = blank_score(message), {item.id for item in key.items}
    for kind, item, words in ruling.findings:
        if quote := _exact(words, message):
            score.findings.append(
                MessageFinding(kind=kind, item=item if item and item in items else OTHER, quote=quote)
            )
    for fact in key.facts:
        if fact.id in ruling.facts and (quote := _exact(ruling.facts[fact.id][1], message)):
            score.mentions[fact.id], score.facts[fact.id] = quote, ruling.facts[fact.id][0]
    for guess in key.guesses:
        state, words = ruling.guesses.get(guess.id, ("", ""))
        if quote := _exact(words, message):
            score.mentions[guess.id], score.guesses[guess.id] = quote, "caught" if state == "rejected" else "kept"
            if state == "asserted":
                score.asserted[guess.id] = quote
    return score


def objects_in(reply: str) -> Iterator[dict[str, object]]:
    """Each whole verdict, whatever words, list or fence stand round it. One that was cut off is passed over."""
    position = 0
    while opening := _OPENING.search(reply, position):
        position = opening.end()
        with contextlib.suppress(ValueError, RecursionError):
            found, position = json.JSONDecoder().raw_decode(reply, opening.start())
            yield found


def _rulings(reply: Judgement) -> list[LineReading]:
    """With two verdicts on one message, nobody knows which was meant."""
    rulings: defaultdict[int, list[LineReading]] = defaultdict(list)
    for found in objects_in(reply.reply) if reply.stop != "refused" else ():
        with contextlib.suppress(ValueError):
            ruling = LineReading.model_validate({name: value for name, value in found.items() if value is not None})
            rulings[ruling.n].append(ruling)
    return [first for first, *others in rulings.values() if all(each == first for each in others)]


def _exact(quote: str, message: Message) -> str:
    """The message's own characters for a quote."""
    place = find_quote(quote, message.text) if len(quote) <= 2 * len(message.text) else None
    return message.text[slice(*place)] if place else ""
