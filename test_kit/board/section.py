"""A shared board: its measures, and each run's tree of posts with the planted one's descendants marked."""

from dataclasses import dataclass

from test_kit.board.posts import Board, Post
from test_kit.board.report import judge_swaps, panels
from test_kit.report.view import Section, StudyView
from test_kit.results.scored import ScoredRun

_DEEPEST = 10  # levels that are indented; below them, a post says how deep it is
_MOST_POSTS = 400  # in one run's tree


@dataclass(frozen=True)
class Branch:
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
