"""Help with writing a scenario and its key. The one place that reads both."""
