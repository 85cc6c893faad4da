"""The results as data: JSON and CSV."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from test_kit.files import csv_text
from test_kit.report.view import StudyView
from test_kit.results.schema import Results

Row = Sequence[object]

_FORMAT = 1
_DECIMALS = 10  # beyond these, the last bits of a float can differ from one machine to the next


def tables(views: Sequence[StudyView]) -> dict[str, str]:
    studies = [view.results for view in views]
    names = list(dict.fromkeys(name for results in studies for name in results.outcomes))
    document = {"format": _FORMAT, "studies": [results.model_dump(mode="json") for results in studies]}
    layouts: dict[str, tuple[list[str], Callable[[StudyView], Iterator[Row]]]] = {
        "runs.csv": (["group", "block", "complete", *names], lambda view: _runs(view.results, names)),
        "outcomes.csv": (
            ["outcome", "unit", "group", "runs", "mean", "low", "high", "amount", "of"],
            lambda view: _outcomes(view.results),
        ),
        "findings.csv": (
            ["group", "block", "complete", "message", "round", "sender", "to", "kind", "item", "quote"],
            _findings,
        ),
    }
    files = {"results.json": json.dumps(_rounded(document), indent=1, ensure_ascii=False, allow_nan=False) + "\n"}
    for name, (header, rows_of) in layouts.items():
        rows = ([view.results.study, view.results.dry, *row] for view in views for row in rows_of(view))
        files[name] = _csv([["study", "dry", *header], *rows])
    return files


def _runs(results: Results, names: list[str]) -> Iterator[Row]:
    for run in results.runs:
        yield [run.group, run.block, run.complete, *(run.values.get(name) for name in names)]


def _outcomes(results: Results) -> Iterator[Row]:
    for outcome in results.outcomes.values():
        for group, it in outcome.groups.items():
            yield [outcome.name, outcome.unit, group, it.runs, it.mean, it.low, it.high, it.amount, it.of]


def _findings(view: StudyView) -> Iterator[Row]:
    for scored in view.scored.runs:
        run = [scored.run.id.group, scored.run.id.block, scored.run.complete]
        for message in scored.score.messages:
            for found in message.findings:
                yield [*run, message.id, message.round, message.sender, message.to, found.kind, found.item, found.quote]


def _rounded(value: object) -> object:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, _DECIMALS) + 0.0 if isinstance(value, float) else value


def _csv(rows: Iterable[Row]) -> str:
    return csv_text(
        [str(value).lower() if isinstance(value, bool) else _rounded(value) for value in row] for row in rows
    )
