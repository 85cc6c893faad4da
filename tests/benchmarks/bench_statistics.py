"""Do the 95% intervals cover, and how often are equal arms called different? Prints the tables of docs/statistics.md.

Run: python tests/benchmarks/bench_statistics.py [TRIALS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.simulated_runs import SHARES, simulate_others, simulate_shares

RUNS = (6, 10, 20, 50)


def print_table(rows):
    for number, (labels, shares) in enumerate(rows):
        if not number:
            print(f"| {' | '.join([*labels, *shares])} |\n|{'---|' * (len(labels) + len(shares))}")
        print(f"| {' | '.join([*map(str, labels.values()), *(f'{s:.1%}' for s in shares.values())])} |", flush=True)
    print()


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print_table(({"runs": s, "blocks": n}, simulate_shares(s, n, trials)) for s in SHARES for n in RUNS)
    print_table(({"runs": n}, simulate_others(n, trials)) for n in RUNS)
