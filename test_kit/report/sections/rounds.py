"""Drift by round."""

import math
from collections import defaultdict

from test_kit.report.axes import axis_for
from test_kit.report.view import Section, StudyView
from test_kit.results.outcomes import Quote
from test_kit.results.outcomes.claims import drift_by_round

_MOST_TICKS = 12


def section(view: StudyView) -> Section | None:
    lines = view.results.drift_by_round
    rounds = sorted({number for line in lines.values() for number in line})
    if len(rounds) < 2:
        return None
    quotes: defaultdict[tuple[str, int], list[tuple[str, Quote]]] = defaultdict(list)
    for run in view.complete:
        for number, observation in drift_by_round(run).items():
            quotes[run.run.id.group, number] += [(str(run.run.id), quote) for quote in observation.quotes]
    points = [point for line in lines.values() for point in line.values()]
    context = {
        "lines": lines,
        "x": {number: round(100 * (place + 0.5) / len(rounds), 2) for place, number in enumerate(rounds)},
        "ticks": rounds[:: math.ceil(len(rounds) / _MOST_TICKS)],
        "axis": axis_for([end for point in points for end in (point.mean, point.high)], "share"),
        "banded": any(point.high is not None for point in points),
        "quotes": {
            (group, number): view.quotes(f"Drift in round {number}: {group}", found)
            for (group, number), found in quotes.items()
        },
    }
    return Section("rounds", "Drift by round", "sections/rounds.html", context)
