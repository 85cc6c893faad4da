"""`summary.md`: the results, to paste into an issue."""

import re
from collections.abc import Iterator, Sequence

from test_kit.report.headlines import (
    Table,
    across_studies,
    cost,
    outcome_table,
    setting_of,
    standing,
    sureness,
    what_differed,
)
from test_kit.results import wording
from test_kit.results.schema import Results
from test_kit.terminal import printable

# An underscore inside a word is no emphasis, and names such as food_bank are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINK = re.compile(r"[@#](?=\w)|:(?=//)|(?<=www)\.")


def summary(studies: Sequence[Results]) -> str:
    blocks = [markdown_table(across_studies(studies))] if len(studies) > 1 else []
    blocks += [block for results in studies for block in _study(results)]
    return "\n\n".join(blocks) + "\n"


def _study(results: Results) -> Iterator[str]:
    yield f"### {as_text(results.study)}: {as_text(results.verdict.headline)}"
    yield as_text(setting_of(results))
    price = cost(results)
    sentences = (results.verdict.text, sureness(results), price and f"Cost: {price}.", standing(results))
    yield as_text(" ".join(filter(None, sentences)))
    if lines := what_differed(results):
        yield "\n- ".join(map(as_text, lines))
    if results.notices:
        yield notice_list(results)
    yield markdown_table(outcome_table(results))
    for outcome in results.outcomes.values():
        rates = [
            f"{group} {wording.value(rate.mean, 'share')} ({wording.interval(rate.low, rate.high, 'share')})"
            for group, rate in outcome.corrected.items()
        ]
        if rates:
            yield as_text(f"{outcome.title}, corrected by a blind review: {', '.join(rates)}.")
    key = f"key {results.key_sha256[:12]}" if results.key_sha256 else "no key"
    yield as_text(f"A figure is a mean of runs; a count pools them. Scored by {results.scorer}, with {key}.")


def notice_list(results: Results) -> str:
    return "\n".join(f"- **{as_text(notice.headline)}** {as_text(notice.text)}" for notice in results.notices)


def markdown_table(table: Table) -> str:
    lines = [[as_text(cell) for cell in row] for row in (table.header, *table.rows)]
    lines.insert(1, ["---"] * len(table.header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_text(text: str) -> str:
    """Names and warnings come from outside: they must not format, link or notify anyone."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return _AUTOLINK.sub("\\g<0>\u200b", escaped)
