"""Figures as people read them, the same in the terminal, the page and the summary."""

import re

from test_kit.results.outcome import Unit
from test_kit.results.schema import Comparison, Estimate, OutcomeResult

UNDEFINED = "–"

_FOLDERS = re.compile(r"""(?<![^\s"'`(=\[])(?:file://)?(?:[A-Za-z]:[\\/]|~?/|\\\\)(?:[^\s\\/"'`]+[\\/])+""")


def without_paths(text: str) -> str:
    """Cut each absolute path down to its last part: reports get shared."""
    return _FOLDERS.sub("", text)


def plural(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], *, most: int = 4) -> str:
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _digits(number: float, unit: Unit) -> str:
    """Its size, with enough digits that nothing above zero reads as 0, and no share below one as 100."""
    size = abs(number) * (100 if unit == "share" else 1)
    if size < 1e-6:
        return "0"
    if unit == "number" and size < 100:
        return f"{size:.3g}"
    if size < 0.95:
        return f"{size:.2f}".rstrip("0").rstrip(".") if size >= 0.005 else "<0.01"
    if unit == "share" and 99.5 <= size < 100 - 1e-6:
        return f"{size:.1f}" if size < 99.95 else ">99.9"
    return f"{size:,.0f}" if size >= 9.95 or unit == "tokens" else f"{size:.1f}".removesuffix(".0")


def value(number: float | None, unit: Unit) -> str:
    if number is None:
        return UNDEFINED
    digits = _digits(number, unit)
    return ("−" if number < 0 and digits != "0" else "") + digits + {"share": "%", "seconds": " s"}.get(unit, "")


def signed(number: float, unit: Unit) -> str:
    digits = _digits(number, unit)
    return digits if digits == "0" else ("−" if number < 0 else "+") + digits


def change(number: float, unit: Unit) -> str:
    points = " point" if _digits(number, unit) == "1" else " points"
    return signed(number, unit) + {"share": points, "seconds": " s"}.get(unit, "")


def size(number: float, unit: Unit) -> str:
    return change(abs(number), unit).removeprefix("+")


def interval(low: float | None, high: float | None, unit: Unit) -> str:
    return UNDEFINED if low is None or high is None else f"{value(low, unit)} to {value(high, unit)}"


def change_interval(low: float | None, high: float | None, unit: Unit) -> str:
    return UNDEFINED if low is None or high is None else f"{signed(low, unit)} to {signed(high, unit)}"


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def confidence(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def tally(estimate: Estimate, outcome: OutcomeResult, *, brief: bool = False) -> str:
    """The count behind a mean: "7 of 35 hand-offs", or in brief "7 of 35"."""
    if estimate.of:
        counted = outcome.counted.removesuffix("s") if estimate.of == 1 else outcome.counted
        count = f"{estimate.amount:,.0f} of {estimate.of:,} {'' if brief else counted}"
        return count.rstrip() + pooled(estimate, " ({} pooled)")
    if outcome.unit == "count":
        return f"{estimate.amount:,.0f} in {plural(estimate.runs, 'run')}"
    return plural(estimate.runs, "run")


def pooled(estimate: Estimate, form: str = "{}") -> str:
    """The count as a share, where it is not the mean of the runs' own shares: runs differ in size."""
    share = value(estimate.amount / estimate.of, "share") if estimate.of else None
    return form.format(share) if share and share != value(estimate.mean, "share") else ""


def cell(estimate: Estimate | None, outcome: OutcomeResult) -> str:
    """A table's cell: the mean, with its count if that says more."""
    if not estimate:
        return UNDEFINED
    mean = value(estimate.mean, outcome.unit)
    if estimate.of:
        return f"{mean} ({estimate.amount:,.0f}/{estimate.of:,}{pooled(estimate, ', {} pooled')})"
    return mean + a_run(outcome.unit, estimate.runs)


def a_run(unit: Unit, runs: int) -> str:
    """What follows a mean of amounts that add up within a run. A share or a loss is a level, and takes nothing."""
    return " a run" if runs > 1 and unit in ("count", "tokens", "seconds") else ""


def side_by_side(outcome: OutcomeResult, treatment: str, control: str) -> str:
    first, second = outcome.groups[treatment], outcome.groups[control]
    return (
        f"{outcome.title}: {value(first.mean, outcome.unit)}{a_run(outcome.unit, first.runs)} with {treatment}, "
        f"against {value(second.mean, outcome.unit)} with {control}."
    )


def tested(comparison: Comparison | None, unit: Unit) -> str:
    """A difference, with its interval where there is one."""
    if not comparison:
        return UNDEFINED
    difference = change(comparison.difference, unit)
    if comparison.low is None:
        return difference
    return f"{difference} ({change_interval(comparison.low, comparison.high, unit)})"


def relative(outcome: OutcomeResult | None, treatment: str | None, control: str | None) -> str | None:
    """The treatment's cost against the control's: "+38%"."""
    if not outcome or treatment not in outcome.groups or control not in outcome.groups:
        return None
    base = outcome.groups[control].mean
    return signed(round(outcome.groups[treatment].mean / base - 1, 2), "share") + "%" if base else None


def tick(number: float, unit: Unit) -> str:
    """Short enough for an axis."""
    return f"{number / 1000:g}k" if unit != "share" and abs(number) >= 1000 else value(number, unit)
