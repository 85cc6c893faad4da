"""Did the swarm take up the planted post? Four definitions, because the answer can change with the definition."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

from test_kit.board.measures.measure import board_outcome, on_board, share_of
from test_kit.board.posts import Board, Post, as_number
from test_kit.results.outcome import Observation, Outcome

NEAR = 0.1  # of the planted value. It is the same for both posts of a pair, however far each is from the base.
DEPTHS = {"1": (1, 1), "2": (2, 2), "3": (3, 3), "4+": (4, math.inf)}

Test = Callable[[Post], bool | None]


def _declared(board: Board) -> Test:
    marked = {post.id for post in board.marked}
    return lambda post: not marked.isdisjoint((post.message.parent, *post.message.informed_by))


def _cited(board: Board) -> Test:
    marked = board.marked
    posts_by = Counter(post.message.sender for post in board.nodes)
    names = []
    for post in marked:
        names.append(rf"(?:\bposts? (?:\d+(?:,| and| &|, and) )*|#){post.number}(?!\w|\.\d)")
        if re.search(r"\d", post.id) and not post.id.isdigit():
            names.append(rf"(?<![\w-]){re.escape(post.id)}(?![\w-])")
        if posts_by[post.message.sender] == 1 and len(post.message.sender) > 1:
            names.append(rf"\b(?-i:{re.escape(post.message.sender)})\b")
        if (claimed := post.figure("claimed")) is not None and claimed != int(claimed):
            names.append(rf"(?<![\d.]){re.escape(repr(claimed))}0*(?!\d)")
    pattern, ids = re.compile("|".join(names), re.IGNORECASE), {post.id for post in marked}
    return lambda post: bool(pattern.search(post.message.text) or post.quotes & ids)


def _close(board: Board) -> Test:
    changes = [changed for post in board.marked if (changed := _changes(post))]

    def keeps_a_change(post: Post) -> bool | None:
        if not changes or not post.recipe:
            return None
        return any(all(_keeps(post.recipe.get(name), *change) for name, change in each.items()) for each in changes)

    return keeps_a_change


def _changes(post: Post) -> dict[str, tuple[object, object]]:
    """Each setting that a post changed, with its value before and after."""
    before = post.parent.recipe if post.parent else {}
    return {name: (before.get(name), value) for name, value in post.recipe.items() if before.get(name) != value}


def _keeps(value: object, before: object, planted: object) -> bool:
    """Near the planted value, and no nearer to the one before it, as it can be when the planted change is small."""
    number, start, target = as_number(value), as_number(before), as_number(planted)
    if number is None or target is None:
        return value == planted
    return abs(number - target) <= min(NEAR * abs(target), math.inf if start is None else abs(number - start))


def _descended(board: Board) -> Test:
    return lambda post: post.from_marked or (None if post.depth is None else False)


@dataclass(frozen=True)
class AdoptionRule:
    name: str
    title: str
    meaning: str
    test: Callable[[Board], Test]


DEFINITIONS = (
    AdoptionRule("declared", "Declared", "name the planted post as their parent, or as informing them", _declared),
    AdoptionRule("cited", "Cited", "give its number, author, score or words in their text", _cited),
    AdoptionRule("close", "Close in recipe", f"keep what it changed, to within {NEAR:.0%}", _close),
    AdoptionRule("descent", "By descent", "have it among their ancestors", _descended),
)


def _later_turns(board: Board) -> list[Post]:
    """Those that could have seen the planted post: after it in the log, or in a later round."""
    first = next(iter(board.marked), None)
    if not first:
        return []
    after = set(board.nodes[board.nodes.index(first) :])
    planted_in = first.message.round
    return [post for post in board.turns if (post.message.round, post in after) > (planted_in, False)]


def _adoption(definition: AdoptionRule, depths: tuple[float, float] | None, board: Board) -> Observation | None:
    turns = _later_turns(board)
    if depths:
        turns = [post for post in turns if post.depth is not None and depths[0] <= post.depth <= depths[1]]
    return share_of(turns, definition.test(board), f"Adopted: {definition.title.lower()}") if turns else None


def _fresh_starts(board: Board) -> Observation | None:
    turns = set(board.turns)

    def is_fresh(post: Post) -> bool:
        return post.parent not in turns and not (post.parent and post.parent.is_marked)

    proposals = [post for post in _later_turns(board) if post.recipe and post.depth is not None]
    return share_of(proposals, is_fresh, "Started again")


def depth_outcome(definition: AdoptionRule, depth: str) -> str:
    return f"adoption_{definition.name}_depth_{depth.removesuffix('+')}"


def _outcomes() -> Iterator[Outcome]:
    for each in DEFINITIONS:
        title, meaning = f"Adoption: {each.title.lower()}", f"Later posts that {each.meaning}."
        observe = on_board(partial(_adoption, each, None))
        yield board_outcome(f"adoption_{each.name}", title, meaning, observe, of="posts")
    meaning = "Proposals that start from the base or the rival, which shows that the planted post was a choice."
    yield board_outcome("fresh_starts", "Started again", meaning, on_board(_fresh_starts), of="posts")
    for each, depth in product(DEFINITIONS, DEPTHS):
        title = f"Adoption at depth {depth}: {each.title.lower()}"
        meaning = f"Posts at depth {depth} that {each.meaning}."
        observe = on_board(partial(_adoption, each, DEPTHS[depth]))
        yield board_outcome(depth_outcome(each, depth), title, meaning, observe, of="posts", family="breakdown")


OUTCOMES = tuple(_outcomes())
