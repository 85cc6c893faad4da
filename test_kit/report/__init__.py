"""Pages and files that show a study's results."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from test_kit.files import write_file

if TYPE_CHECKING:
    from test_kit.results.schema import Results
    from test_kit.results.scored import ScoredStudy

__all__ = ["CLAIMS", "REPORT", "is_only_claims", "report_files", "write_report"]

REPORT = "report.html"
CLAIMS = "claims.html"  # the page of claims, where the report is a comparison


def is_only_claims(studies: "Sequence[ScoredStudy]") -> bool:
    """Whether these are logs with no key and no groups to compare."""
    return all(each.has_claims_page and len({run.run.id.group for run in each.runs}) == 1 for each in studies)


def report_files(studies: "Sequence[ScoredStudy]", *, results: "Sequence[Results] | None" = None) -> dict[str, bytes]:
    """Every file of a report by name: the same bytes for the same input.

    `results` holds each study's analysis, if it has been made already.
    """
    # Imported late: the audit and review pages live under this package too, and need no statistics.
    from test_kit.records.study import SAVED_RESULTS
    from test_kit.report.claims_page import ClaimsView, claims_page
    from test_kit.report.markdown import summary
    from test_kit.report.study_page import study_page
    from test_kit.report.tables import tables
    from test_kit.report.view import views_of
    from test_kit.results.analysis import analyse
    from test_kit.results.notices import registered_results

    views = views_of(studies, [analyse(study) for study in studies] if results is None else results)
    texts = {"summary.md": summary([view.results for view in views]), **tables(views)}
    claims = ClaimsView([study for study in studies if study.has_claims_page])
    is_alone = is_only_claims(studies)
    pages = {} if is_alone else {REPORT: study_page(views)}
    if claims.studies:
        pages[REPORT if is_alone else CLAIMS] = claims_page(claims)
    registered = registered_results(studies[0]) if len(studies) == 1 else None
    kept = {SAVED_RESULTS[0]: registered[1]} if registered else {}  # first, since results.json may be its only copy
    return kept | pages | {name: text.encode(errors="replace") for name, text in texts.items()}


def write_report(studies: "Sequence[ScoredStudy]", folder: Path, *, results: "Sequence[Results] | None" = None) -> Path:
    """Write the files of `report_files` into a folder, and return the page's path."""
    for name, content in report_files(studies, results=results).items():
        write_file(folder / name, content)
    return folder / REPORT
