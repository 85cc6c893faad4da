"""What a guard decided about one message or action, and how that is delivered and reported."""

import copy
import dataclasses
import json
import logging
import sys
from collections.abc import Callable
from enum import Enum
from typing import Any, Literal, TypeVar

from evidentiality.ledger import LedgerVerdict
from evidentiality.ledger.results import as_data

Outcome = Literal["passed", "sent_back", "refused", "repaired", "observed", "blocked", "unchecked"]
Output = TypeVar("Output")

NOT_RUN = "This call was not made."
log = logging.getLogger("evidentiality.guards")


class RefusedError(Exception):
    """An agent's message was still refused after its last retry. `verdict.repaired` is a version to pass on."""

    def __init__(self, sender: str, verdict: LedgerVerdict) -> None:
        super().__init__(sender, verdict)
        self.sender = sender
        self.verdict = verdict

    def __str__(self) -> str:
        return f"The ledger refused a message from {self.sender}: {' '.join(self.verdict.reasons)}"


@dataclasses.dataclass(frozen=True)
class GuardDecision:
    """The ledger's verdict on a message, or on the arguments of a call to `tool`, and what the guard did about it."""

    outcome: Outcome
    verdict: LedgerVerdict
    sender: str
    text: str
    tool: str = ""
    conversation: str = ""

    @property
    def allowed(self) -> bool:
        return self.verdict.allowed

    @property
    def feedback(self) -> str:
        """What to tell the writer in place of passing this on, or "" if there is nothing to tell."""
        if self.outcome == "blocked":
            return "\n- ".join([f"{NOT_RUN} The evidence does not bear out its arguments:", *self.verdict.reasons])
        return self.verdict.feedback if self.outcome == "sent_back" else ""

    @property
    def delivered(self) -> str:
        """The text that goes on: "" for an action, and for a message that is held back."""
        if self.tool or self.outcome in ("sent_back", "refused"):
            return ""
        return self.verdict.repaired if self.outcome == "repaired" else self.text

    def deliver(self, output: Output) -> Output:
        """What was checked, or any part of it, with each string as it is to be delivered."""
        if self.outcome != "repaired":
            return output
        gap = _gap(self.text)
        repairs = dict(zip(self.text.split(gap), self.verdict.repaired.split(gap), strict=False))
        repaired: Output = _rewrite(output, lambda text: repairs.get(text, text))
        return repaired

    def report(self, *, with_text: bool) -> None:
        """Tell `logging` and OpenTelemetry. The reasons quote the message, so they count as its text."""
        codes = sorted({finding.code for finding in self.verdict.findings})
        facts: dict[str, Any] = {
            "gen_ai.evaluation.name": "evidentiality",
            "gen_ai.agent.name": self.sender,
            "gen_ai.tool.name": self.tool,
            "gen_ai.conversation.id": self.conversation,
            "evidentiality.outcome": self.outcome,
            "evidentiality.codes": codes,
            "evidentiality.reader": self.verdict.reader,
        }
        if self.outcome != "unchecked":
            facts["gen_ai.evaluation.score.label"] = "pass" if self.allowed else "fail"
            facts["gen_ai.evaluation.score.value"] = float(self.allowed)
        if with_text:
            facts |= {"gen_ai.evaluation.explanation": " ".join(self.verdict.reasons), "evidentiality.text": self.text}
        facts = {name: value for name, value in facts.items() if value not in ("", [])}

        level = logging.INFO if self.outcome == "passed" and self.verdict.reader != "failed" else logging.WARNING
        what = f"call to {self.tool!r}" if self.tool else "message"
        details = [*codes, *["the reader failed"] * (self.verdict.reader == "failed"), *[repr(self.text)] * with_text]
        log.log(level, "%s from %r: %s", what, self.sender, ", ".join([self.outcome, *details]), extra=facts)
        # Nobody can be listening unless the module is loaded. It lost its underscore in version 1.46.
        if logs := sys.modules.get("opentelemetry.logs") or sys.modules.get("opentelemetry._logs"):
            logs.get_logger("evidentiality").emit(event_name="gen_ai.evaluation.result", attributes=facts)


def text_of(output: object) -> str:
    """Text as it is, and of a structured output or JSON every string, each as a paragraph."""
    strings: dict[str, str] = {}
    _rewrite(output, lambda text: strings.setdefault(text, text))
    parts = [text for text in strings if text.strip()]
    # A blank line with more form feeds than any part has, so that the repaired whole can be split again.
    feeds = "\f" * (1 + max((text.count("\f") for text in parts), default=0))
    return f"\n\n{feeds}\n\n".join(map(str, parts))


def _gap(text: str) -> str:
    feeds = "\f"
    while feeds + "\f" in text:
        feeds += "\f"
    return f"\n\n{feeds}\n\n"


def _rewrite(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str) and not isinstance(value, Enum):
        if (data := as_data(value)) is value:
            return change(value)
        changed = _rewrite(data, change)
        return value if changed == data else json.dumps(changed, ensure_ascii=False)
    if isinstance(value, dict):
        return {key: _rewrite(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return getattr(value, "_make", type(value))(_rewrite(each, change) for each in value)
    if hasattr(type(value), "model_copy"):
        return value.model_copy(update={name: _rewrite(each, change) for name, each in value})
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = copy.copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(value, field.name, _rewrite(getattr(value, field.name), change))
    return value
