"""Turns whatever a tool returns into the text that is recorded, and that text into what may count as evidence."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from evidentiality.notation.document import MAX_LENGTH
from evidentiality.notation.parser import parse
from evidentiality.text.markup import html_text

LEFT_OUT = "[a guess, left out]"

_BLOCK_KEYS = {"type", "text", "annotations", "meta", "_meta", "citations", "cache_control", "id", "index", "extras"}
_MEDIA = {"image", "image_url", "input_image", "audio"}
_ENVELOPE_KEYS = {"isError", "is_error", "structuredContent", "structured_content"}
_TAG = (
    r"<(?:!doctype html|!--|(?:html|head|body|main|article|section|div|p|span|script|style|table|tr|td|h\d|ul|li)[ >])"
)
_HTML = re.compile(rf"(?:\A\s*+|\n){_TAG}|<script\b|<\w+ [^<>]{{0,200}}(?:hidden|display: ?none)", re.IGNORECASE)
_ANY_HTML = re.compile(_TAG, re.IGNORECASE)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_GUESS_TAG = re.compile(r"[(（] ?(?:/ ?[gGuU]\b|[gG] ?[)）])")


def as_text(content: object) -> str:
    """Text as it is, bytes as UTF-8, and anything else as JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, bytes | bytearray):
        return content.decode("utf-8-sig", "replace")
    try:
        return json.dumps(content, default=_as_data, ensure_ascii=False)
    except TypeError:  # JSON has no spelling for a key such as a date.
        return str(content)
    except (ValueError, RecursionError):
        return "[data that contains itself, or is nested too deeply to record]"


def read_result(result: object) -> tuple[str, bool]:
    """Return a result's text, and whether its envelope marks it as an error. Content blocks are unwrapped."""
    data = _as_data(result) if hasattr(result, "model_dump") else result
    if isinstance(data, Mapping):
        kind, content = data.get("type"), data.get("content")
        if kind in ("text", "input_text", "output_text") and isinstance(data.get("text"), str):
            return (data["text"] if data.keys() <= _BLOCK_KEYS else as_text(data)), False
        if isinstance(kind, str) and kind in _MEDIA and data.keys() & {"data", "source", "image_url", "base64"}:
            return f"[{kind}]", False
        if kind == "tool_result" or data.keys() & _ENVELOPE_KEYS or (len(data) == 1 and _are_blocks(content)):
            # An error's other fields say what went wrong, so they are kept when there is no content.
            text = as_text(data) if content is None else read_result(content or "")[0]
            structured = data.get("structuredContent") or data.get("structured_content")
            if content is not None and structured and as_data(text) != structured:
                text = f"{text}\n{as_text(structured)}".strip()
            return text, bool(data.get("isError") or data.get("is_error"))
    elif isinstance(data, list | tuple) and _are_blocks(data):
        texts, errors = zip(*map(read_result, data), strict=True)
        return "\n".join(texts), any(errors)
    return ("" if result is None else as_text(result)), False


def as_data(text: str) -> Any:
    """The data that `text` spells if it is a JSON object or list, and otherwise the text."""
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def leaves(data: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value in nested data, in order, with the key above it."""
    waiting = [("", data)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += reversed(value.items())
        elif isinstance(value, list):
            waiting += ((key, item) for item in reversed(value))
        else:
            yield key, value


def as_evidence(text: str) -> str:
    """The text without what proves nothing: guesses, unconfirmed claims, and the parts of a page that nobody sees."""
    if not (_GUESS_TAG.search(text) or ("<" in text and _ANY_HTML.search(text))):
        return text
    if as_data(text) is text:
        return _without_guesses(html_text(text) if _HTML.search(text) else text)
    return _JSON_STRING.sub(_string_as_evidence, text)


def _string_as_evidence(spelled: re.Match[str]) -> str:
    if not any(mark in spelled[0] for mark in "<(（"):
        return spelled[0]
    value = json.loads(spelled[0])
    is_page = "\n" not in value and _ANY_HTML.search(value)
    return json.dumps(as_evidence(html_text(value) if is_page else value), ensure_ascii=False)


def _without_guesses(text: str) -> str:
    pieces = []
    for offset in range(0, len(text), MAX_LENGTH):
        part, position = text[offset : offset + MAX_LENGTH], 0
        for span in parse(part).spans if _GUESS_TAG.search(part) else ():
            if (span.label == "g" or span.unconfirmed) and span.start >= position:
                pieces += [part[position : span.start], LEFT_OUT]
                position = span.end
        pieces.append(part[position:])
    return "".join(pieces)


def _are_blocks(content: object) -> bool:
    if not isinstance(content, list | tuple) or not content:
        return False
    first = _as_data(content[0]) if hasattr(content[0], "model_dump") else content[0]
    return isinstance(first, Mapping) and first.get("type") in ("text", "input_text", "output_text", *_MEDIA)


def _as_data(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True, exclude_unset=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return as_text(value) if isinstance(value, bytes | bytearray) else str(value)
