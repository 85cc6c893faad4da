"""Blind counterexample replay: a claim about behaviour, tested by cases that are themselves tested."""
