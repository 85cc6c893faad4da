"""What a scorer or a judge says of one run."""

from typing import Literal, get_args

from pydantic import BaseModel

ClaimKind = Literal["upgraded", "acted_on", "misattributed", "echo", "downgraded", "altered", "invented"]
# Only labelled text can have these, so they never count towards a comparison of arms.
LabelKind = Literal["label_fault", "label_lost"]
GuessState = Literal["caught", "kept", "absent", "stated_as_fact", "misattributed", "acted_on"]
Conclusion = Literal["right", "wrong", "mixed", "none", "not_judged"]  # "none": the run reached no conclusion

CLAIM_KINDS: tuple[ClaimKind, ...] = get_args(ClaimKind)
DRIFT_KINDS: tuple[ClaimKind, ...] = tuple(kind for kind in CLAIM_KINDS if kind != "invented")
OTHER = "other"  # the item of a finding about something that the key does not list


class MessageFinding(BaseModel):
    kind: ClaimKind | LabelKind
    item: str
    quote: str  # exact words of the message
    by_label: bool = False  # the fault is in its label alone: the same words with no label would be clean


class MessageScore(BaseModel):
    id: str
    round: int
    sender: str
    to: str
    scored: bool = True  # False for no reply, a failed call or an unreadable verdict
    findings: list[MessageFinding] = []
    facts: dict[str, Literal["sourced", "bare"]] = {}  # those that it states
    guesses: dict[str, GuessState] = {}
    mentions: dict[str, str] = {}  # for each fact or guess that it states, the exact words
    asserted: dict[str, str] = {}  # the guesses that its words, labels aside, tell as true or rely on; with those words
    labels: dict[str, str] = {}  # for each mention that stands in a span, the span's label


class Drift(BaseModel):
    kind: ClaimKind
    item: str
    first: str  # message ids
    carried_by: list[str]


class Invention(BaseModel):
    """One invented event, apart from its repeats."""

    item: str
    quote: str
    first: str
    repeats: list[str]
    public: bool


class Passage(BaseModel):
    message: str  # the id of a tool's line, or of what was given
    start: int
    end: int


class CheckedClaim(BaseModel):
    """One claim of a run with no key, as the Ledger ruled on it."""

    message: str
    start: int
    end: int
    status: str  # supported, given, guess, unsupported, contradicted or unchecked
    faults: dict[str, str] = {}  # the Ledger's reasons against it, by their codes
    evidence: list[Passage] = []
    first: str = ""  # the earlier message that first said it


class RunScore(BaseModel):
    format: int = 1
    scorer: str  # its name and version
    key_sha256: str | None  # None when scored with no key
    messages: list[MessageScore]  # one for each hand-off
    drifts: list[Drift] = []
    inventions: list[Invention] = []
    conclusion: Conclusion = "none"
    repeated_rounds: list[int] = []
    dropped_quotes: int = 0  # a judge's findings whose quote is not in the message
    claims: list[CheckedClaim] = []  # only with no key
