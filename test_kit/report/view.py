"""One study as the sections of its page see it, and the scales of their plots."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from test_kit.results.outcome import Unit
from test_kit.results.outcomes import Quote
from test_kit.results.schema import Results
from test_kit.results.scored import ScoredRun, ScoredStudy

_COLOURS = 6  # `.arm-0` to `.arm-5` in the style sheet
_OPENING = 240  # characters that stand for a message when a quote has no words of its own
_MOST_STEPS = 4  # on an axis


@dataclass(frozen=True)
class Section:
    """A part of the page. Its template, under `templates/`, sees `view` and `section.context`."""

    id: str
    title: str
    template: str
    context: Mapping[str, object] = field(default_factory=dict)
    link: str = ""  # its name in the page's navigation, if it is to be there


class StudyView:
    """Also gathers the data that the page's script needs, with each string stored once."""

    def __init__(self, scored: ScoredStudy, results: Results, prefix: str = "") -> None:
        self.scored = scored
        self.results = results
        self.prefix = prefix  # keeps ids apart when a page holds several studies
        self.groups = [group.name for group in results.groups]
        self.complete = [run for run in scored.runs if run.run.complete]
        self.blocks = sorted({run.run.id.block for run in scored.runs if run.run.messages})
        self.data: dict[str, object] = {}
        self._strings: dict[str, int] = {}
        self._quote_lists: list[tuple[str, Sequence[tuple[int, ...]]]] = []
        self._listed: dict[tuple[str, str], int | None] = {}

    @cached_property
    def _places(self) -> dict[tuple[str, str], tuple[int, int]]:
        return {
            (str(run.run.id), message.id): (run_number, number)
            for run_number, run in enumerate(self.scored.runs)
            for number, message in enumerate(run.run.messages)
        }

    @cached_property
    def item_texts(self) -> dict[str, str]:
        return {item.id: item.text for item in self.scored.key.items} if self.scored.key else {}

    def runs_of(self, group: str) -> list[ScoredRun]:
        """Its complete runs."""
        return [run for run in self.complete if run.run.id.group == group]

    def colour(self, group: str) -> str:
        """A class that sets `--arm`. The control is grey, and the treatment has the first colour."""
        verdict = self.results.verdict
        if group == (verdict.control or "plain"):
            return "arm-control"
        others = [name for name in self.groups if name != (verdict.control or "plain")]
        return f"arm-{sorted(others, key=lambda name: name != verdict.treatment).index(group) % _COLOURS}"

    def string(self, text: str) -> int:
        return self._strings.setdefault(text, len(self._strings))

    def quotes(self, title: str, quotes: Iterable[tuple[str, Quote]]) -> int | None:
        """Store quotes, each after its run's id. The `count` macro takes the result, and opens them."""
        rows = []
        for run_id, quote in quotes:
            run, number = self._places[run_id, quote.message]
            text = self.scored.runs[run].run.messages[number].text
            words = quote.words or text[:_OPENING] + ("…" if len(text) > _OPENING else "")
            rows.append((run, number, self.string(words), self.string(quote.note), int(quote.counted)))
        if not rows:
            return None
        self._quote_lists.append((title, rows))
        return len(self._quote_lists) - 1

    def outcome_quotes(self, outcome: str, group: str) -> int | None:
        if (outcome, group) not in self._listed:
            runs = [run for run in self.results.runs if run.group == group and outcome in run.observations]
            quotes = ((run.id, quote) for run in runs for quote in run.observations[outcome].quotes)
            self._listed[outcome, group] = self.quotes(f"{self.results.outcomes[outcome].title}: {group}", quotes)
        return self._listed[outcome, group]

    def script_data(self) -> dict[str, object]:
        """Call it last, once every section has stored its quotes."""
        runs = [
            {
                "id": str(run.run.id),
                "group": run.run.id.group,
                "block": run.run.id.block,
                "colour": self.colour(run.run.id.group),
                "complete": run.run.complete,
                "messages": [(m.round, *map(self.string, (m.sender, m.to, m.id))) for m in run.run.messages],
            }
            for run in self.scored.runs
        ]
        return {"runs": runs, "quotes": self._quote_lists, "strings": list(self._strings), **self.data}


def views_of(studies: Sequence[ScoredStudy], results: Sequence[Results]) -> list[StudyView]:
    """Studies that share a name are numbered, so that every table can tell them apart."""
    seen: Counter[str] = Counter()
    views = []
    for number, (scored, analysis) in enumerate(zip(studies, results, strict=True), start=1):
        seen[analysis.study] += 1
        if seen[analysis.study] > 1:
            analysis = analysis.model_copy(update={"study": f"{analysis.study} ({seen[analysis.study]})"})
        views.append(StudyView(scored, analysis, f"study{number}-" if len(studies) > 1 else ""))
    return views


@dataclass(frozen=True)
class Axis:
    """Positions are percentages, so that a plot fits any screen and its text keeps its size."""

    ticks: list[float]

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def axis_for(values: Iterable[float | None], unit: Unit) -> Axis:
    """From zero, or through it, in round steps."""
    known = [0.0, *(value for value in values if value is not None)]
    low, high = min(known), max(known)
    if high - low < 1e-9:
        high = 1.0
    rough = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    factors = (1, 2, 2.5, 5, 10) if unit == "share" and power == 0.1 else (1, 2, 5, 10)
    step = next(power * factor for factor in factors if power * factor >= rough - 1e-12)
    return Axis([step * tick for tick in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)])


def is_only_claims(studies: Sequence[ScoredStudy]) -> bool:
    """Whether these are logs with no key and no groups to compare."""
    return all(each.has_claims_page and len({run.run.id.group for run in each.runs}) == 1 for each in studies)
