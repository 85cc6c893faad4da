"""What a call takes from this process: its time limit, its share of open files, and the keys that it must not show."""

import contextlib
import math
import os
import re
import sys
from collections.abc import Iterable

from test_kit.errors import InputError

TIME_LIMIT_VARIABLE = "EVIDENTIALITY_TIMEOUT"
_FILES_WANTED = 8192
_FILES_KEPT = 32  # for transcripts, imports and the event loop
_MODELS_IN_A_STUDY = 3  # rim, hub and monitor
_SECRET_VARIABLE = re.compile(r"(?i)key|token|secret|password")
_LOOKS_SECRET = re.compile(r"\bsk-[\w*.-]{4,}|(?:(?<=Bearer )|(?<=Basic ))\S{12,}|(?<=://)[^/\s@]+(?=@)")
_SHORTEST_SECRET = 6  # hiding a dummy key such as "x" would only garble the message
_LONGEST_QUOTE = 400


def positive_number(variable: str, default: float, unit: str) -> float:
    text = os.environ.get(variable, "").strip()
    with contextlib.suppress(ValueError):
        if 0 < (number := float(text or default)) < math.inf:
            return number
    raise InputError(f"{variable} is {text!r}. Set it to a number of {unit}, such as {default:g}, or unset it.")


def time_limit() -> float:
    return positive_number(TIME_LIMIT_VARIABLE, 600, "seconds")


def calls_that_fit(files_each: int) -> int:
    """The calls that one model may have open, so that the rest wait rather than fail with "too many open files"."""
    return max(1, (_raise_file_limit() - _FILES_KEPT) // (files_each * _MODELS_IN_A_STUDY))


def _raise_file_limit() -> int:
    if sys.platform == "win32":
        return _FILES_WANTED
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _FILES_WANTED if hard == resource.RLIM_INFINITY else min(hard, _FILES_WANTED)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    except (OSError, ValueError):
        return soft
    return wanted


def quotable(text: str, secrets: Iterable[str] = ()) -> str:
    """One short line without `secrets`, any key of the environment, or anything that looks like a key."""
    known = {*secrets, *(value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))}
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    line = " ".join(_LOOKS_SECRET.sub("[hidden]", text).split())
    half = _LONGEST_QUOTE // 2
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:half]} ... {line[-half:]}"
