"""Seeded statistics for studies. Each value passed in stands for one run or one block, never for one message."""

from test_kit.stats.differences import Paired, Welch, fewest_blocks, holm, leave_one_out, paired, welch
from test_kit.stats.means import MeanEstimate, corrected_rate, count, mean, rate
from test_kit.stats.power import runs_needed

__all__ = [
    "MeanEstimate",
    "Paired",
    "Welch",
    "corrected_rate",
    "count",
    "fewest_blocks",
    "holm",
    "leave_one_out",
    "mean",
    "paired",
    "rate",
    "runs_needed",
    "welch",
]
