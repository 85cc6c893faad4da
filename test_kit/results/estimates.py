"""From each run's observations to a group's estimate and the difference between two groups."""

import math
import statistics
from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import mul

from test_kit import stats
from test_kit.results.outcome import Observation, Unit
from test_kit.results.schema import Comparison, Corrected, Estimate, Reviewed

ByBlock = Mapping[int, Observation]


def estimate(observations: Sequence[Observation], unit: Unit) -> Estimate:
    values = [observation.value for observation in observations]
    found = stats.rate(values) if unit == "share" else stats.count(values) if unit == "count" else stats.mean(values)
    low = found.low if found.low is None or unit == "number" else max(0.0, found.low)
    totals = [observation.of for observation in observations if observation.of]
    return Estimate(
        runs=found.n,
        mean=found.mean,
        low=low,
        high=found.high,
        amount=math.fsum(observation.amount for observation in observations),
        of=sum(totals) if totals else None,
    )


def corrected(observations: Sequence[Observation], review: Sequence[Reviewed]) -> Corrected | None:
    def upheld(by_scorer: bool) -> tuple[int, int]:
        verdicts = [message.reviewer_flagged for message in review if message.scorer_flagged == by_scorer]
        return sum(verdicts), len(verdicts)

    values = [observation.value for observation in observations]
    found = stats.corrected_rate(values, flagged=upheld(True), passed=upheld(False))
    if not found:
        return None
    disagreements = sum(message.scorer_flagged != message.reviewer_flagged for message in review)
    return Corrected(mean=found.mean, low=found.low, high=found.high, reviewed=len(review), disagreements=disagreements)


def more_to_review(observations: Sequence[Observation], review: Sequence[Reviewed]) -> int:
    """A correction takes a message that the scorer flagged and one that it passed. This many do, 9 times in 10."""
    flagged, total = sum(each.amount for each in observations), sum(each.of or 0 for each in observations)
    left, seen = max(1, total - len(review)), {message.scorer_flagged for message in review}
    rarest = min(size or left for sort, size in ((True, flagged), (False, total - flagged)) if sort not in seen)
    chances = accumulate((1 - rarest / (left - drawn) for drawn in range(left)), mul)  # of having drawn none yet
    return next(drawn for drawn, chance in enumerate(chances, start=1) if chance <= 0.1)


def compare_paired(
    groups: Mapping[str, ByBlock], treatment: str, control: str, alpha: float, unit: Unit = "number"
) -> Comparison | None:
    first, second = groups[treatment], groups[control]
    differences = [first[block].value - second[block].value for block in first if block in second]
    if not differences:
        return None
    test = stats.paired(differences, shares=unit == "share", confidence=1 - alpha)
    testable = test.n >= stats.fewest_blocks(alpha)
    tied = not any(differences)  # An interval of 0 to 0 would claim a certainty that a few ties cannot give.
    without_each = stats.leave_one_out(differences) if test.n > 1 else []
    return Comparison(
        treatment=treatment,
        control=control,
        method="sign-flip",
        runs=test.n,
        difference=test.mean,
        low=None if tied and unit != "share" else test.flip_low,
        high=None if tied and unit != "share" else test.flip_high,
        p=test.p_two_sided if testable else None,
        exact=test.exact,
        bootstrap=(test.low, test.high) if testable and not tied else None,
        sd=test.sd,
        leave_one_out=(min(without_each), max(without_each)) if without_each else None,
    )


def compare_unpaired(groups: Mapping[str, ByBlock], treatment: str, control: str, alpha: float) -> Comparison | None:
    first, second = ([observation.value for observation in groups[name].values()] for name in (treatment, control))
    runs = min(len(first), len(second))
    # Welch's test gives a p for two runs a side, but only by trusting a normal curve. Hold it to the same floor.
    test = stats.welch(first, second, confidence=1 - alpha) if runs >= stats.fewest_blocks(alpha) else None
    return Comparison(
        treatment=treatment,
        control=control,
        method="welch",
        runs=runs,
        difference=statistics.fmean(first) - statistics.fmean(second),
        low=test.low if test else None,
        high=test.high if test else None,
        p=test.p_two_sided if test else None,
        sd=math.hypot(statistics.stdev(first), statistics.stdev(second)) if runs > 1 else None,
    )
