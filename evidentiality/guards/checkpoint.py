"""What the guards have in common: tool results go into the ledger, and replies are checked against it."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from evidentiality.ledger import Ledger, LedgerVerdict
from evidentiality.ledger.results import as_text


class RefusedError(Exception):
    """An agent's message was still refused after its last retry. `verdict.repaired` is a version to pass on."""

    def __init__(self, sender: str, verdict: LedgerVerdict) -> None:
        super().__init__(sender, verdict)
        self.sender = sender
        self.verdict = verdict

    def __str__(self) -> str:
        return f"The ledger refused a message from {self.sender}: {' '.join(self.verdict.reasons)}"


class Checkpoint:
    def __init__(self, ledger: Ledger, not_sources: Collection[str], retries: int = 0) -> None:
        if not isinstance(ledger, Ledger):
            raise TypeError(f"Expected a Ledger, not {type(ledger).__name__}. Make one with evidentiality.Ledger().")
        if retries < 0:
            raise ValueError(f"retries must be 0 or more, not {retries}.")
        self._ledger = ledger
        self._not_sources = {not_sources} if isinstance(not_sources, str) else set(not_sources)
        self._retries = retries

    def register(self, tool: str | None, result: object, arguments: object = None) -> None:
        """Make a tool's result a source. Its short arguments say what the result is about."""
        if tool and tool not in self._not_sources:
            self._ledger.add_call(tool, arguments, result)

    def check(self, output: object, sender: str) -> LedgerVerdict:
        return self._ledger.check(text_of(output), sender=sender)

    def feedback(self, output: object, sender: str, refusals: int) -> str:
        """What to send back to a writer already refused `refusals` times, or "" if its output may pass."""
        verdict = self.check(output, sender)
        if not verdict.allowed and refusals >= self._retries:
            raise RefusedError(sender, verdict)
        return verdict.feedback


def text_of(output: object) -> str:
    """Text as it is, and of a structured output every string, each as a paragraph."""
    if isinstance(output, str):
        return output
    return "\n\n".join(leaf for leaf in _leaves(output) if isinstance(leaf, str))


def from_json(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def _leaves(data: object) -> Iterator[object]:
    waiting = [from_json(as_text(data))]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        else:
            yield value


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This guard needs {error.name}. Install the extra: pip install 'evidentiality[{extra}]'", name=error.name
        ) from error
