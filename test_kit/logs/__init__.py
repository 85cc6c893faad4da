"""Logs that were made elsewhere, read as transcripts.

Each importer turns one format into the events of `events.py`, and `formats.py` chooses the importer.
"""
