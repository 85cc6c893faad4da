"""Claim-ledger replay: a report checked against its sources, by a reviewer that is itself checked."""
