"""What went wrong: the findings, gathered by kind and by the claim that they concern."""

from collections import defaultdict
from dataclasses import dataclass

from test_kit.report.view import Section, StudyView
from test_kit.results.outcome import KIND_TITLES, quote_of, scored_messages
from test_kit.results.outcomes import Quote
from test_kit.scoring.score import CLAIM_KINDS


@dataclass(frozen=True)
class Cell:
    hand_offs: int
    runs: int
    quotes: int | None


@dataclass(frozen=True)
class Row:
    kind: str
    claim: str
    example: str
    cells: dict[str, Cell]


def section(view: StudyView) -> Section | None:
    if not any(scored_messages(run) for run in view.complete):
        return None
    found: defaultdict[tuple[str, str], defaultdict[str, list[tuple[str, Quote]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for run in view.complete:
        for message in scored_messages(run):
            for finding in message.findings:
                if finding.kind in CLAIM_KINDS:
                    claim = view.item_texts.get(finding.item, "")
                    found[finding.kind, claim][run.run.id.group].append((str(run.run.id), quote_of(message, finding)))
    rows = [_row(view, KIND_TITLES[kind], claim, by_group) for (kind, claim), by_group in found.items()]
    rows.sort(key=lambda row: -sum(cell.hand_offs for cell in row.cells.values()))
    return Section("findings", "What went wrong", "sections/findings.html", {"rows": rows}, link="Findings")


def _row(view: StudyView, kind: str, claim: str, by_group: dict[str, list[tuple[str, Quote]]]) -> Row:
    cells = {
        group: Cell(
            hand_offs=len({(run, quote.message) for run, quote in quotes}),
            runs=len({run for run, _ in quotes}),
            quotes=view.quotes(f"{kind}: {group}", quotes),
        )
        for group, quotes in by_group.items()
    }
    _, first = next(iter(by_group.values()))[0]
    return Row(kind, claim, first.words, cells)
