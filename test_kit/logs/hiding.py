"""Hiding what looks like a key, before a log reaches a page, a bundle or a judge."""

import re
from collections import Counter
from typing import Any

from test_kit.records.transcript import Message

HIDDEN = "[hidden]"
_NAME = r"(?:api[_-]?key|(?:access|secret|private|account)[_-]?key|secret|token|password|passwd)"
_VALUE = r"""[^\s"'\\,;&(]"""
# Each pattern is tried only on a text that holds one of its cues, which keeps a large log quick.
_LONG_KEYS = ("sk_", "rk_", "hf_", "npm_", "xai-", "tvly-", "pypi-", "lsv2_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_")
_KEYS = {
    ("sk-",): r"\bsk-(?=[\w-]*\d|(?:ant|proj|or)-)[\w-]{20,}",
    _LONG_KEYS: rf"\b(?:gsk_|{'|'.join(_LONG_KEYS)})(?:[a-z]{{2,4}}[_-])?[A-Za-z0-9]{{20,}}[\w-]*",
    ("github_pat_", "glpat-", "xox"): r"\b(?:github_pat_|glpat-|xox[a-z]-)[\w-]{16,}",
    ("akia", "asia", "aiza"): r"\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})",
    ("eyj",): r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    ("private key",): r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?-----END [A-Z ]*PRIVATE KEY-----|[\w\s+/=\\]*)",
    ("bearer ", "basic "): r"(?P<kept>\b(?:Bearer|Basic) )(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{16,}",
    ("://",): r"(?P<kept>://[^/\s:@]*:)[^/\s@\"]+(?=@)",
    # A value with a digit in it, but not a number or a call.
    ("key", "secret", "token", "passw"): (
        rf"""(?i)(?P<kept>{_NAME}\\?["']? ?[:=] ?\\?["']?)"""
        rf"(?={_VALUE}{{0,99}}\d)(?![\d.]++(?!\w)){_VALUE}{{8,}}+(?!\()"
    ),
}
_PATTERNS = [(cues, re.compile(pattern)) for cues, pattern in _KEYS.items()]
_SECRET_FIELD = re.compile(rf"(?i){_NAME}$")


def without_keys(message: Message, skipped: Counter[str]) -> Message:
    def hide(value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {name: hide(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [hide(inner, field) for inner in value]
        if not isinstance(value, str):
            return value
        if value and _SECRET_FIELD.search(field):
            skipped["key, now hidden"] += 1
            return HIDDEN
        lower = value.lower()
        for cues, pattern in _PATTERNS:
            if any(cue in lower for cue in cues):
                value, count = pattern.subn(lambda key: key.groupdict().get("kept", "") + HIDDEN, value)
                skipped["key, now hidden"] += count
        return value

    return message.model_copy(update={name: hide(getattr(message, name)) for name in ("text", "arguments", "data")})
