"""A study of boards: judging its posts, and laying its measures side by side."""
