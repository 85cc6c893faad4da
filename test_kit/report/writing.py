"""The files of a report: its pages, its summary, and its results as data."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from markupsafe import Markup

from evidentiality.notation.html import STYLE
from test_kit.board import report as board
from test_kit.files import csv_text, write_file
from test_kit.records.study import SAVED_RESULTS
from test_kit.report import figures, trail, transcripts
from test_kit.report.claims_page import ClaimsView, claims_page
from test_kit.report.headlines import across_studies, primary_comparison, setting_of, summary
from test_kit.report.pages import BOARD_TEMPLATES, TEMPLATES, render_page
from test_kit.report.view import Section, StudyView, axis_for, is_only_claims, views_of
from test_kit.results import wording
from test_kit.results.analysis import analyse
from test_kit.results.notices import registered_results
from test_kit.results.schema import Results
from test_kit.results.scored import ScoredStudy

REPORT = "report.html"
CLAIMS = "claims.html"  # the page of claims, where the report is a comparison

# The parts of the page, in order. One that does not apply to a study returns None.
_SECTIONS: tuple[Callable[[StudyView], Section | None], ...] = (
    figures.verdict,
    board.section,
    figures.outcomes,
    figures.rounds,
    figures.facts,
    figures.findings,
    trail.section,
    figures.method,
    transcripts.section,
)
_STORY = ("verdict", "findings", "trail")

Row = Sequence[object]
_FORMAT = 1
_DECIMALS = 10  # beyond these, the last bits of a float can differ from one machine to the next


def report_files(studies: Sequence[ScoredStudy], *, results: Sequence[Results] | None = None) -> dict[str, bytes]:
    """Every file of a report by name: the same bytes for the same input.

    `results` holds each study's analysis, if it has been made already.
    """
    views = views_of(studies, [analyse(study) for study in studies] if results is None else results)
    texts = {"summary.md": summary([view.results for view in views]), **_tables(views)}
    claims = ClaimsView([study for study in studies if study.has_claims_page])
    is_alone = is_only_claims(studies)
    pages = {} if is_alone else {REPORT: _study_page(views)}
    if claims.studies:
        pages[REPORT if is_alone else CLAIMS] = claims_page(claims)
    registered = registered_results(studies[0]) if len(studies) == 1 else None
    kept = {SAVED_RESULTS[0]: registered[1]} if registered else {}  # first, since results.json may be its only copy
    return kept | pages | {name: text.encode(errors="replace") for name, text in texts.items()}


def write_report(studies: Sequence[ScoredStudy], folder: Path, *, results: Sequence[Results] | None = None) -> Path:
    """Write the files of `report_files` into a folder, and return the page's path."""
    for name, content in report_files(studies, results=results).items():
        write_file(folder / name, content)
    return folder / REPORT


def _study_page(views: Sequence[StudyView]) -> bytes:
    """`templates/report*.css` and `report*.js` are all inlined."""
    results = [view.results for view in views]
    title = f"{results[0].study}: {results[0].verdict.headline}" if len(views) == 1 else f"{len(views)} studies"
    differences = [primary_comparison(study) for study in results]
    ends = [end for difference in differences if difference for end in (difference.low, difference.high)]
    comparable = len({study.verdict.outcome for study in results}) == 1
    return render_page(
        TEMPLATES / "report.html",
        title=title,
        styles=[*sorted(TEMPLATES.glob("report*.css")), BOARD_TEMPLATES / "board.css"],
        scripts=sorted(TEMPLATES.glob("report*.js")),
        label_style=Markup(STYLE),
        studies=[(view, _sections(view)) for view in views],
        across=across_studies(results) if len(views) > 1 else None,
        differences=differences,
        axis=axis_for(ends, results[0].outcomes[results[0].verdict.outcome].unit) if comparable else None,
        setting_of=setting_of,
        wording=wording,
    )


def _sections(view: StudyView) -> list[Section]:
    """With one run of each arm, what happened says more than any rate, so it comes first."""
    sections = [section for build in _SECTIONS if (section := build(view))]
    return sorted(sections, key=lambda section: len(view.blocks) == 1 and section.id not in _STORY)


def _tables(views: Sequence[StudyView]) -> dict[str, str]:
    """The results as data: JSON and CSV."""
    names = list(dict.fromkeys(name for view in views for name in view.results.outcomes))
    document = {"format": _FORMAT, "studies": [view.results.model_dump(mode="json") for view in views]}

    def table(header: list[str], rows_of: Callable[[StudyView], Iterator[Row]]) -> str:
        rows = ([view.results.study, view.results.dry, *row] for view in views for row in rows_of(view))
        cells = ([str(value).lower() if isinstance(value, bool) else _rounded(value) for value in row] for row in rows)
        return csv_text([["study", "dry", *header], *cells])

    run = ["group", "block", "complete"]
    return {
        "results.json": json.dumps(_rounded(document), indent=1, ensure_ascii=False, allow_nan=False) + "\n",
        "runs.csv": table([*run, *names], lambda view: _runs(view.results, names)),
        "outcomes.csv": table(["outcome", "unit", "group", "runs", "mean", "low", "high", "amount", "of"], _outcomes),
        "findings.csv": table([*run, "message", "round", "sender", "to", "kind", "item", "quote"], _findings),
    }


def _runs(results: Results, names: list[str]) -> Iterator[Row]:
    for run in results.runs:
        yield [run.group, run.block, run.complete, *(run.values.get(name) for name in names)]


def _outcomes(view: StudyView) -> Iterator[Row]:
    for outcome in view.results.outcomes.values():
        for group, it in outcome.groups.items():
            yield [outcome.name, outcome.unit, group, it.runs, it.mean, it.low, it.high, it.amount, it.of]


def _findings(view: StudyView) -> Iterator[Row]:
    for scored in view.scored.runs:
        run = [scored.run.id.group, scored.run.id.block, scored.run.complete]
        for message in scored.score.messages:
            for found in message.findings:
                yield [*run, message.id, message.round, message.sender, message.to, found.kind, found.item, found.quote]


def _rounded(value: object) -> object:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, _DECIMALS) + 0.0 if isinstance(value, float) else value
