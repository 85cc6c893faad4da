"""Recognise the formats in which tools answer."""

import ast
import csv
import html
import json
import re

from evidentiality.notation.parser import parse
from evidentiality.notation.render import strip

_HTML = re.compile(r"</(?:p|div|td|li|h\d|body|span)>", re.IGNORECASE)
_HTML_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z\d]*)[^<>]*>")
_OPENING_FENCE = re.compile(r"```\w*\r?\n")
# "Rice 1,200 kg" and "Rice 5 kg, salt 2 kg" have commas but no columns.
_PROSE_WITH_COMMAS = re.compile(r" \d{1,3},\d{3}\b| \d.*, |, .* \d|[.:]\s*\Z")
_LONGEST_PREAMBLE = 6


def unwrapped(content: str) -> str:
    """The content without a byte order mark, or a code fence round the whole of it."""
    content = content.lstrip("\ufeff").strip()
    if (fence := _OPENING_FENCE.match(content)) and content.endswith("```") and content.count("```") == 2:
        return content[fence.end() : -3].strip()
    return content


def as_data(content: str) -> object:
    """The value of JSON, JSON Lines or a Python literal, or None."""
    if not content.startswith(("{", "[")):
        return None
    try:
        return json.loads(content, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        pass
    try:
        return [json.loads(line, parse_float=str, parse_int=str) for line in content.splitlines() if line.strip()]
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(content) if len(content) < 100_000 else None  # Frameworks often pass str(result).
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def as_table(content: str) -> tuple[str, list[list[str]]]:
    """The lines above a CSV or TSV table and its rows, header first. There are no rows if this is no such table."""
    lines = [line for line in content.splitlines() if line.strip() and not line.startswith("sep=")]
    for delimiter in "\t;,":
        top = next((index for index, line in enumerate(lines[:_LONGEST_PREAMBLE]) if _is_header(line, delimiter)), None)
        if top is None:
            continue
        try:
            rows = [[cell.strip() for cell in row] for row in csv.reader(lines[top:], delimiter=delimiter)]
        except csv.Error:
            continue
        if len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows):
            return "\n".join(line.strip(delimiter) for line in lines[:top]), rows
    return "", []


def _is_header(line: str, delimiter: str) -> bool:
    names = [name for name in line[:500].split(delimiter) if name.strip()]
    if len(names) < 2 or (delimiter == "," and _PROSE_WITH_COMMAS.search(line[:500])):
        return False
    return len(names[0].split()) <= 4 and ":" not in names[0] and not names[0][0].isdigit()


def without_markup(content: str) -> str:
    """The prose of HTML or of labelled text."""
    if _HTML.search(content):
        content = html.unescape(_HTML_TAG.sub(_in_place_of_tag, " ".join(content.split())))
    if "/" not in content:
        return content
    # A tool may be another agent. What it marks as a guess or as unconfirmed cannot earn anyone an (m).
    document = parse(content)
    kept, position = [], 0
    for span in document.spans:
        if (span.label == "g" or span.unconfirmed) and span.closed and span.start >= position:
            kept.append(content[position : span.start])
            position = span.end
    return strip("\n".join([*kept, content[position:]])) if document.spans else content


def _in_place_of_tag(tag: re.Match[str]) -> str:
    closes, name = tag[1], tag[2].lower()
    if name in ("td", "th"):
        return " |" if closes else ""
    if name == "tr":
        return "" if closes else "\n|"
    if name in ("h1", "h2", "h3", "h4", "title"):
        return "\n" if closes else "\n# "
    return "\n\n" if name in ("p", "div", "li", "br", "table") else ""
