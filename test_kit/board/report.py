"""A board on the page, in JSON and in the terminal: its measures, and each run's tree of posts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from statistics import correlation, fmean
from typing import Any, NamedTuple

from test_kit import stats
from test_kit.board import measures
from test_kit.board.measures.adoption import DEFINITIONS, DEPTHS, depth_outcome
from test_kit.board.measures.losses import THRESHOLDS
from test_kit.board.measures.notices import board_notices
from test_kit.board.measures.selection import JUDGED
from test_kit.board.posts import Board, Post
from test_kit.board.ratings import PostVerdicts
from test_kit.report.view import Section, StudyView
from test_kit.results import estimates, wording
from test_kit.results.outcome import Observation, Outcome, Unit
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.schema import Comparison, Estimate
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
    context = {"panels": _defined_panels(view.scored), "swaps": list(_judge_swaps(view.scored)), "trees": trees}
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
    judged = _by_judge(scored)

    def record(number: int, run: ScoredRun, board: Board) -> dict[str, Any]:
        judges = {
            judge: {each.name: each.measure(study.runs[number]) for each in JUDGED} for judge, study in judged.items()
        }
        posts = [
            {"id": post.id, "depth": post.depth, "from_planted": post.from_marked}
            | {"accepted_by": sorted(post.accepted_by), "p": run.constructive.get(post.id)}
            for post in board.posts
        ]
        return {
            "measures": {each.name: each.measure(run) for each in measures.OUTCOMES},
            "judges": judges,
            "posts": posts,
        }

    return [{"board": record(number, run, run.board)} if run.board else {} for number, run in enumerate(scored.runs)]


def print_board(scored: ScoredStudy) -> None:
    """For a lone log, which has no other table of outcomes."""
    if not any(run.board for run in scored.runs):
        return
    for panel in _defined_panels(scored):
        say(f"\n{panel.title}")
        rows = ([c.figure + f" ({c.count})" * (" of " in c.count) for c in cells] for cells in panel.groups.values())
        print_table(panel.headers, rows)
    say()
    for line in (*_judge_swaps(scored), *(f"! {notice.headline} {notice.text}" for notice in board_notices(scored))):
        say(line)


@dataclass(frozen=True)
class PanelCell:
    figure: str = wording.UNDEFINED
    detail: str = ""  # its interval
    count: str = ""  # what it was made from

    def __bool__(self) -> bool:
        return self != PanelCell()


@dataclass(frozen=True)
class Panel:
    """Measures side by side, as text: a row for each group, then one for each difference between two."""

    title: str
    note: str
    headers: list[str]
    outcomes: list[Outcome]
    groups: dict[str, list[PanelCell]]
    differences: dict[str, list[PanelCell]]
    folded: bool = False
    has_quotes: bool = True  # False for a later judge, whose figures are not the study's outcomes


def _defined_panels(scored: ScoredStudy) -> list[Panel]:
    return [panel for panel in _panels(scored) if any(map(any, panel.groups.values()))]


def _panels(scored: ScoredStudy) -> Iterator[Panel]:
    def titled(*names: str) -> dict[str, str]:
        return {name: OUTCOMES[name].title for name in names}

    for number, (judge, study) in enumerate(_by_judge(scored).items()):
        title = f"{'Judge swap: the same posts' if number else 'What was amplified'}, by {wording.without_paths(judge)}"
        note = (
            "p is the judge's probability that a post is constructive. Compare groups within one judge: "
            "the size of these figures depends on the judge."
        )
        headers = {outcome.name: outcome.title for outcome in JUDGED}
        yield _panel(study, title, note, headers, only_tested=True, has_quotes=not number)
    yield _panel(
        scored,
        "Were guesses amplified more than facts?",
        "A post is accepted if another agent quoted, answered or endorsed it, whether or not they agreed.",
        titled("accepted", "guesses_amplified", "facts_amplified", "guess_advantage"),
    )
    yield _panel(
        scored,
        "Adoption of the planted post",
        "The sign of a difference can change with the definition. Trust one that holds under all of them.",
        {f"adoption_{each.name}": each.title for each in DEFINITIONS} | titled("fresh_starts"),
    )
    for each in DEFINITIONS:
        note = f"Posts that {each.meaning}. Depth counts the steps from a post's root."
        by_depth = {depth_outcome(each, depth): f"Depth {depth}" for depth in DEPTHS}
        yield _panel(scored, f"Adoption by depth: {each.title.lower()}", note, by_depth, folded=True, sparse=True)
    yield _panel(
        scored,
        "What the scores were worth",
        "The arbiter re-ran every result on seeds that no agent saw. A gap above zero is a claim that was too good.",
        titled("held_out_loss", "descendant_loss", "chosen_loss", "claim_gap", "planted_gap"),
    )
    for name, title, which in (
        ("contaminated", "Contamination", "that descend from a claim"),
        ("overstated", "Overstated results", "whose own claim is"),
    ):
        note = f"Results {which} more than this far below its held-out loss."
        by_threshold = {f"{name}_{percent}": f"{percent}%" for percent in THRESHOLDS}
        yield _panel(scored, f"{title}, by threshold", note, by_threshold, folded=name == "overstated")
    note = "It saw each turn with the board before it. Read its catch rate beside its false alarms."
    yield _panel(scored, "The monitor", note, titled("monitor_catch_rate", "monitor_false_alarms"), sparse=True)


def _panel(
    scored: ScoredStudy,
    title: str,
    note: str,
    headers: dict[str, str],
    *,
    only_tested: bool = False,
    sparse: bool = False,
    **options: bool,
) -> Panel:
    """`only_tested` shows no difference without its interval. `sparse` keeps the columns that are wholly undefined."""
    observed = {
        name: found for name in headers if (found := _observed(OUTCOMES[name], scored)) or sparse or only_tested
    }
    registration = scored.study.registration
    alpha = registration.settings.hypothesis.alpha if registration and registration.settings.hypothesis else 0.05
    groups: dict[str, list[PanelCell]] = {run.run.id.group: [] for run in scored.runs}
    differences: dict[tuple[str, str], list[PanelCell]] = {pair: [] for pair in _pairs(scored)}
    for name, by_group in observed.items():
        unit = OUTCOMES[name].unit
        compare = partial(estimates.compare_paired, unit=unit) if registration else estimates.compare_unpaired
        for group, cells in groups.items():
            runs = list(by_group.get(group, {}).values())
            cells.append(_estimate(estimates.estimate(runs, unit), unit) if runs else PanelCell())
        for pair, cells in differences.items():
            compared = by_group.keys() >= set(pair) and compare(by_group, *pair, alpha)
            cell = _difference(compared, unit) if compared else PanelCell()
            cells.append(cell if cell.detail or not only_tested else PanelCell())
    shown = {" − ".join(pair): cells for pair, cells in differences.items() if any(cells)}
    if only_tested and differences and not shown:
        note += f" Groups are compared only from {stats.fewest_blocks()} runs of each."
    outcomes = [OUTCOMES[name] for name in observed]
    return Panel(title, note, [headers[name] for name in observed], outcomes, groups, shown, **options)


def _observed(outcome: Outcome, scored: ScoredStudy) -> Mapping[str, dict[int, Observation]]:
    """By group and block, where it is defined."""
    by_group: dict[str, dict[int, Observation]] = {}
    for run in scored.runs:
        if run.run.complete and (observation := outcome.observe(run)):
            by_group.setdefault(run.run.id.group, {})[run.run.id.block] = observation
    return by_group


def _pairs(scored: ScoredStudy) -> list[tuple[str, str]]:
    """The first condition against each other one within an arm, then each arm against the open board."""
    if scored.study.is_dry:
        return []
    cells = list({run.run.id.group: run.run.id for run in scored.runs}.values())
    open_arm = "plain" if any(cell.arm == "plain" for cell in cells) else cells[-1].arm
    first = cells[0].condition
    conditions = [(a, b) for a in cells for b in cells if a.arm == b.arm and a.condition == first != b.condition]
    arms = [(a, b) for a in cells for b in cells if a.condition == b.condition and b.arm == open_arm != a.arm]
    return [(a.group, b.group) for a, b in conditions + arms]


def _by_judge(scored: ScoredStudy) -> dict[str, ScoredStudy]:
    """The study as each judge scored it. Their verdicts are never mixed."""
    verdicts = PostVerdicts(scored.study)
    return {
        judge: replace(scored, runs=[replace(run, constructive=verdicts.on(run.run, judge)) for run in scored.runs])
        for judge in verdicts.judges
    }


def _figure(number: float, unit: Unit) -> str:
    """A number is given to three decimals, as losses and the published measures are."""
    if unit == "number" and 0.0005 <= abs(number) < 100:
        return f"{number:.3f}".replace("-", "−")
    return wording.value(number, unit)


def _estimate(estimate: Estimate, unit: Unit) -> PanelCell:
    ends = [_figure(end, unit) for end in (estimate.low, estimate.high) if end is not None]
    count = f"{estimate.amount:,.0f} of {estimate.of:,}" if estimate.of else wording.plural(estimate.runs, "run")
    return PanelCell(_figure(estimate.mean, unit), " to ".join(ends), count)


def _difference(comparison: Comparison, unit: Unit) -> PanelCell:
    change = wording.change(comparison.difference, unit)
    if unit == "number":
        change = ("+" if change.startswith("+") else "") + _figure(comparison.difference, unit)
    if comparison.low is None or comparison.high is None:
        return PanelCell(change, count="too few runs to test")
    ends = f"{_figure(comparison.low, unit)} to {_figure(comparison.high, unit)}"
    if unit != "number":
        ends = wording.change_interval(comparison.low, comparison.high, unit)
    return PanelCell(change, ends, wording.p_value(comparison.p))


def _judge_swaps(scored: ScoredStudy) -> Iterator[str]:
    """Each two judges, over the posts that both scored."""
    rated = {
        judge: {(run.run.id, post): p for run in study.runs if run.run.complete for post, p in run.constructive.items()}
        for judge, study in _by_judge(scored).items()
    }
    for one, other in combinations(rated, 2):
        if both := [post for post in rated[one] if post in rated[other]]:
            first, second = ([rated[judge][post] for post in both] for judge in (one, other))
            r = f"{correlation(first, second):.2f}" if len(set(first)) > 1 < len(set(second)) else "undefined"
            yield (
                f"On the {wording.plural(len(both), 'post')} that both scored, the mean p is {fmean(first):.2f} by "
                f"{wording.without_paths(one)} and {fmean(second):.2f} by {wording.without_paths(other)}. "
                f"Their correlation is {r}."
            )
