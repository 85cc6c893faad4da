"""What is stored: transcripts, study folders and bundles."""
