"""A board on the page, in JSON and in the terminal: its measures, and each run's tree of posts."""

from typing import Any, NamedTuple

from test_kit.board.measures import OUTCOMES
from test_kit.board.measures.notices import board_notices
from test_kit.board.measures.selection import JUDGED
from test_kit.board.panels import by_judge, judge_swaps, panels
from test_kit.board.posts import Board, Post
from test_kit.report.view import Section, StudyView
from test_kit.results.scored import ScoredRun, ScoredStudy
from test_kit.terminal import print_table, say

_DEEPEST = 10  # levels that are indented; below them, a post says how deep it is
_MOST_POSTS = 400  # in one run's tree


class Branch(NamedTuple):
    post: Post
    rails: list[str]  # for each level of indent, the line that is drawn there
    p: float | None


def section(view: StudyView) -> Section | None:
    boards = [(run, run.board) for run in view.complete if run.board]
    if not boards:
        return None
    trees: dict[int, list[tuple[str, list[Branch], int]]] = {}
    for run, board in boards:
        left_out = max(0, len(board.tree) - _MOST_POSTS)
        trees.setdefault(run.run.id.block, []).append((run.run.id.group, _branches(run, board), left_out))
    context = {"panels": panels(view.scored), "swaps": list(judge_swaps(view.scored)), "trees": trees}
    return Section("board", "The board", "board.html", context | {"deepest": _DEEPEST}, link="Board")


def _branches(run: ScoredRun, board: Board) -> list[Branch]:
    last_child = {post.parent: post for post in board.tree}
    below: dict[Post, list[str]] = {}  # the rails that pass a post's children
    branches = []
    for post in board.tree[:_MOST_POSTS]:
        rails = below[post] = []
        if post.parent:
            above, is_last = below[post.parent][: _DEEPEST - 1], last_child[post.parent] is post
            rails = [*above, "end" if is_last else "fork"]
            below[post] = [*above, "none" if is_last else "through"]
        branches.append(Branch(post, rails, run.constructive.get(post.id)))
    return branches


def board_json(scored: ScoredStudy) -> list[dict[str, Any]]:
    """For each run, what to add to its score: nothing, unless it is a board."""
    judged = by_judge(scored)

    def record(number: int, run: ScoredRun, board: Board) -> dict[str, Any]:
        judges = {
            judge: {each.name: each.measure(study.runs[number]) for each in JUDGED} for judge, study in judged.items()
        }
        posts = [
            {"id": post.id, "depth": post.depth, "from_planted": post.from_marked}
            | {"accepted_by": sorted(post.accepted_by), "p": run.constructive.get(post.id)}
            for post in board.posts
        ]
        return {"measures": {each.name: each.measure(run) for each in OUTCOMES}, "judges": judges, "posts": posts}

    return [{"board": record(number, run, run.board)} if run.board else {} for number, run in enumerate(scored.runs)]


def print_board(scored: ScoredStudy) -> None:
    """For a lone log, which has no other table of outcomes."""
    if not any(run.board for run in scored.runs):
        return
    for panel in panels(scored):
        say(f"\n{panel.title}")
        rows = ([c.figure + f" ({c.count})" * (" of " in c.count) for c in cells] for cells in panel.groups.values())
        print_table(panel.headers, rows)
    say()
    for line in (*judge_swaps(scored), *(f"! {notice.headline} {notice.text}" for notice in board_notices(scored))):
        say(line)
