"""Cut what a tool returned into passages: sentences, table cells and JSON fields, each with its surroundings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from evidentiality.ledger.formats import as_data, as_table, unwrapped, without_markup
from evidentiality.reading.sentences import Sentence, cells, split_sentences
from evidentiality.reading.statements import Statement, read_statement, read_statements
from evidentiality.reading.units import UNITS

Keys = frozenset[str]
Field = tuple[str, str]

_DEEPEST = 32
_LONGEST_NAME = 600
_MOST_INHERITED = 40
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PLAIN_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_UNIT_IN_NAME = re.compile(r"\(([^()]{1,30})\)|\[([^\[\]]{1,30})\]|(?:^| )(\S+(?: per \w+)?)$")
_FIELD_LINE = re.compile(r"([^\W\d][\w ()/%$-]{0,40}?) ?(?:=|(?<!\d):|:(?!\d)) ?(\S.{0,80})")
_PAIR = re.compile(r"""\b([A-Za-z_][\w.]{0,40})=("[^"]{0,200}"|'[^']{0,200}'|[^\s,;)]{1,200})""")
_REFERS_BACK = re.compile(r"(?:it|its|he|his|she|her|they|their|this|these|that|those|both)\b", re.IGNORECASE)
_IDENTIFYING = re.compile(r"(?:^| )(?:id|name|title|sku|number|no|code|label)$")


@dataclass(slots=True, eq=False)
class Passage:
    """One statement of a source or an agent, and the keys around it, from the closest to the loosest."""

    statement: Statement
    context: Keys = frozenset()
    """What it is surely about: its heading, the rest of its record, the tool's arguments."""
    previous: Keys = frozenset()
    topic: Keys = frozenset()
    """The source's name and first line."""
    is_field: bool = False
    reach: Keys = field(init=False)

    def __post_init__(self) -> None:
        self.reach = self.statement.keys | self.context | self.previous | self.topic


@lru_cache(maxsize=4096)
def keys_of(text: str) -> Keys:
    """The keys of a name or heading. A full date also stands for its month and its year."""
    if not text:
        return frozenset()
    return _with_wider_dates(read_statement(spaced(text[:_LONGEST_NAME])))


def spaced(name: str) -> str:
    """The words of an identifier: "stockLevel" and "stock_level" are "stock level"."""
    return _CAMEL_CASE.sub(" ", name).replace("_", " ")


def read_passages(content: str, *, name: str = "", about: str = "") -> list[Passage]:
    """The passages of `content`, which is prose, Markdown, HTML, CSV, JSON or JSON Lines."""
    content = unwrapped(content)
    topic, context = keys_of(name), _subject_keys(about)
    if (data := as_data(content)) is not None:
        return list(_from_data(data, "", context, topic, 0))
    preamble, rows = as_table(content)
    if rows:
        table_context = context | keys_of(preamble)
        fields = (passage for row in rows[1:] for passage in _from_row(rows[0], row, table_context, topic))
        return [*_from_prose(preamble, context, topic), *fields]
    return list(_from_prose(without_markup(content), context, topic))


def _with_wider_dates(statement: Statement) -> Keys:
    dates = [figure.date for figure in statement.figures if figure.date]
    return statement.keys.union(*((f"#date {month} None", f"#count {year}") for year, month, _ in dates))


def _subject_keys(about: str) -> Keys:
    """A tool's arguments say what was asked about. A model wrote them, so their measures are no evidence."""
    return frozenset(key for key in keys_of(about) if key[0] != "#" or key.startswith(("#count ", "#date ")))


def _from_prose(text: str, context: Keys, topic: Keys) -> Iterator[Passage]:
    previous: Keys = frozenset()
    is_first = True
    for shape, group in groupby(split_sentences(text), key=_shape):
        sentences = list(group)
        around = context | keys_of(sentences[0].heading)
        if shape[0] == "table":
            header, *rows = (cells(sentence.text) for sentence in sentences)
            if len(header) == 2 and (sentences[0].kind != "header" or not rows):
                header, rows = ["", ""], [header, *rows]
            for row in rows:
                yield from _from_row(header, row, around | previous, topic)
            continue
        around |= keys_of(sentences[0].lead_in)
        if shape[0] == "fields" and len(sentences) > 1:
            yield from _from_field_lines(sentences, around, topic | previous)
            continue
        for sentence in sentences:
            if len(pairs := _PAIR.findall(sentence.text)) > 1:
                yield from _from_record(pairs, around | keys_of(_PAIR.sub("", sentence.text)), topic)
                sentence_text = _PAIR.sub("", sentence.text)
            else:
                sentence_text = sentence.text
            prose = _field_text(*line.groups()) if (line := _field(sentence)) else sentence_text
            antecedent = previous if _REFERS_BACK.match(sentence.text) else frozenset()
            for statement in read_statements(prose):
                yield Passage(statement, around | antecedent, previous, topic)
                previous = _with_wider_dates(statement) | (
                    antecedent if len(antecedent) < _MOST_INHERITED else frozenset()
                )
                if is_first and not any(figure.unit or figure.noun for figure in statement.figures):
                    topic |= previous  # A first line without a measure is a title.
                is_first = False


