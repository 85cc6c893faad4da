"""How long a call may take, and how many this process can hold open."""

import contextlib
import math
import os
import sys

from test_kit.errors import InputError

TIME_LIMIT_VARIABLE = "EVIDENTIALITY_TIMEOUT"
_DEFAULT_SECONDS = 600.0
_FILES_WANTED = 8192
_FILES_KEPT = 32  # for transcripts, imports and the event loop
_MODELS_IN_A_STUDY = 3  # rim, hub and monitor


def time_limit() -> float:
    text = os.environ.get(TIME_LIMIT_VARIABLE, "").strip()
    with contextlib.suppress(ValueError):
        if 0 < (seconds := float(text or _DEFAULT_SECONDS)) < math.inf:
            return seconds
    raise InputError(f"{TIME_LIMIT_VARIABLE} is {text!r}. Set it to a number of seconds, such as 1200.")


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
