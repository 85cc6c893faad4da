"""The one place where prose is interpreted. The ledger and the scorer both read through it; it is not public API."""
