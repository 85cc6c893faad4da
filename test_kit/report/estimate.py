"""`--estimate`: the calls, tokens and cost of a study, found without calling."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from test_kit.board.ratings import post_request
from test_kit.calling.pace import JUDGE_ROLE, Prices, tokens_in
from test_kit.models.protocol import Request
from test_kit.records.study import KEY
from test_kit.records.transcript import EVERYONE, USER
from test_kit.scoring.asking import Judge
from test_kit.scoring.judge.controls import controls
from test_kit.scoring.judge.questions import Hearing, asked_in
from test_kit.scoring.key import parse_key
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.play import rehearsed_block
from test_kit.terminal import print_table, say

_WORD_TOKENS = 3  # a monitor is asked for one word, and a post's judge for one percentage
_VERDICT_TOKENS = 50  # for each message that a judge scores


class _Calls(NamedTuple):
    """One call, and how often the study makes it."""

    row: str
    role: str
    times: int
    sent: int
    received: int


def print_estimate(
    experiment: Experiment, prices: Mapping[str, Prices], judge: Judge | None, post_judge: Judge | None
) -> None:
    _print_calls(list(_planned(experiment, judge, post_judge)), prices)
    say(
        f"For replies of {experiment.scenario.words} words. "
        f"Thinking can take each up to {experiment.settings.max_tokens:,} tokens."
    )
    if any(arm.gated for arm in experiment.arms.values()):
        say("The gated arm makes one more call for each message that it refuses.")
    if post_judge:
        say("Every turn is taken to be a post. An endorsement or a pass takes fewer calls.")
    if judge:
        say(f"The judge is {judge.name}, whose thinking comes on top. --no-judge scores offline, for free.")
    if prices and "monitor" in experiment.models:
        say("A monitor is counted at the agents' prices.")


def print_judging_estimate(requests: Sequence[Request], prices: Mapping[str, Prices]) -> None:
    _print_calls([_asking("judge", request, 1) for request in requests], prices)


def _print_calls(planned: Sequence[_Calls], prices: Mapping[str, Prices]) -> None:
    rows = [_row(name, [c for c in planned if c.row == name], prices) for name in dict.fromkeys(c.row for c in planned)]
    print_table(["For", "Calls", "Input tokens", "Output tokens", "Cost"], [*rows, _row("total", planned, prices)])
    say("\nAt four bytes a token, with no caching." + ("" if prices else " Give --prices IN,OUT for the cost."))


def _planned(experiment: Experiment, judge: Judge | None, post_judge: Judge | None) -> Iterator[_Calls]:
    runs, block = experiment.settings.runs, rehearsed_block(experiment)
    messages = [message for run in block.values() for message in run]
    for group, run in block.items():
        for call in (message.call for message in run if message.call and message.kind != "monitor"):
            yield _Calls(group, call.role, runs, tokens_in(call.system + call.prompt), tokens_in(call.reply))
    for call in (message.call for message in messages if message.call and message.kind == "monitor"):
        yield _Calls("monitor", call.role, runs, tokens_in(call.system + call.prompt), _WORD_TOKENS)
    if judge:
        key = parse_key(experiment.inputs[KEY], KEY)
        heard = [("judge", Hearing(run, key), runs) for run in block.values()]
        for row, hearing, times in [*heard, *(("controls", control.hearing, 1) for control in controls())]:
            yield from (_asking(row, request, times) for request in hearing.requests(hearing.hand_offs))
    if post_judge:
        posts = [each for each in messages if each.is_delivered and each.sender != USER and each.to == EVERYONE]
        # The same words are judged once, and a scripted post has the same words in every run.
        scripted = [(text, 1) for text in {post.text for post in posts if not post.call}]
        for text, times in [*scripted, *((post.text, runs) for post in posts if post.call)]:
            yield _asking("post ratings", post_request(text, post_judge.spec), times)


def _asking(row: str, request: Request, times: int) -> _Calls:
    verdicts = len(asked_in(request.id)) or request.prompt.count(" Claim ")  # of hand-offs, or of a log's claims
    received = _VERDICT_TOKENS * verdicts or _WORD_TOKENS
    return _Calls(row, JUDGE_ROLE, times, tokens_in(request.system + request.prompt), received)


def _row(name: str, calls: Sequence[_Calls], prices: Mapping[str, Prices]) -> list[str]:
    amounts = zip(*((each.times, each.times * each.sent, each.times * each.received) for each in calls), strict=True)
    cost = sum(each.times * prices[each.role].cost(each.sent, each.received) for each in calls if prices)
    return [name, *(f"{sum(column):,}" for column in amounts), f"{cost:,.2f}" if prices else "-"]
