"""One group's mean over its runs, with an interval that suits what was measured."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from test_kit.stats.samples import DRAWS, Floats, sample, tail


@dataclass(frozen=True, kw_only=True)
class MeanEstimate:
    n: int
    mean: float
    low: float | None = None  # None for a single run
    high: float | None = None


def mean(values: Iterable[float], *, confidence: float = 0.95) -> MeanEstimate:
    """Student's t interval, for amounts such as tokens and seconds."""
    runs = sample(values, "values")
    centre, outside = math.fsum(runs) / len(runs), tail(confidence)
    if len(runs) == 1:
        return MeanEstimate(n=1, mean=centre)
    reach = float(stats.t.isf(outside, len(runs) - 1) * runs.std(ddof=1)) / math.sqrt(len(runs))
    return MeanEstimate(n=len(runs), mean=centre, low=centre - reach, high=centre + reach)


def count(values: Iterable[float], *, confidence: float = 0.95) -> MeanEstimate:
    """For events in each run: the exact Poisson interval, widened when runs vary more than chance would have them."""
    runs = sample(values, "counts")
    if runs.min() < 0:
        raise ValueError("counts cannot be negative")
    n, total, outside = len(runs), math.fsum(runs), tail(confidence)
    if n == 1:
        return MeanEstimate(n=1, mean=total)
    few_runs = float(stats.t.isf(outside, n - 1) / stats.norm.isf(outside)) ** 2
    clump = max(1.0, few_runs * float(runs.var(ddof=1)) * n / total) if total else 1.0
    low = float(stats.gamma.ppf(outside, total / clump)) if total else 0.0
    high = float(stats.gamma.isf(outside, total / clump + 1))
    return MeanEstimate(n=n, mean=total / n, low=low * clump / n, high=high * clump / n)


def rate(values: Iterable[float], *, confidence: float = 0.95, seed: int = 0) -> MeanEstimate:
    """For a share in each run: Gaffke's interval, which is Clopper and Pearson's when every run is 0 or 1.

    It allows for a kind of run that has not been seen yet, so twenty clean runs do not give [0, 0].
    """
    runs = _shares(values)
    centre, outside = math.fsum(runs) / len(runs), tail(confidence)
    if len(runs) == 1:
        return MeanEstimate(n=1, mean=centre)
    return _between(len(runs), centre, *_rate_draws(runs, np.random.default_rng(seed)), outside)


def corrected_rate(
    values: Iterable[float],
    *,
    flagged: tuple[int, int],
    passed: tuple[int, int],
    confidence: float = 0.95,
    seed: int = 0,
) -> MeanEstimate | None:
    """A rate as the reviewer would have found it, with the doubt of both the runs and the review.

    `flagged` and `passed` are (how many the reviewer flagged, how many were reviewed) among the messages that the
    scorer flagged and passed. The two may be sampled in any proportion. None if one that matters was not reviewed.
    """
    runs = _shares(values)
    for hits, reviewed in (flagged, passed):
        if not 0 <= hits <= reviewed:
            raise ValueError(f"a review cannot flag {hits} of {reviewed} messages")
    raw, outside = math.fsum(runs) / len(runs), tail(confidence)
    if (raw > 0 and not flagged[1]) or (raw < 1 and not passed[1]):
        return None
    centre = raw * flagged[0] / max(flagged[1], 1) + (1 - raw) * passed[0] / max(passed[1], 1)
    if len(runs) == 1:
        return MeanEstimate(n=1, mean=centre)
    rng = np.random.default_rng(seed)
    raws = np.stack(_rate_draws(runs, rng))
    upheld_low, upheld_high = _share_draws(*flagged, rng)
    missed_low, missed_high = _share_draws(*passed, rng)
    lows = (raws * upheld_low + (1 - raws) * missed_low).min(axis=0)
    highs = (raws * upheld_high + (1 - raws) * missed_high).max(axis=0)
    return _between(len(runs), centre, lows, highs, outside)


def _shares(values: Iterable[float]) -> Floats:
    runs = sample(values, "rates")
    if runs.min() < 0 or runs.max() > 1:
        raise ValueError("rates must be between 0 and 1")
    return runs


def _rate_draws(runs: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Randomly weighted means of the runs and one more: at 0 for the low end, and at 1 for the high end."""
    levels, repeats = np.unique(runs, return_counts=True)
    weights = rng.dirichlet([*repeats, 1], DRAWS)
    lows = (weights[:, :-1] * levels).sum(axis=1)
    return lows, lows + weights[:, -1]


def _share_draws(hits: int, total: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    if not total:
        return np.zeros(DRAWS), np.ones(DRAWS)
    return _rate_draws(np.repeat([1.0, 0.0], [hits, total - hits]), rng)


def _between(n: int, centre: float, lows: Floats, highs: Floats, outside: float) -> MeanEstimate:
    low, high = float(np.quantile(lows, outside)), float(np.quantile(highs, 1 - outside))
    return MeanEstimate(n=n, mean=centre, low=min(low, centre), high=min(1.0, max(high, centre)))
