"""The pieces that a board's outcomes are built from."""

from collections.abc import Callable, Sequence

from test_kit.board.posts import Board, Post
from test_kit.results.outcome import Better, Family, Observation, Outcome, Quote, Unit, share
from test_kit.results.scored import ScoredRun

Observer = Callable[[ScoredRun], Observation | None]


def board_outcome(
    name: str,
    title: str,
    meaning: str,
    observe: Observer,
    better: Better | None = None,
    *,
    of: str = "",
    family: Family = "board",
) -> Outcome:
    """A share `of` posts, turns or results, or else a number."""
    unit: Unit = "share" if of else "number"
    return Outcome(
        name=name, title=title, meaning=meaning, unit=unit, counted=of, better=better, family=family, observe=observe
    )


def on_board(observe: Callable[[Board], Observation | None]) -> Observer:
    return lambda run: observe(run.board) if run.board else None


def share_of(posts: Sequence[Post], counts: Callable[[Post], bool | None], note: str) -> Observation | None:
    """A post for which `counts` cannot tell is left out of the total."""
    verdicts = [(post, counts(post)) for post in posts]
    quotes = [Quote(post.id, "", note) for post, verdict in verdicts if verdict]
    return share(len(quotes), sum(verdict is not None for _, verdict in verdicts), quotes)
