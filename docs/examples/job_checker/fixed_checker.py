"""Accepts a result only if it is for this job, attempt, input and artifact."""

import json
import sys
from pathlib import Path

job = json.loads(Path("job.json").read_text(encoding="utf-8"))
result = json.load(sys.stdin)
sys.exit(0 if all(result.get(field) == value for field, value in job.items()) else 1)
