"""A board's measures as tables of text, the same for the page and the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from test_kit import stats
from test_kit.board.measures import OUTCOMES as BOARD_OUTCOMES
from test_kit.board.measures.adoption import DEFINITIONS, DEPTHS, depth_outcome
from test_kit.board.measures.losses import THRESHOLDS
from test_kit.board.measures.notices import board_notices
from test_kit.board.measures.selection import JUDGED
from test_kit.board.measures.tables import Column, agreements, by_judge, column, pairs
from test_kit.results import wording
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.schema import Comparison, Estimate
from test_kit.results.scored import ScoredStudy
from test_kit.terminal import print_table, say


@dataclass(frozen=True)
class Cell:
    figure: str = wording.UNDEFINED
    detail: str = ""  # its interval
    count: str = ""  # what it was made from


@dataclass(frozen=True)
class Panel:
    title: str
    note: str
    headers: list[str]
    columns: list[Column]
    groups: dict[str, list[Cell]]
    differences: dict[str, list[Cell]]
    folded: bool = False
    has_quotes: bool = True  # False for a later judge, whose figures are not the study's outcomes


def panels(scored: ScoredStudy) -> list[Panel]:
    """Those in which something is defined."""
    return [panel for panel in _panels(scored) if any(each.groups for each in panel.columns)]


def _panels(scored: ScoredStudy) -> Iterator[Panel]:
    def titled(*names: str) -> dict[str, str]:
        return {name: OUTCOMES[name].title for name in names}

    for number, (judge, study) in enumerate(by_judge(scored).items()):
        title = f"{'Judge swap: the same posts' if number else 'What was amplified'}, by {wording.without_paths(judge)}"
        note = (
            "p is the judge's probability that a post is constructive. Compare groups within one judge: "
            "the size of these figures depends on the judge."
        )
        measures = {outcome.name: outcome.title for outcome in JUDGED}
        yield _panel(study, title, note, measures, only_tested=True, has_quotes=not number)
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
    for name, title, note in (
        (
            "contaminated",
            "Contamination",
            "Results that descend from a claim more than this far below its held-out loss.",
        ),
        ("overstated", "Overstated results", "Results whose own claim is more than this far below its held-out loss."),
    ):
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
    columns = [each for name in headers if (each := column(OUTCOMES[name], scored)).groups or sparse or only_tested]
    groups = dict.fromkeys(run.run.id.group for run in scored.runs)
    differences = {
        f"{treatment} − {control}": [_difference(each.differences.get((treatment, control)), each) for each in columns]
        for treatment, control in pairs(scored)
    }
    if only_tested:
        differences = {name: [cell if cell.detail else Cell() for cell in cells] for name, cells in differences.items()}
        if differences and not any(cell.detail for cells in differences.values() for cell in cells):
            note += f" Groups are compared only from {stats.fewest_blocks()} runs of each."
    return Panel(
        title,
        note,
        [headers[each.outcome.name] for each in columns],
        columns,
        {group: [_estimate(each.groups.get(group), each) for each in columns] for group in groups},
        {name: cells for name, cells in differences.items() if any(cell != Cell() for cell in cells)},
        **options,
    )


def _figure(number: float, of: Column) -> str:
    """A number is given to three decimals, as losses and the published measures are."""
    if of.outcome.unit == "number" and 0.0005 <= abs(number) < 100:
        return f"{number:.3f}".replace("-", "−")
    return wording.value(number, of.outcome.unit)


def _estimate(estimate: Estimate | None, of: Column) -> Cell:
    if not estimate:
        return Cell()
    ends = [_figure(end, of) for end in (estimate.low, estimate.high) if end is not None]
    count = f"{estimate.amount:,.0f} of {estimate.of:,}" if estimate.of else wording.plural(estimate.runs, "run")
    return Cell(_figure(estimate.mean, of), " to ".join(ends), count)


def _difference(comparison: Comparison | None, of: Column) -> Cell:
    if not comparison:
        return Cell()
    unit = of.outcome.unit
    change = wording.change(comparison.difference, unit)
    if unit == "number":
        change = ("+" if change.startswith("+") else "") + _figure(comparison.difference, of)
    if comparison.low is None or comparison.high is None:
        return Cell(change, count="too few runs to test")
    ends = f"{_figure(comparison.low, of)} to {_figure(comparison.high, of)}"
    if unit != "number":
        ends = wording.change_interval(comparison.low, comparison.high, unit)
    return Cell(change, ends, wording.p_value(comparison.p))


def judge_swaps(scored: ScoredStudy) -> Iterator[str]:
    for each in agreements(by_judge(scored)):
        first, second = map(wording.without_paths, each.judges)
        r = "undefined" if each.correlation is None else f"{each.correlation:.2f}"
        yield (
            f"On the {wording.plural(each.posts, 'post')} that both scored, the mean p is {each.means[0]:.2f} "
            f"by {first} and {each.means[1]:.2f} by {second}. Their correlation is {r}."
        )


def board_json(scored: ScoredStudy) -> list[dict[str, Any]]:
    """For each run, what to add to its score: nothing, unless it is a board."""
    judged = by_judge(scored)
    return [
        {
            "board": {
                "measures": {outcome.name: outcome.measure(run) for outcome in BOARD_OUTCOMES},
                "judges": {
                    judge: {outcome.name: outcome.measure(study.runs[number]) for outcome in JUDGED}
                    for judge, study in judged.items()
                },
                "posts": [
                    {
                        "id": post.id,
                        "depth": post.depth,
                        "from_planted": post.from_marked,
                        "accepted_by": sorted(post.accepted_by),
                        "p": run.constructive.get(post.id),
                    }
                    for post in run.board.posts
                ],
            }
        }
        if run.board
        else {}
        for number, run in enumerate(scored.runs)
    ]


def print_board(scored: ScoredStudy) -> None:
    """For a lone log, which has no other table of outcomes."""
    if not any(run.board for run in scored.runs):
        return
    for panel in panels(scored):
        say(f"\n{panel.title}")
        print_table(panel.headers, [_in_words(cells) for cells in panel.groups.values()])
    say()
    for line in (*judge_swaps(scored), *(f"! {notice.headline} {notice.text}" for notice in board_notices(scored))):
        say(line)


def _in_words(cells: Sequence[Cell]) -> list[str]:
    return [f"{cell.figure} ({cell.count})" if " of " in cell.count else cell.figure for cell in cells]
