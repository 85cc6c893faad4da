"""The ledger's answer on one message."""

from dataclasses import dataclass

from evidentiality.notation.document import Verdict


@dataclass(frozen=True)
class LedgerVerdict(Verdict):
    """Whether a hand-off may pass, with the two things a caller can do if not: ask again, or send `repaired`."""

    repaired: str = ""
    """The text with each unearned label turned down to what it has earned. An allowed text is unchanged."""

    @property
    def feedback(self) -> str:
        """The reasons as a message that asks the writer to try again, or "" if the text is allowed."""
        if self.allowed:
            return ""
        reasons = "".join(f"- {reason}\n" for reason in self.reasons)
        return f"Your message was not passed on:\n{reasons}Fix these and send the whole message again."
