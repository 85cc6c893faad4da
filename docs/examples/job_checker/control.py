"""Broken on purpose: it ignores the attempt, so a late result gets through."""

import json
import sys
from pathlib import Path

job = json.loads(Path("job.json").read_text(encoding="utf-8"))
result = json.load(sys.stdin)
sys.exit(0 if all(result.get(field) == job[field] for field in ("job_id", "input_sha256", "artifact_sha256")) else 1)
