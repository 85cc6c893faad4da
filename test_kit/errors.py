"""Errors that print themselves and own their exit status."""

import contextlib
import os
from collections.abc import Iterator

import click

from test_kit.terminal import printable


class KitError(click.ClickException):
    """Something the user can put right. The message names the cause, the place and the fix."""

    def format_message(self) -> str:
        return printable(self.message)


class Refused(KitError):
    """A check said no, and the work cannot go on."""

    exit_code = 1


class InputError(KitError):
    """Bad usage or input."""

    exit_code = 2


class Stopped(KitError):
    """Work stopped early (a bad key, a spent quota or budget, a full disk), and the same command resumes it."""

    exit_code = 3


class CallFailed(KitError):
    """One model call failed for good. Other calls may still succeed."""

    exit_code = 3


@contextlib.contextmanager
def bad_paths_as_input() -> Iterator[None]:
    """Even asking whether a path exists can fail: its name may be too long, or its folder closed to the user."""
    try:
        yield
    except OSError as error:
        if not isinstance(error.filename, str | os.PathLike):
            raise
        raise InputError(f"{error.filename}: cannot be used ({error.strerror}). Check the path.") from None
