"""`report.html`."""

from collections.abc import Sequence

from markupsafe import Markup

from evidentiality.notation.html import STYLE
from test_kit.report.axes import axis_for
from test_kit.report.headlines import across_studies, primary_comparison, setting_of
from test_kit.report.pages import BOARD_TEMPLATES, TEMPLATES, render_page
from test_kit.report.sections import SECTIONS
from test_kit.report.view import Section, StudyView
from test_kit.results import wording

_STORY = ("verdict", "findings", "trail")


def study_page(views: Sequence[StudyView]) -> bytes:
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
    sections = [section for build in SECTIONS if (section := build(view))]
    return sorted(sections, key=lambda section: len(view.blocks) == 1 and section.id not in _STORY)
