"""Quoting a server's or a program's complaint, which may repeat the key that it was given."""

import os
import re
from collections.abc import Iterable

_SECRET_VARIABLE = re.compile(r"(?i)key|token|secret|password")
_LOOKS_SECRET = re.compile(r"\bsk-[\w*.-]{4,}|(?:(?<=Bearer )|(?<=Basic ))\S{12,}|(?<=://)[^/\s@]+(?=@)")
_SHORTEST_SECRET = 6  # hiding a dummy key such as "x" would only garble the message
_LONGEST_QUOTE = 400


def quotable(text: str, secrets: Iterable[str] = ()) -> str:
    """One short line without `secrets`, any key of the environment, or anything that looks like a key."""
    known = {*secrets, *(value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))}
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    line = " ".join(_LOOKS_SECRET.sub("[hidden]", text).split())
    half = _LONGEST_QUOTE // 2
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:half]} ... {line[-half:]}"
