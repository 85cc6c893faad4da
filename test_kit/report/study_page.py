"""`report.html`."""

from collections.abc import Sequence

from markupsafe import Markup

from evidentiality.markup import STYLE
from test_kit.report.headlines import across_studies, setting_of
from test_kit.report.pages import TEMPLATES, render_page
from test_kit.report.sections import SECTIONS
from test_kit.report.view import StudyView
from test_kit.results import wording


def study_page(views: Sequence[StudyView]) -> str:
    results = [view.results for view in views]
    title = f"{results[0].study}: {results[0].verdict.headline}" if len(views) == 1 else f"{len(views)} studies"
    return render_page(
        TEMPLATES / "report.html",
        title=title,
        styles=sorted(TEMPLATES.glob("report*.css")),
        scripts=sorted(TEMPLATES.glob("report*.js")),
        label_style=Markup(STYLE),
        studies=[(view, [section for build in SECTIONS if (section := build(view))]) for view in views],
        across=across_studies(results) if len(views) > 1 else None,
        setting_of=setting_of,
        wording=wording,
    )
