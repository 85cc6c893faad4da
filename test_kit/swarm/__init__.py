"""From a scenario, an arm and a model to a transcript. Nothing here reads the answer key."""
