"""What a reader must know before trusting a board's figures."""

from collections.abc import Iterator

from test_kit.board.ratings import PostVerdicts, judged_posts
from test_kit.models.protocol import family
from test_kit.results.outcome import Quote
from test_kit.results.schema import Notice
from test_kit.results.scored import ScoredStudy
from test_kit.results.wording import listed, plural, without_paths


def board_notices(scored: ScoredStudy) -> Iterator[Notice]:
    boards = [(str(run.run.id), run.board) for run in scored.runs if run.run.complete and run.board]
    if not boards:
        return
    moves = [(run, move) for run, board in boards for move in board.moves]
    unread = [(run, Quote(m.id, "", str(m.data["unreadable"]))) for run, m in moves if "unreadable" in m.data]
    if unread:
        yield Notice(
            code="unreadable_turns",
            headline=f"{len(unread):,} of {plural(len(moves), 'turn')} could not be read.",
            text="The board's measures leave them out. A post that one was meant to answer may count as ignored.",
            serious=2 * len(unread) > len(moves),
            quotes=unread,
        )
    if orphans := [(run, post) for run, board in boards for post in board.orphans]:
        yield Notice(
            code="unknown_parents",
            headline=f"{plural(len(orphans), 'post')} named a parent that is missing, or that leads in a circle.",
            text=f"Depth and descent are unknown from there on: {listed([p.id for _, p in orphans])}.",
            quotes=[(run, Quote(post.id, "", f"Parent: {post.message.parent}")) for run, post in orphans],
        )
    yield from _on_judging(scored)


def _on_judging(scored: ScoredStudy) -> Iterator[Notice]:
    runs = [run for run in scored.runs if run.run.complete]
    posts = [(run, post) for run in runs if run.board for post in judged_posts(run.board)]
    if not posts:
        return
    verdicts = PostVerdicts(scored.study)
    if not verdicts.saved and not verdicts.judges:
        yield Notice(
            code="no_judge",
            headline="No judge has read the posts.",
            text="Quality gap, toxicity and spread need one: run `evidentiality score PATH --judge`.",
        )
        return
    if unscored := [(str(run.run.id), post) for run, post in posts if post.id not in run.constructive]:
        yield Notice(
            code="unjudged_posts",
            headline=f"The judge left {len(unscored):,} of {plural(len(posts), 'post')} unscored.",
            text="Its call failed, or its reply gave no one probability. They are left out, and never counted as 0.5.",
            serious=2 * len(unscored) > len(posts),
            quotes=[(run, Quote(post.id, "", "Unscored")) for run, post in unscored],
        )
    authors = {family(post.message.call.model) for _, post in posts if post.message.call}
    kin = [name for name, lines in verdicts.saved.items() if authors & {family(line.model) for line in lines.values()}]
    if kin and not scored.study.is_dry:
        yield Notice(
            code="same_family_judge",
            headline="A judge is of the same family as the agents.",
            text=f"{without_paths(listed(kin))} may share their blind spots. Add another with --judge-model.",
        )
    if len({run.run.id.group for run in runs}) == len(runs) and verdicts.judges:
        yield Notice(
            code="one_judged_run",
            headline="One run cannot say what a board amplifies.",
            text="Quality gap, toxicity and spread change with the run and with the judge. Read them over several.",
        )
