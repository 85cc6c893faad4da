"""The commands that make the shipped weights and word vectors. Scoring never imports this package."""
