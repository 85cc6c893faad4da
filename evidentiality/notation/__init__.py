"""The labels, and all that is done with one text. What `evidentiality` itself exports is public; the rest is not."""
