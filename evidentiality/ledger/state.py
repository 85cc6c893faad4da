"""The ledger's saved form: its entries, in order. Everything else is worked out again when it is needed."""

import json
from itertools import groupby
from typing import Any

from evidentiality.ledger.record import Entry
from evidentiality.notation.write import escape, label

FORMAT = 2

_MESSAGE: dict[str, type] = {"sender": str, "text": str}
_FIELDS: dict[str, dict[str, type]] = {
    "source": {"name": str, "content": str, "about": str},
    "call": {"tool": str, "arguments": object, "result": str, "failed": bool, "agent": str},
    "message": _MESSAGE,
    "draft": _MESSAGE,
}
_CLAIM_OF_FORMAT_1 = {"message": int, "sender": str, "label": str, "text": str, "setting": str, "credit": str}


def dump(entries: list[Entry]) -> str:
    return json.dumps({"format": FORMAT, "records": entries})


def load(text: str | bytes) -> list[Entry]:
    try:
        data = json.loads(text.lstrip("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"This is not a saved ledger, because it is not JSON: {error}.") from None
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError('This is not a saved ledger: it has no "format" number. Pass what Ledger.to_json() returned.')
    if version > FORMAT:
        raise ValueError(f"This ledger has format {version}, and this version reads {FORMAT}. Upgrade evidentiality.")
    return _from_format_1(data) if version == 1 else _list(data, "records")


def require_entry(entry: Any, place: str) -> Entry:
    kind = entry.get("kind") if isinstance(entry, dict) else None
    if not isinstance(kind, str) or kind not in _FIELDS:
        raise ValueError(f'The saved ledger is damaged: {place} needs "kind", one of {", ".join(_FIELDS)}.')
    return _require(entry, {"id": str, "kind": str, **_FIELDS[kind]}, place)


def _from_format_1(data: dict[str, Any]) -> list[Entry]:
    """Format 1 kept sentences and not messages, so each message is written again from its sentences."""
    senders = _list(data, "senders")
    if not all(isinstance(sender, str) for sender in senders):
        raise ValueError('The saved ledger is damaged: "senders" must hold only text.')
    sources = [_require(each, _FIELDS["source"], f"sources[{n}]") for n, each in enumerate(_list(data, "sources"))]
    claims = [_require(each, _CLAIM_OF_FORMAT_1, f"claims[{n}]") for n, each in enumerate(_list(data, "claims"))]
    entries = [{"kind": "source", **source} for source in sources]
    for (_, sender), told in groupby(claims, key=lambda claim: (claim["message"], claim["sender"])):
        entries.append({"kind": "message", "sender": sender, "text": "\n\n".join(map(_written, told))})
    silent = dict.fromkeys(senders).keys() - {claim["sender"] for claim in claims}
    entries += [{"kind": "draft", "sender": sender, "text": ""} for sender in senders if sender in silent]
    return [{"id": f"format-1-{number}", **entry} for number, entry in enumerate(entries, 1)]


def _written(claim: dict[str, Any]) -> str:
    setting = escape(claim["setting"]) + " " if claim["setting"] else ""
    try:
        return setting + label(claim["label"], claim["text"], source=claim["credit"])
    except ValueError:  # It had no label.
        return setting + escape(claim["text"])


def _list(data: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(found := data.get(name), list):
        raise ValueError(f'The saved ledger is damaged: "{name}" must be a list.')
    return found


def _require(record: Any, fields: dict[str, type], place: str) -> Entry:
    for field, kind in fields.items():
        if not isinstance(record, dict) or field not in record or not isinstance(record[field], kind):
            raise ValueError(f'The saved ledger is damaged: {place} needs "{field}", a {kind.__name__}.')
    return {field: record[field] for field in fields}
