"""Runs swarms with and without provenance labels, and measures what happens to their claims.

The command line, `test_kit.study_swarm`, `test_kit.stats` and `test_kit.verify` are public. The rest may change.
"""

from importlib import import_module
from typing import Any

__version__ = "1.0.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use: they bring scipy and pydantic, which `--help` should not wait for.
    if name in ("stats", "verify"):
        return import_module(f"{__name__}.{name}")
    if name == "study_swarm":
        return import_module(f"{__name__}.own_swarm").study_swarm
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
