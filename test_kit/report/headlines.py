"""The figures that the page and the terminal lead with, and the same as Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from test_kit.results import wording
from test_kit.results.schema import Comparison, Results
from test_kit.terminal import printable

_COSTS = {"tokens": "tokens", "seconds": "time"}
# An underscore inside a word is no emphasis, and names such as food_bank are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINK = re.compile(r"[@#](?=\w)|:(?=//)|(?<=www)\.")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def setting_of(results: Results) -> str:
    """Such as "food_bank · MODEL · wheel · 6 rounds · 20 runs of each arm"."""
    parts = [results.scenario, wording.listed(results.models)]
    if len(results.groups) == 1 and results.registration:
        parts.insert(1, f"{results.groups[0].name} arm")
    if results.registration:
        settings = results.registration.settings
        parts += [settings.shape, *([wording.plural(settings.rounds, "round")] if settings.rounds else [])]
    planned = {group.planned for group in results.groups}
    if len(planned) == 1:
        parts.append(wording.plural(min(planned), "run") + (" of each arm" if len(results.groups) > 1 else ""))
    else:
        parts.append(wording.plural(len(results.runs), "run"))
    return " · ".join(filter(None, parts))


def primary_comparison(results: Results) -> Comparison | None:
    verdict = results.verdict
    return results.outcomes[verdict.outcome].between(verdict.treatment, verdict.control)


def name_of_test(comparison: Comparison) -> str:
    if comparison.method == "welch":
        return f"Welch's test on at least {wording.plural(comparison.runs, 'run')} of each"
    return f"{'exact ' if comparison.exact else ''}sign-flip test on {wording.plural(comparison.runs, 'block')}"


def _sureness(results: Results) -> str | None:
    """The primary difference with its interval and p, if it was tested."""
    comparison, unit = primary_comparison(results), results.outcomes[results.verdict.outcome].unit
    if not comparison or comparison.p is None:
        return None
    if comparison.low is None:
        return f"The arms were equal in all {comparison.runs} blocks."
    interval = wording.change_interval(comparison.low, comparison.high, unit)
    return (
        f"Difference {wording.change(comparison.difference, unit)}, {wording.confidence(results.verdict.alpha)} "
        f"interval {interval}; {wording.p_value(comparison.p)} ({name_of_test(comparison)})."
    )


def what_differed(results: Results) -> list[str]:
    """When the primary outcome was at its floor: an opening sentence, then the largest other differences."""
    verdict = results.verdict
    if not verdict.at_floor or not verdict.treatment or not verdict.control:
        return []
    if not verdict.leads:
        return ["No other outcome differed between the arms, cost aside."]
    lines = [f"What did differ (exploratory; of {wording.plural(verdict.searched, 'other outcome')} that varied):"]
    for lead in verdict.leads:
        if lead.corrected_p is None:
            weight = "It could not be tested."
        else:
            doubt = "" if lead.clear else ", so it may be chance" + " or the screen's bias" * bool(verdict.screen_bias)
            weight = f"Corrected for their number, {wording.p_value(lead.corrected_p)}{doubt}."
        figures = wording.side_by_side(results.outcomes[lead.outcome], verdict.treatment, verdict.control)
        lines.append(f"{figures} {weight}")
    return lines


def _cost(results: Results) -> str | None:
    """Such as "+38% tokens, +12% time"."""
    verdict = results.verdict
    changes = {
        noun: wording.relative(results.outcomes.get(name), verdict.treatment, verdict.control)
        for name, noun in _COSTS.items()
    }
    return ", ".join(f"{change} {noun}" for noun, change in changes.items() if change) or None


def standing(results: Results) -> str | None:
    verdict = results.verdict
    if verdict.registered:
        return "This is the test that was registered before the first call. Every other figure is exploratory."
    return " ".join(["Exploratory.", *verdict.exploratory_because]) if verdict.exploratory_because else None


def after_the_headline(results: Results) -> list[str]:
    price = _cost(results)
    sentences = (results.verdict.text, _sureness(results), price and f"Cost: {price}.", standing(results))
    return [sentence for sentence in sentences if sentence]


def outcome_table(results: Results, *, brief: bool = False) -> Table:
    """Outcomes by group. `brief` leaves out the kinds of finding that never occurred, and the differences."""
    verdict = results.verdict
    compared = not brief and primary_comparison(results) is not None
    header = ["Outcome", *(group.name for group in results.groups)]
    rows = [["Runs finished", *(f"{group.complete} of {group.planned}" for group in results.groups)]]
    rows.append(["Hand-offs scored", *(f"{g.hand_offs - g.unscored:,} of {g.hand_offs:,}" for g in results.groups)])
    if compared:
        header.append(f"{verdict.treatment} − {verdict.control} ({wording.confidence(verdict.alpha)} interval)")
        rows = [[*row, ""] for row in rows]
    for outcome in results.outcomes.values():
        if outcome.family == "breakdown" and outcome.name != verdict.outcome:
            continue
        minor = outcome.family == "kinds" and not any(estimate.amount for estimate in outcome.groups.values())
        if brief and outcome.name != verdict.outcome and (minor or outcome.name == "output_tokens"):
            continue
        row = [outcome.title, *(wording.cell(outcome.groups.get(group.name), outcome) for group in results.groups)]
        difference = wording.tested(outcome.between(verdict.treatment, verdict.control), outcome.unit)
        rows.append([*row, difference] if compared else row)
    return Table(header, rows)


def across_studies(studies: Sequence[Results]) -> Table:
    """One row for each study. Their runs share no blocks, so studies are set side by side and never pooled."""
    rows = []
    for results in studies:
        verdict, outcome = results.verdict, results.outcomes[results.verdict.outcome]
        groups = [name for name in (verdict.treatment, verdict.control) if name] or list(outcome.groups)
        means = [
            f"{name} {wording.value(outcome.groups[name].mean, outcome.unit)}"
            for name in groups
            if name in outcome.groups
        ]
        rows.append(
            [
                results.study,
                setting_of(results),
                verdict.headline,
                wording.UNDEFINED if results.dry else f"{outcome.title}: {', '.join(means) or 'undefined'}",
                wording.tested(primary_comparison(results), outcome.unit),
                _cost(results) or wording.UNDEFINED,
            ]
        )
    return Table(["Study", "Setting", "Verdict", "Primary outcome", "Difference (interval)", "Cost"], rows)


def summary(studies: Sequence[Results]) -> str:
    """`summary.md`: the results, to paste into an issue."""
    blocks = [markdown_table(across_studies(studies))] if len(studies) > 1 else []
    blocks += [block for results in studies for block in _study(results)]
    return "\n\n".join(blocks) + "\n"


def _study(results: Results) -> Iterator[str]:
    yield f"### {as_text(results.study)}: {as_text(results.verdict.headline)}"
    yield as_text(setting_of(results))
    yield as_text(" ".join(after_the_headline(results)))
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
