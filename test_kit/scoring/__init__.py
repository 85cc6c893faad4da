"""From a transcript and a key to findings. Nothing here is told the arm."""
