"""Guards put a Ledger into an agent program. The policy is here, and each adapter's module imports its framework."""

from evidentiality.guards.conversation import Conversation
from evidentiality.guards.decision import GuardDecision, RefusedError
from evidentiality.guards.guard import Guard

__all__ = ["Conversation", "Guard", "GuardDecision", "RefusedError"]
