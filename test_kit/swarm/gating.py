"""The `gated` arm: the library's Ledger checks every hand-off against the facts, documents and tool calls so far."""

from collections.abc import Iterable

from evidentiality import Ledger, LedgerVerdict
from test_kit.records.transcript import Message
from test_kit.swarm.scenario import Scenario


class Gate:
    """Judges each message against the steps before it, so that the order of replies in a step changes nothing."""

    def __init__(self, scenario: Scenario) -> None:
        self._ledger = Ledger()
        for agent in scenario.agents:
            for fact in agent.facts:
                self._ledger.add_source(fact.source, fact.text)

    def hold(self, message: Message) -> Message:
        """A first attempt: the message itself, or if it is refused, a draft that says why."""
        if (verdict := self._refusal(message)) is None:
            return message
        return message.model_copy(
            update={"id": draft_id(message.id), "kind": "draft", "refusals": tuple(verdict.reasons)}
        )

    def repair(self, message: Message) -> Message:
        """A last attempt: it passes on, with its unearned labels turned down."""
        if (verdict := self._refusal(message)) is None:
            return message
        return message.model_copy(update={"text": verdict.repaired, "refusals": tuple(verdict.reasons)})

    def remember(self, delivered: Iterable[Message]) -> None:
        for message in delivered:
            if message.source and message.arguments is None:
                self._ledger.add_source(message.source, message.text)
            elif message.source:
                self._ledger.add_call(message.source, message.arguments, message.text, message.failed, message.to)
            elif message.is_answered:
                self._ledger.add_message(message.text, message.sender, id=message.id)

    def _refusal(self, message: Message) -> LedgerVerdict | None:
        """A model's refusal to answer is never handed on, so there is nothing in it to check."""
        if not message.is_answered:
            return None
        verdict = self._ledger.check(message.text, sender=message.sender, remember=False)
        return None if verdict.allowed else verdict


def draft_id(message_id: str) -> str:
    return f"{message_id}-draft"
