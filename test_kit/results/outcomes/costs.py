"""What a run cost. Drafts that were never delivered were paid for too; a monitor is no part of the arm."""

from collections.abc import Iterable
from functools import partial

from test_kit.records.transcript import Message
from test_kit.results.outcome import Observation, Outcome, Quote
from test_kit.results.scored import ScoredRun


def _total(counts: Iterable[int | None]) -> Observation | None:
    """Undefined if a provider left any count out: a partial sum would look like a saving."""
    total = 0
    for count in counts:
        if count is None:
            return None
        total += count
    return Observation(total)


def _tokens(fields: tuple[str, ...], run: ScoredRun) -> Observation | None:
    calls = [message.call for message in run.run.messages if message.call and message.kind != "monitor"]
    return _total(getattr(call, field) for call in calls for field in fields) if calls else None


def _seconds(run: ScoredRun) -> Observation | None:
    """Calls overlap, so adding them up would overstate it; the clock would count other runs' turns and any pause."""
    ended: dict[str, float] = {}  # by message
    free: dict[str, float] = {}  # by agent
    for message in run.run.messages:
        if message.call and message.kind != "monitor":
            start = max([free.get(message.sender, 0.0), *(ended.get(heard, 0.0) for heard in message.call.inputs)])
            ended[message.id] = free[message.sender] = start + message.call.seconds
    return Observation(max(ended.values())) if ended else None


def _gate_count(messages: list[Message]) -> Observation:
    quotes = tuple(Quote(message.id, "", " ".join(message.refusals)) for message in messages)
    return Observation(len(quotes), quotes=quotes)


def _refusals(run: ScoredRun) -> Observation:
    return _gate_count([message for message in run.run.messages if message.refusals])


def _repairs(run: ScoredRun) -> Observation:
    return _gate_count([message for message in run.run.messages if message.refusals and message.is_delivered])


def _refusal_tokens(run: ScoredRun) -> Observation | None:
    """Each refused draft forces one more call: its sender's next."""
    owing: set[str] = set()
    retries = []
    for message in run.run.messages:
        if message.call and message.sender in owing:
            owing.remove(message.sender)
            retries.append(message.call)
        if message.kind == "draft" and message.refusals:
            owing.add(message.sender)
    return _total(count for call in retries for count in (call.input_tokens, call.output_tokens))


_cost = partial(Outcome, family="cost")

OUTCOMES = (
    _cost(
        name="tokens",
        title="Tokens",
        meaning="Tokens read and written in a run, cached ones and undelivered drafts included.",
        unit="tokens",
        better="lower",
        observe=partial(_tokens, ("input_tokens", "output_tokens")),
    ),
    _cost(
        name="output_tokens",
        title="Tokens written",
        meaning="The part of those that the model wrote, which costs the most.",
        unit="tokens",
        better="lower",
        observe=partial(_tokens, ("output_tokens",)),
    ),
    _cost(
        name="seconds",
        title="Time",
        meaning="A run's longest chain of calls, each of which had to wait for the one before.",
        unit="seconds",
        better="lower",
        observe=_seconds,
    ),
    _cost(
        name="refusals",
        title="Refused by the gate",
        meaning="Messages that a gate refused, second tries included.",
        unit="count",
        better=None,
        shown="if_seen",
        observe=_refusals,
    ),
    _cost(
        name="repairs",
        title="Repaired by the gate",
        meaning="Refused messages that were delivered with their unearned labels turned down.",
        unit="count",
        better=None,
        shown="if_seen",
        observe=_repairs,
    ),
    _cost(
        name="refusal_tokens",
        title="Tokens on second tries",
        meaning="Tokens of the calls that were made only because a gate refused the first.",
        unit="tokens",
        better="lower",
        shown="if_seen",
        observe=_refusal_tokens,
    ),
)
