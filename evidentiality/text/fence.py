"""Keeps untrusted text as text inside a prompt."""

import hashlib


def fence(*texts: str) -> str:
    """Return a marker for the lines that set `texts` apart in a prompt.

    It is a hash of the texts, so none of them can hold it, and the same prompt is written every time.
    """
    return hashlib.sha256("\0".join(texts).encode("utf-8", "replace")).hexdigest()[:10]
