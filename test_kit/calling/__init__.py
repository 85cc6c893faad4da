"""Making many model calls at once, within a cap and a budget. The runner and the judges share it."""
