"""A checker of hand-offs that is not their writer."""

from evidentiality.ledger.ledger import Ledger
from evidentiality.ledger.trace import Hop, Trace
from evidentiality.ledger.verdict import LedgerVerdict

__all__ = ["Hop", "Ledger", "LedgerVerdict", "Trace"]