def _field(sentence: Sentence) -> re.Match[str] | None:
    return None if sentence.text.count("=") > 1 else _FIELD_LINE.fullmatch(sentence.text)


def _shape(sentence: Sentence) -> tuple[str, str, str]:
    if sentence.kind in ("header", "row"):
        return "table", sentence.heading, sentence.text if sentence.kind == "header" else sentence.lead_in
    is_field = _field(sentence) and not sentence.text.endswith(".")
    return "fields" if is_field else "prose", sentence.heading, sentence.lead_in


def _from_field_lines(lines: list[Sentence], context: Keys, topic: Keys) -> Iterator[Passage]:
    """Read "name: value" lines as records, of which a new one starts where a name comes again."""
    record: dict[str, str] = {}
    for line in filter(None, map(_field, lines)):
        if line[1] in record:
            yield from _from_record(list(record.items()), context, topic, siblings=False)
            record = {}
        record[line[1]] = line[2]
    yield from _from_record(list(record.items()), context, topic, siblings=False)


def _from_row(header: Sequence[str], row: Sequence[str], context: Keys, topic: Keys) -> Iterator[Passage]:
    fields = list(zip(header, row, strict=False))
    if len(fields) < 2:
        yield from _from_record(fields, context, topic)
        return
    # The first cell names the row, so it is part of what each of the others says.
    subject = f"{header[0]} {row[0]}" if row[0].isdigit() else row[0]
    yield from _from_record(fields[1:], context | keys_of(header[0]), topic, subject=subject)


def _from_data(data: object, path: str, context: Keys, topic: Keys, depth: int) -> Iterator[Passage]:
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        fields = [(str(name), _scalar(value)) for name, value in data.items() if not _is_nested(value)]
        context |= keys_of(path)
        yield from _from_record(fields, context, topic, subject=path if len(fields) == 1 else "")
        context = context.union(*(_describes(name, value) for name, value in fields))
        for name, value in data.items():
            if _is_nested(value):
                yield from _from_data(value, str(name), context, topic, depth + 1)
    elif isinstance(data, list | tuple | set):
        if path and not data:
            yield from _from_record([(path, "none")], context, topic)
        for item in data:
            yield from _from_data(item, path, context, topic, depth + 1)
    elif _is_nested(data):
        yield from _from_prose(without_markup(str(data)), context | keys_of(path), topic)
    else:
        yield from _from_record([(path, _scalar(data))], context, topic)


def _is_nested(value: object) -> bool:
    is_prose = isinstance(value, str) and (value.count(" ") > 7 or "\n" in value)
    return is_prose or isinstance(value, dict | list | tuple | set)


def _scalar(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _describes(name: str, value: str) -> Keys:
    """What a field tells about the others of its record: an identity or a date, but no measure."""
    if _PLAIN_NUMBER.fullmatch(value) and not _IDENTIFYING.search(spaced(name).lower()) and len(value) != 4:
        return frozenset()
    if value in ("true", "false", "none"):
        return frozenset()
    return _subject_keys(value) | (keys_of(name) if _IDENTIFYING.search(spaced(name).lower()) else frozenset())


def _from_record(
    fields: Sequence[Field], context: Keys, topic: Keys, *, subject: str = "", siblings: bool = True
) -> Iterator[Passage]:
    unit = next((value for name, value in fields if name.lower() in ("unit", "units", "currency", "uom")), "")
    # Lines of a form describe one thing. Lines such as "Alice: approved" do not, so only the first is passed on.
    describing = fields[:50] if siblings else fields[:1]
    context = context.union(*(_describes(name, value) for name, value in describing))
    names = frozenset().union(*(keys_of(name) for name, _ in fields[:50]))
    for name, value in fields:
        prose = f"{spaced(subject[:_LONGEST_NAME])}: {_field_text(name, value, unit)}".removeprefix(": ")
        for statement in read_statements(prose):
            yield Passage(statement, context, names, topic, is_field=True)


def _field_text(name: str, value: str, unit: str = "") -> str:
    """Write a field as prose, moving a unit from its name to its value: "weight_kg", 5 gives "weight: 5 kg"."""
    name, value = spaced(name).strip(), value.strip("\"'")
    if value.lower() in ("false", "no", "none", "null"):
        return f"no {name}"
    if _PLAIN_NUMBER.fullmatch(value):
        if name.lower().endswith((" id", " number", " no")) or name.lower() == "id":
            return f"{name} #{value}"
        if match := _UNIT_IN_NAME.search(name):
            written = match[1] or match[2] or match[3]
            if len(written) > 1 and written[0] in "$€£":
                return f"{name[: match.start()]}: {written[0]}{value}{written[1:]}"
            if written in ("c", "f", "C", "F") or re.split("/| per ", written.lower())[0] in UNITS:
                name, unit = name[: match.start()], written.upper() if written in ("c", "f") else written
        unit = unit or next(
            (word for word in name.lower().split() if len(word) > 3 and word[-1] == "s" and word in UNITS), ""
        )
        value = f"{value} {unit}".strip()
    return f"{name}: {value.replace('_', ' ')}".removeprefix(": ")
