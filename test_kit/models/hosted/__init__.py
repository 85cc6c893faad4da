"""What the `anthropic` and `openai` providers share: keys, faults, retries and batches."""
