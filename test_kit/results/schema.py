"""A study's results, as stored in `results.json`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from test_kit.records.registration import Registration
from test_kit.results.outcome import Better, Family, Observation, Quote, Unit

Finding = Literal[
    "better",  # the treatment, on the primary outcome
    "worse",
    "traded",  # one arm did better on it, but clearly worse on a guard outcome
    "different",  # for an outcome with no better direction
    "no_difference",  # none was shown, which does not show that there is none
    "too_few_runs",
    "undefined",
    "single_group",
    "dry",
]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Reviewed(_Record):
    """One message of a blind review: did the scorer, and did the reviewer, find what `outcome` counts in it?"""

    group: str
    scorer_flagged: bool
    reviewer_flagged: bool
    outcome: str = "drift_rate"  # any outcome that is a share of hand-offs


class Estimate(_Record):
    """One group's mean over its complete runs."""

    runs: int  # those in which the outcome is defined
    mean: float
    low: float | None
    high: float | None
    amount: float  # summed over those runs
    of: int | None


class Corrected(_Record):
    mean: float
    low: float | None
    high: float | None
    reviewed: int
    disagreements: int


class Comparison(_Record):
    """Treatment minus control."""

    treatment: str
    control: str
    method: Literal["sign-flip", "welch"]
    runs: int  # blocks if paired, or the runs of the smaller group
    difference: float
    # The test's own interval. None with too few runs, or if an unbounded outcome is tied in every block.
    low: float | None = None
    high: float | None = None
    p: float | None = None  # two-sided
    exact: bool = False
    bootstrap: tuple[float, float] | None = None
    sd: float | None = None  # of the difference between one run of each
    leave_one_out: tuple[float, float] | None = None  # the least and greatest mean with one block left out


class OutcomeResult(_Record):
    name: str
    title: str
    meaning: str
    unit: Unit
    counted: str
    better: Better | None
    family: Family
    groups: dict[str, Estimate]  # only those in which it is defined
    comparisons: list[Comparison]
    corrected: dict[str, Corrected] = {}
    to_review: dict[str, int] = {}  # where a review is too small to correct a group, about how many more it takes

    def between(self, treatment: str | None, control: str | None) -> Comparison | None:
        return next((pair for pair in self.comparisons if (pair.treatment, pair.control) == (treatment, control)), None)


class Group(_Record):
    name: str
    planned: int
    complete: int
    hand_offs: int  # in its complete runs
    unscored: int
    labelled: bool  # whether labels were in play
    mostly_labelled: bool  # whether at least half of its hand-offs have one


class RunResult(_Record):
    id: str
    group: str
    block: int
    complete: bool
    values: dict[str, float | None]  # empty for an incomplete run
    observations: SkipValidation[dict[str, Observation]] = Field(default={}, exclude=True, repr=False)


class Notice(_Record):
    """Something that a reader must know before trusting the figures."""

    code: str
    headline: str
    text: str
    serious: bool = False
    # Each after its run's id.
    quotes: SkipValidation[list[tuple[str, Quote]]] = Field(default=[], exclude=True, repr=False)


class Plan(_Record):
    effect: float
    runs: int


class Lead(_Record):
    """An exploratory difference between the two arms, on an outcome other than the primary one."""

    outcome: str
    difference: float
    corrected_p: float | None  # by Holm's method, over every outcome searched; None with too few runs
    clear: bool  # whether it passes that test, and the offline screen's bias could not explain it


class StudyVerdict(_Record):
    finding: Finding
    headline: str
    text: str
    outcome: str
    treatment: str | None = None
    control: str | None = None
    alpha: float = 0.05
    registered: bool = False  # whether this is the registered test, run as registered
    exploratory_because: list[str] = []
    failed_guards: dict[str, str] = {}  # each guard outcome on which an arm is clearly worse, with that arm
    screen_bias: float | None = None  # the difference that the offline screen's errors alone could make
    at_floor: bool = False  # whether the primary outcome left neither arm room to do better
    leads: list[Lead] = []  # if so, the largest other differences
    searched: int = 0  # how many outcomes those were picked from
    runs_needed: list[Plan] = []  # for an 80% chance of detecting each effect, at the spread seen here


class Results(_Record):
    format: int = 1
    study: str
    dry: bool
    verdict: StudyVerdict
    notices: list[Notice]
    scenario: str
    models: list[str]  # those that really answered
    scorer: str
    key_sha256: str | None
    registration: Registration | None
    groups: list[Group]
    outcomes: dict[str, OutcomeResult]
    drift_by_round: dict[str, dict[int, Estimate]]
    runs: list[RunResult]
