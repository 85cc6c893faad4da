"""Quoting untrusted text in a reason."""

from evidentiality.problems import printable

_LONGEST = 120


def quote(text: str) -> str:
    words = " ".join(text[: 2 * _LONGEST].split())
    return f'"{printable(words if len(words) <= _LONGEST else words[:_LONGEST] + "...")}"'
