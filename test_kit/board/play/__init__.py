"""The board shape: no hub, and every agent reads what all have posted."""
