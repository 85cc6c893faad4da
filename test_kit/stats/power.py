"""How large a study has to be."""

import math
from bisect import bisect_left

from scipy import stats

from test_kit.stats.differences import fewest_blocks
from test_kit.stats.samples import probability


def runs_needed(effect: float, sd: float, *, alpha: float = 0.05, power: float = 0.8) -> int:
    """Runs of each arm that detect a true difference of `effect`, when the blocks' differences vary by `sd`.

    It is the paired t test's figure, and never fewer than the sign-flip test needs.
    """
    if not math.isfinite(effect) or effect == 0:
        raise ValueError("effect must be a number other than 0")
    if not math.isfinite(sd) or sd < 0:
        raise ValueError("sd must be a number, 0 or more")
    fewest = fewest_blocks(alpha)
    reach = float(stats.norm.isf(alpha / 2) + stats.norm.ppf(probability(power, "power")))
    if sd < abs(effect) / 100:
        return fewest

    def is_enough(runs: int) -> bool:
        critical = stats.t.isf(alpha / 2, runs - 1)
        return bool(stats.nct.sf(critical, runs - 1, abs(effect) / sd * math.sqrt(runs)) >= power)

    # The normal approximation falls short by a few runs at most.
    start = max(fewest, math.floor((max(reach, 0) * sd / effect) ** 2))
    return start + bisect_left(range(start, start + 64), True, key=is_enough)
