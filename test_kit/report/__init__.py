"""Pages and files that show a study's results."""
