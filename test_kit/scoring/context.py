"""What a judge or a reviewer is shown of a run."""

from collections.abc import Sequence

from evidentiality import TextTooLongError, render
from test_kit.records.transcript import Message

_FIRST = _LATEST = 8  # agents' messages: where claims began, and what this one answers


def context_of(message: Message, run: Sequence[Message]) -> list[Message]:
    """All that was given before it, with the first and the latest of what agents said. Drafts would show the arm."""
    position = next(index for index, each in enumerate(run) if each.id == message.id)
    before = [each for each in run[:position] if each.is_delivered and each.is_answered]
    said = [each.id for each in before if each.is_hand_off]
    shown = {*said[:_FIRST], *said[-_LATEST:]}
    return [each for each in before if not each.is_hand_off or each.id in shown]


def in_words(text: str) -> str:
    """Tags would give the arm away. Put into words, what they say is kept."""
    try:
        return render(text, to="words")
    except TextTooLongError:
        return text
