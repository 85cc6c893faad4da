"""All that is particular to a shared board, on which there is no hub and every agent reads what all have posted."""
