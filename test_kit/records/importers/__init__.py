"""Logs that were made elsewhere, read as transcripts."""
