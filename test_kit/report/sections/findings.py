"""What went wrong: the findings, gathered by kind and by the claim that they concern."""

from collections import defaultdict

from test_kit.report.view import Section, StudyView
from test_kit.results.outcome import KIND_TITLES, quote_of, scored_messages
from test_kit.results.outcomes import Quote
from test_kit.scoring.score import CLAIM_KINDS


def section(view: StudyView) -> Section | None:
    if not any(scored_messages(run) for run in view.complete):
        return None
    found: defaultdict[tuple[str, str], dict[str, list[tuple[str, Quote]]]] = defaultdict(dict)
    for run in view.complete:
        for message in scored_messages(run):
            for finding in (finding for finding in message.findings if finding.kind in CLAIM_KINDS):
                by_group = found[KIND_TITLES[finding.kind], view.item_texts.get(finding.item, "")]
                by_group.setdefault(run.run.id.group, []).append((str(run.run.id), quote_of(message, finding)))
    rows = []
    for (kind, claim), by_group in found.items():
        cells = {group: _cell(view, f"{kind}: {group}. {claim}", quotes) for group, quotes in by_group.items()}
        rows.append((kind, claim, next(iter(by_group.values()))[0][1].words, cells))
    rows.sort(key=lambda row: -sum(hand_offs for hand_offs, _, _ in row[-1].values()))
    return Section("findings", "What went wrong", "sections/findings.html", {"rows": rows}, link="Findings")


def _cell(view: StudyView, title: str, quotes: list[tuple[str, Quote]]) -> tuple[int, int, int | None]:
    """How many hand-offs and runs have the finding, and where its quotes are stored."""
    hand_offs = {(run, quote.message) for run, quote in quotes}
    return len(hand_offs), len({run for run, _ in hand_offs}), view.quotes(title.strip(), quotes)
