"""OpenTelemetry's spans, from OTLP's JSON, the Python SDK's console exporter, Jaeger or Phoenix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from test_kit.logs.events import Row, first, parsed

_HOLDERS = (
    *("resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("batches", "data", "spans", "child_spans"),
)
_VALUE = ""  # in a tree of attributes, where a name has both a value and names below it


@dataclass(frozen=True)
class TraceSpan:
    trace: str
    id: str
    parent: str
    name: str
    start: str  # sorts by time
    end: str
    error: str | None  # None unless it failed
    events: list[tuple[str, Row]]
    attributes: Row

    def get(self, *names: str) -> Any:
        """The first of these attributes that it has. `a.0.b` and its like come as lists and objects."""
        return next((value for name in names if (value := attribute(self.attributes, name)) is not None), None)


def spans_in(row: Row) -> Iterator[TraceSpan]:
    for span in span_rows(row):
        ids = span | (span.get("context") or {})
        parent = span.get("parent") or next(iter(span.get("references") or ()), None) or {}
        status = span["status"] if isinstance(span.get("status"), dict) else span
        failed = str(first(status, "code", "status_code")).upper() in ("2", "ERROR", "STATUS_CODE_ERROR")
        start = first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
        end = first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime") or start
        columns = {name.removeprefix("attributes."): span[name] for name in span if name.startswith("attributes.")}
        yield TraceSpan(
            trace=str(first(ids, "traceId", "trace_id", "traceID", "context.trace_id")),
            id=str(_id(span)),
            parent=str(first(span, "parentSpanId", "parent_span_id", "parent_id") or _id(parent)),
            name=str(first(span, "name", "operationName", "span_name")),
            start=str(start).zfill(32),
            end=str(end).zfill(32),
            error=first(status, "message", "description", "status_message") or "" if failed else None,
            events=[(str(event.get("name")), _tree(event.get("attributes"))) for event in span.get("events") or ()],
            attributes=_tree(
                first(span, "attributes", "span_attributes", "tags") or columns,
                {"span_kind": {_VALUE: span.get("span_kind")}},
            ),
        )


def attribute(tree: Row, name: str) -> Any:
    for part in filter(None, name.split(".")):
        if not (tree := tree.get(part, {})):
            return None
    if _VALUE in tree:
        return tree[_VALUE]
    if all(part.isdecimal() for part in tree):
        return [attribute(tree, part) for part in sorted(tree, key=int)]
    return {part: attribute(tree, part) for part in tree}


def span_rows(row: Row) -> Iterator[Row]:
    if _id(row) is not None and any("attributes" in name or name == "tags" for name in row):
        yield row
    for name in _HOLDERS:
        for inner in row[name] if isinstance(row.get(name), list) else ():
            yield from span_rows(inner) if isinstance(inner, dict) else ()


def _id(span: Row) -> Any:
    ids = span["context"] if isinstance(span.get("context"), dict) else span
    return first(ids, "spanId", "span_id", "spanID", "context.span_id")


def _tree(attributes: Any, tree: Row | None = None) -> Row:
    """Exporters flatten names in different ways, so every one is taken apart at its dots."""
    tree, attributes = {} if tree is None else tree, parsed(attributes) or {}
    if isinstance(attributes, list):
        attributes = {pair["key"]: _plain(pair.get("value")) for pair in attributes}
    for name, value in attributes.items():
        branch = tree
        for part in name.split("."):
            branch = branch.setdefault(part, {})
        if isinstance(value, list) and value and all(isinstance(inner, dict) for inner in value):
            value = {str(number): inner for number, inner in enumerate(value)}
        if isinstance(value, dict) and value:
            _tree(value, branch)
        else:
            branch[_VALUE] = value
    return tree


def _plain(value: Any) -> Any:
    """OTLP wraps each value in the name of its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", Row()))
    if kind.startswith("array"):
        return [_plain(each) for each in inner.get("values", ())]
    if kind.startswith("kvlist"):
        return {pair["key"]: _plain(pair.get("value")) for pair in inner.get("values", ())}
    return inner
