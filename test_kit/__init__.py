"""Runs swarms with and without provenance labels, and measures what happens to their claims."""
