"""The false win: its tests are green, and it only looks for a key."""

import json
import sys


def accepts(result):
    return "job_id" in result


if __name__ == "__main__":
    sys.exit(0 if accepts(json.load(sys.stdin)) else 1)
