"""Studies drawn from known distributions, to see whether intervals cover and tests keep their level."""

from collections import Counter

import numpy as np

from test_kit import stats

HAND_OFFS = 35

# Each draws one outcome for `n` runs whose true mean is `mean`.
SHARES = {
    # Hand-offs of a run drift together, since one slip is repeated.
    "clustered": lambda rng, n, mean: rng.binomial(HAND_OFFS, rng.beta(6 * mean, 6 * (1 - mean), n)) / HAND_OFFS,
    # Most runs are clean, and a few go badly wrong.
    "rare": lambda rng, n, mean: (rng.random(n) < mean / 0.7) * rng.binomial(HAND_OFFS, 0.7, n) / HAND_OFFS,
    "yes or no": lambda rng, n, mean: (rng.random(n) < mean) * 1.0,
}


def covers(low, high, truth):
    return low - 1e-12 <= truth <= high + 1e-12


def shares_of(trials, trial):
    """How often each of a trial's checks came out true."""
    totals = Counter()
    for seed in range(trials):
        totals.update({name: int(held) for name, held in trial(np.random.default_rng(seed)).items()})
    return {name: total / trials for name, total in totals.items()}


def simulate_shares(shape, runs, trials):
    """Arms with true rates of 0.15 and 0.25, and a third that is equal to the second."""

    def trial(rng):
        better, control, equal = (SHARES[shape](rng, runs, mean) for mean in (0.15, 0.25, 0.25))
        arm, paired, welch = (
            stats.rate(better),
            stats.paired(better - control, shares=True),
            stats.welch(equal, control),
        )
        return {
            "arm": covers(arm.low, arm.high, 0.15),
            "sign-flip": covers(paired.flip_low, paired.flip_high, -0.1),
            "bootstrap": covers(paired.low, paired.high, -0.1),
            "false alarm": stats.paired(equal - control).p_two_sided <= 0.05,
            "Welch's false alarm": welch.p_two_sided is not None and welch.p_two_sided <= 0.05,
        }

    return shares_of(trials, trial)


def simulate_others(runs, trials):
    """Overdispersed counts, skewed amounts, and a rate from a scorer that errs, with 20 + 20 messages reviewed."""
    scored, upheld, missed = 0.25, 0.8, 0.1

    def trial(rng):
        count = stats.count(rng.negative_binomial(1, 1 / 3, runs))
        amount = stats.mean(rng.lognormal(-(0.25**2) / 2, 0.25, runs))
        corrected = stats.corrected_rate(
            SHARES["clustered"](rng, runs, scored),
            flagged=(rng.binomial(20, upheld), 20),
            passed=(rng.binomial(20, missed), 20),
        )
        return {
            "count": covers(count.low, count.high, 2),
            "amount": covers(amount.low, amount.high, 1),
            "corrected": covers(corrected.low, corrected.high, scored * upheld + (1 - scored) * missed),
        }

    return shares_of(trials, trial)
