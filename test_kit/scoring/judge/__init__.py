"""A model as the scorer, with the same output as the offline one."""
