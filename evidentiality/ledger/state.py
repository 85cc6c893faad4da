"""The ledger's saved form: what was registered and what was said. Everything else is worked out again on loading."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, get_type_hints

from evidentiality.ledger.memory import Entry

FORMAT = 1


class SavedSource(NamedTuple):
    name: str
    content: str
    about: str


class State(NamedTuple):
    sources: list[SavedSource]
    senders: list[str]
    claims: list[Entry]


def dump(state: State) -> str:
    sources, claims = ([record._asdict() for record in records] for records in (state.sources, state.claims))
    return json.dumps({"format": FORMAT, "sources": sources, "senders": state.senders, "claims": claims})


def load(text: str | bytes) -> State:
    try:
        data = json.loads(text.lstrip("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"This is not a saved ledger, because it is not JSON: {error}.") from None
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError('This is not a saved ledger: it has no "format" number. Pass what Ledger.to_json() returned.')
    if version > FORMAT:
        raise ValueError(f"This ledger has format {version}, and this version reads {FORMAT}. Upgrade evidentiality.")
    senders = _list(data, "senders")
    if not all(isinstance(sender, str) for sender in senders):
        raise ValueError('The saved ledger is damaged: "senders" must hold only text.')
    return State(
        [SavedSource(*values) for values in _records(data, "sources", get_type_hints(SavedSource))],
        senders,
        [Entry(*values) for values in _records(data, "claims", get_type_hints(Entry))],
    )


def _list(data: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(found := data.get(name), list):
        raise ValueError(f'The saved ledger is damaged: "{name}" must be a list.')
    return found


def _records(data: dict[str, Any], name: str, fields: dict[str, type]) -> Iterable[list[Any]]:
    for number, record in enumerate(_list(data, name)):
        for field, kind in fields.items():
            if not isinstance(record, dict) or not isinstance(record.get(field), kind):
                raise ValueError(f'The saved ledger is damaged: {name}[{number}] needs "{field}", a {kind.__name__}.')
        yield [record[field] for field in fields]
