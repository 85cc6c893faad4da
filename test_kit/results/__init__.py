"""From findings to outcomes for each run, and from those to comparisons between groups."""
