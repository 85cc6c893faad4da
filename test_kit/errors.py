"""Errors that print themselves and own their exit status."""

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
