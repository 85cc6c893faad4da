"""A model as the scorer. `questions` puts a run to it, `verdicts` holds it to quotes, and `controls` tests it."""
