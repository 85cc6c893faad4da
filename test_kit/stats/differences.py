"""Differences between two groups of runs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from test_kit.stats.means import rate
from test_kit.stats.samples import DRAWS, Floats, probability, sample, tail

_EXACT_BLOCKS = 20
_BATCH = 1_000


@dataclass(frozen=True, kw_only=True)
class Paired:
    n: int
    mean: float
    sd: float | None  # None for one block
    low: float  # the percentile bootstrap, which is too narrow with few blocks
    high: float
    flip_low: float | None  # every difference that the sign-flip test does not reject; None with too few blocks
    flip_high: float | None
    p_greater: float  # small when the differences lie above zero
    p_less: float
    p_two_sided: float
    exact: bool  # whether every pattern of signs was tried


@dataclass(frozen=True, kw_only=True)
class Welch:
    mean: float
    low: float | None  # these three are None when neither group varies
    high: float | None
    p_two_sided: float | None


def paired(differences: Iterable[float], *, shares: bool = False, confidence: float = 0.95, seed: int = 0) -> Paired:
    """Summarise one difference for each block, with a percentile bootstrap and a sign-flip test.

    Pass `shares` if these are differences of shares, so that the interval can still cover when most blocks are tied.
    """
    values = np.sort(sample(differences, "differences"))  # Sorted, so that the blocks' order changes nothing.
    low, high = _bootstrap(values, confidence, seed)
    sums, sizes = _flipped_subsets(values, seed)

    # Flipping a subset raises the mean exactly when that subset's sum is negative. Rounding must not break ties.
    slack = 1e-12 * float(np.abs(values).sum())
    p_greater = int(np.count_nonzero(sums <= slack)) / len(sums)
    p_less = int(np.count_nonzero(sums >= -slack)) / len(sums)
    flip_low, flip_high = _inverted(sums, sizes, confidence)
    untied = np.count_nonzero(values)
    if shares and flip_low is not None and untied <= len(values) / 2 and untied < fewest_blocks(1 - confidence):
        flip_low, flip_high = _bounded(values, confidence, seed)
    return Paired(
        n=len(values),
        mean=math.fsum(values) / len(values),
        sd=float(values.std(ddof=1)) if len(values) > 1 else None,
        low=low,
        high=high,
        flip_low=flip_low,
        flip_high=flip_high,
        p_greater=p_greater,
        p_less=p_less,
        p_two_sided=min(1.0, 2 * min(p_greater, p_less)),
        exact=len(values) <= _EXACT_BLOCKS,
    )


def _bootstrap(values: Floats, confidence: float, seed: int) -> tuple[float, float]:
    probability(confidence, "confidence")
    if values[0] == values[-1]:
        return float(values[0]), float(values[0])
    interval = stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=DRAWS,
        batch=_BATCH,
        confidence_level=confidence,
        method="percentile",
        rng=np.random.default_rng(seed),
    ).confidence_interval
    return float(interval.low), float(interval.high)


def _flipped_subsets(values: Floats, seed: int) -> tuple[Floats, Floats]:
    """The sum and size of each subset of blocks to flip, the empty one included: all of them, or a random draw.

    `scipy.stats.permutation_test` gives the same p, but takes many seconds at 20 blocks and gives no interval.
    """
    sums, sizes = np.zeros(1), np.zeros(1)
    if len(values) <= _EXACT_BLOCKS:
        for value in values:
            sums, sizes = np.concatenate([sums, sums + value]), np.concatenate([sizes, sizes + 1])
        return sums, sizes
    rng = np.random.default_rng(seed)
    for _ in range(DRAWS // _BATCH):
        flips = rng.integers(2, size=(_BATCH, len(values)), dtype=np.bool_)
        sums, sizes = np.append(sums, (flips * values).sum(axis=1)), np.append(sizes, flips.sum(axis=1))
    return sums, sizes


def _inverted(sums: Floats, sizes: Floats, confidence: float) -> tuple[float | None, float | None]:
    """The test's verdict on a shift changes only at the subsets' means, so the interval's ends are among them."""
    means = (sums / np.maximum(sizes, 1))[sizes > 0]
    outside = math.floor(tail(confidence) * len(sums) + 1e-9) - (len(sums) - len(means))
    if outside < 0:
        return None, None
    means.sort()
    return float(means[outside]), float(means[-1 - outside])


def _bounded(values: Floats, confidence: float, seed: int) -> tuple[float, float]:
    """Flipping a tie tells nothing, so rely on the differences' bounds alone. This too then holds zero."""
    found = rate((values + 1) / 2, confidence=confidence, seed=seed)
    assert found.low is not None and found.high is not None
    return 2 * found.low - 1, 2 * found.high - 1


def fewest_blocks(alpha: float = 0.05) -> int:
    """With fewer, a two-sided sign-flip test cannot reach `alpha`, whatever the results."""
    return math.ceil(math.log2(2 / probability(alpha, "alpha")))


def holm(p_values: Iterable[float]) -> list[float]:
    """Each p, in the order given, corrected by Holm's method for how many were looked at."""
    values = list(p_values)
    corrected, highest = [0.0] * len(values), 0.0
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        highest = corrected[index] = min(1.0, max(highest, (len(values) - rank) * values[index]))
    return corrected


def leave_one_out(differences: Iterable[float]) -> list[float]:
    """The mean difference without each block in turn."""
    values = sample(differences, "differences", at_least=2)
    return [math.fsum(np.delete(values, block)) / (len(values) - 1) for block in range(len(values))]


def welch(treatment: Iterable[float], control: Iterable[float], *, confidence: float = 0.95) -> Welch:
    """Treatment minus control, for runs that were not made in blocks."""
    first, second = sample(treatment, "treatment", at_least=2), sample(control, "control", at_least=2)
    quantile = 1 - tail(confidence)
    difference = float(first.mean() - second.mean())
    if np.ptp(first) == 0 and np.ptp(second) == 0:
        return Welch(mean=difference, low=None, high=None, p_two_sided=None)
    # By hand, since `scipy.stats.ttest_ind` warns whenever one group is constant, as a clean arm is.
    variances = [float(group.var(ddof=1)) / len(group) for group in (first, second)]
    freedom = sum(variances) ** 2 / (variances[0] ** 2 / (len(first) - 1) + variances[1] ** 2 / (len(second) - 1))
    error = math.sqrt(sum(variances))
    reach = float(stats.t.ppf(quantile, freedom)) * error
    p = 2 * float(stats.t.sf(abs(difference) / error, freedom))
    return Welch(mean=difference, low=difference - reach, high=difference + reach, p_two_sided=p)
