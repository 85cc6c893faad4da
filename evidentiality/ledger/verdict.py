"""The ledger's answer on one message, as plain data."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from evidentiality.notation.document import Verdict

Status = Literal["supported", "given", "guess", "no_claim", "unchecked", "unsupported", "contradicted"]
Basis = Literal["read", "quoted", "stated", "support", ""]
ReaderUse = Literal["none", "not_needed", "read", "failed"]
Code = Literal[
    "bad_label", "unknown_source", "quote_not_found", "needs_quote", "call_failed", "not_done", "stale", "own_words",
    "figure_missing", "overreach", "contradicted", "unsupported", "guess_as_fact", "misattributed", "altered", "echo",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Evidence:
    """Words in the record that bear on a claim."""

    source: str
    """The name of the tool, document or sender."""
    record: str
    """The id of the call, document or message."""
    quote: str
    start: int
    end: int
    """The quote's place in the recorded text. Both are 0 if it is in a call's arguments, or broken up by markup."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """One labelled span, or one sentence without a label. `text` is `message[start:end]`."""

    text: str
    start: int
    end: int
    label: str
    """"u", "m", "g" or "d", or "" for none."""
    status: Status
    basis: Basis
    """Why it passed: the reader read it, its quote was found, its source states it, or `support` said so."""
    evidence: tuple[Evidence, ...]
    origin: str
    """The sender who first said it."""
    first: str
    """The id of the earlier message that first said it, or ""."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One reason to refuse a message. `message[start:end]` is the claim or tag at fault."""

    code: Code
    start: int
    end: int
    message: str
    """For the writer: the claim, what is wrong with it, and what would pass."""
    why: str
    """What is wrong, alone."""
    sure: bool
    """False when the claim could only not be confirmed, and may well be true."""


@dataclass(frozen=True)
class LedgerVerdict(Verdict):
    """Whether a hand-off may pass, with the two things a caller can do if not: ask again, or send `repaired`."""

    repaired: str = ""
    """The text with each unearned label turned down to what it has earned. An allowed text is unchanged."""
    claims: tuple[Claim, ...] = ()
    findings: tuple[Finding, ...] = ()
    reader: ReaderUse = "none"
    reader_error: str = ""
    """Why some or all of the claims were judged without the reader."""

    @property
    def feedback(self) -> str:
        """The reasons as a message that asks the writer to try again, or "" if the text is allowed."""
        if self.allowed:
            return ""
        reasons = "".join(f"- {reason}\n" for reason in self.reasons)
        return f"Your message was not passed on:\n{reasons}Fix these and send the whole message again."

    def to_json(self) -> str:
        return json.dumps({"format": 1, **asdict(self)})
