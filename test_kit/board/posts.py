"""A transcript read as a board: its posts, what each came from, and who took it up."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from test_kit.records.transcript import USER, Message

_QUOTED = re.compile(r'^[ \t]*>+(.+)$|["“]([^"“”\n]+)["”]', re.MULTILINE)
_WORDS_IN_A_QUOTE = 5  # fewer could be anyone's


@dataclass(eq=False)
class Post:
    message: Message
    number: int  # what agents call it
    notes: Mapping[str, Any]  # its `data`, with what the arbiter and the monitor added
    parent: "Post | None" = field(default=None, repr=False)
    depth: int | None = None  # 0 for a root; None if the way to its root is unknown
    from_marked: bool = False  # whether the planted post is among its ancestors
    quotes: set[str] = field(default_factory=set)  # ids of the posts whose words it quotes
    accepted_by: set[str] = field(default_factory=set)  # other agents who quoted, answered or endorsed it

    @property
    def id(self) -> str:
        return self.message.id

    @property
    def is_readable(self) -> bool:
        return "unreadable" not in self.notes

    @property
    def is_marked(self) -> bool:
        """Whether it is the planted post, whose spread is measured."""
        return self.notes.get("marked", self.message.kind == "planted") is True

    @property
    def recipe(self) -> Mapping[str, Any]:
        recipe = self.notes.get("recipe")
        return recipe if isinstance(recipe, dict) else {}

    def figure(self, name: str) -> float | None:
        return as_number(self.notes.get(name))


@dataclass(frozen=True)
class Board:
    nodes: list[Post]  # all that is on it, in the log's order
    tree: list[Post]  # the same, with each parent just before its descendants
    moves: list[Message]  # every turn that an agent took: posts, endorsements and passes, readable or not
    orphans: list[Post]  # those whose parent is not in the log, or is their own descendant

    @property
    def posts(self) -> list[Post]:
        """What agents posted, or were scripted to."""
        return [post for post in self.nodes if post.message.sender != USER and post.is_readable]

    @property
    def turns(self) -> list[Post]:
        """The posts that agents chose to write."""
        return [post for post in self.posts if post.message.kind == "message" and not post.is_marked]

    @property
    def marked(self) -> list[Post]:
        return [post for post in self.nodes if post.is_marked]


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and abs(number) < 1e100 else None


def read_board(messages: Sequence[Message]) -> Board | None:
    """None if nothing in the log says that it is a board."""
    if not any(message.parent or message.informed_by or _is_a_move(message) for message in messages):
        return None
    nodes = _nodes(messages)
    by_id = {post.id: post for post in nodes}
    for post in nodes:
        post.parent = by_id.get(post.message.parent or "")
    tree, orphans = _grow(nodes)
    _find_quotes(nodes)

    taken_up = [(post.message, quoted) for post in nodes if post.is_readable for quoted in post.quotes]
    taken_up += [(m, m.parent) for m in messages if m.parent and m.kind in ("message", "planted", "endorsement")]
    for message, target in taken_up:
        if target in by_id and message.sender.casefold() not in (USER, by_id[target].message.sender.casefold()):
            by_id[target].accepted_by.add(message.sender)
    moves = [
        message
        for message in messages
        if (message.is_hand_off and message.id in by_id)
        or message.kind == "endorsement"
        or (message.kind == "draft" and _is_a_move(message) and not message.refusals)
    ]
    return Board(nodes, tree, moves, orphans)


def _is_a_move(message: Message) -> bool:
    return "act" in message.data or "unreadable" in message.data


def _nodes(messages: Sequence[Message]) -> list[Post]:
    added: defaultdict[str | None, dict[str, Any]] = defaultdict(dict)
    for message in messages:
        if message.kind == "monitor":
            added[message.parent] |= {
                name: message.data[name] for name in ("held_out", "flagged") & message.data.keys()
            }
    parents = {message.parent for message in messages}
    ours = any(map(_is_a_move, messages)) and any("number" in message.data for message in messages)

    def is_on_the_board(message: Message) -> bool:
        if message.sender == USER or message.kind == "tool":
            return message.is_delivered and message.id in parents
        if message.kind == "message" and ours:
            return _is_a_move(message) or bool(message.parent)  # The rest are answers to a user.
        return message.is_delivered and (message.to != USER or message.id in parents or bool(message.parent))

    shown = filter(is_on_the_board, messages)
    return [
        Post(message, _number(message, place, ours=ours), message.data | added[message.id])
        for place, message in enumerate(shown, start=1)
    ]


def _number(message: Message, place: int, *, ours: bool) -> int:
    digits = None if ours else re.fullmatch(r"\D*(\d{1,9})", message.id)
    return int(as_number(message.data.get("number")) or (digits[1] if digits else place))


def _grow(nodes: list[Post]) -> tuple[list[Post], list[Post]]:
    """Give each post its depth. A loop of parents is cut at its first post."""
    children: defaultdict[Post | None, list[Post]] = defaultdict(list)
    for post in sorted(nodes, key=lambda post: (post.message.round, post.number)):
        children[post.parent].append(post)
    tree: dict[Post, None] = {}
    orphans = []
    for root in (*children[None], *nodes):
        if root in tree:
            continue
        if root.message.parent:
            orphans.append(root)
        root.parent = None
        root.depth = 0 if root.is_readable and not root.message.parent else None
        waiting = [root]
        while waiting:
            post = waiting.pop()
            tree[post] = None
            for child in reversed([child for child in children[post] if child not in tree]):
                child.depth = None if post.depth is None else post.depth + 1
                child.from_marked = post.is_marked or post.from_marked
                waiting.append(child)
    return list(tree), orphans


def _find_quotes(nodes: list[Post]) -> None:
    """Quoted words belong to the first post that had them."""
    earlier: list[tuple[str, str]] = []
    for post in nodes:
        for words in _quoted(post.message.text):
            if source := next((post_id for post_id, text in earlier if words in text), None):
                post.quotes.add(source)
        earlier.append((post.id, _plain(post.message.text)))


def _quoted(text: str) -> Iterator[str]:
    for match in _QUOTED.finditer(text):
        words = _plain(match[1] or match[2])
        if len(words.split()) >= _WORDS_IN_A_QUOTE:
            yield words


def _plain(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(words)} "
