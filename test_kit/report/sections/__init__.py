"""The parts of a study's page, in order. To add one, write a module with a `section` function and list it here.

A section that does not apply to a study returns None. `templates/report*.css` and `report*.js` are all inlined.
"""

from collections.abc import Callable

from test_kit.board import report as board
from test_kit.report.sections import facts, findings, method, outcomes, rounds, trail, transcripts, verdict
from test_kit.report.view import Section, StudyView

SECTIONS: tuple[Callable[[StudyView], Section | None], ...] = (
    verdict.section,
    board.section,
    outcomes.section,
    rounds.section,
    facts.section,
    findings.section,
    trail.section,
    method.section,
    transcripts.section,
)
