"""The record of calls and messages, the checks against it, and the verdict. Only these names are public."""

from evidentiality.ledger.ledger import Ledger
from evidentiality.ledger.trace import Hop, Trace
from evidentiality.ledger.verdict import Claim, Evidence, Finding, LedgerVerdict

__all__ = ["Claim", "Evidence", "Finding", "Hop", "Ledger", "LedgerVerdict", "Trace"]
