"""Adapters that put a Ledger into an agent framework. Each module imports its own framework, and this one none."""

from evidentiality.guards.checkpoint import RefusedError

__all__ = ["RefusedError"]
