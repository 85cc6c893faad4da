"""A study's results in the terminal."""

import shutil
import textwrap

from test_kit.report.headlines import cost, outcome_table, setting_of, standing, sureness, what_differed
from test_kit.results.schema import Results
from test_kit.terminal import print_table, say

_WIDEST = 100


def print_results(results: Results) -> None:
    """A short table of counts, whatever qualifies them, and last of all the verdict."""
    _paragraph(("DRY RUN · " if results.dry else "") + setting_of(results))
    say()
    print_table(*outcome_table(results, brief=True))
    say()
    for notice in results.notices:
        _paragraph(f"! {notice.headline} {notice.text}", indent="  ")
    if results.notices:
        say()
    price = cost(results)
    verdict = results.verdict
    for text in (verdict.headline, verdict.text, sureness(results), price and f"Cost: {price}.", standing(results)):
        if text:
            _paragraph(text)
    for number, line in enumerate(what_differed(results)):
        _paragraph(f"- {line}" if number else line, indent="  ")


def _paragraph(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST)
    say(textwrap.fill(text, max(width, 20), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False))
