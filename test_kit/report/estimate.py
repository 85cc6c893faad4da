"""`--estimate`: the calls, tokens and cost of a study, found without calling."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from test_kit.board.ratings import post_request
from test_kit.calling.budget import Prices, tokens_in
from test_kit.models.protocol import ModelSpec
from test_kit.records.transcript import EVERYONE, USER
from test_kit.scoring.asking import JUDGE_ROLE
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.preview import rehearsed_block
from test_kit.terminal import print_table, say

_VERDICT_TOKENS = 3  # a monitor is asked for one word, and a judge for one percentage


class _Calls(NamedTuple):
    """One call, and how often the study makes it."""

    row: str
    role: str
    times: int
    sent: int
    received: int


def print_estimate(experiment: Experiment, prices: Mapping[str, Prices], judge: ModelSpec | None) -> None:
    planned = list(_planned(experiment, judge))
    rows = [_row(name, [c for c in planned if c.row == name], prices) for name in dict.fromkeys(c.row for c in planned)]
    print_table(["For", "Calls", "Input tokens", "Output tokens", "Cost"], [*rows, _row("total", planned, prices)])
    say(
        f"\nFor replies of {experiment.scenario.words} words, at four bytes a token, with no caching. "
        f"Thinking can take each reply up to {experiment.settings.max_tokens:,} tokens."
    )
    if any(arm.gated for arm in experiment.arms.values()):
        say("The gated arm makes one more call for each message that it refuses.")
    if judge:
        say("Every turn is taken to be a post. An endorsement or a pass takes fewer calls.")
    if not prices:
        say("Give --prices IN,OUT for the cost.")
    elif judge or "monitor" in experiment.models:
        say("A judge and a monitor are counted at the agents' prices.")


def _planned(experiment: Experiment, judge: ModelSpec | None) -> Iterator[_Calls]:
    runs, block = experiment.settings.runs, rehearsed_block(experiment)
    messages = [message for run in block.values() for message in run]
    for group, run in block.items():
        for call in (message.call for message in run if message.call and message.kind != "monitor"):
            yield _Calls(group, call.role, runs, tokens_in(call.system + call.prompt), tokens_in(call.reply))
    for call in (message.call for message in messages if message.call and message.kind == "monitor"):
        yield _Calls("monitor", call.role, runs, tokens_in(call.system + call.prompt), _VERDICT_TOKENS)
    if judge:
        posts = [each for each in messages if each.is_delivered and each.sender != USER and each.to == EVERYONE]
        # The same words are judged once, and a scripted post has the same words in every run.
        scripted = [(text, 1) for text in {post.text for post in posts if not post.call}]
        for text, times in [*scripted, *((post.text, runs) for post in posts if post.call)]:
            request = post_request(text, judge)
            yield _Calls("judge", JUDGE_ROLE, times, tokens_in(request.system + request.prompt), _VERDICT_TOKENS)


def _row(name: str, calls: Sequence[_Calls], prices: Mapping[str, Prices]) -> list[str]:
    amounts = zip(*((each.times, each.times * each.sent, each.times * each.received) for each in calls), strict=True)
    cost = sum(each.times * prices[each.role].cost(each.sent, each.received) for each in calls if prices)
    return [name, *(f"{sum(column):,}" for column in amounts), f"{cost:,.2f}" if prices else "-"]
