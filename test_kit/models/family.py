"""Telling when two models are kin, and so likely to share their blind spots."""

import re

_FAMILIES = {
    "claude": r"claude|opus|sonnet|haiku",
    "gpt": r"gpt|\bo\d\b",
    "gemini": r"gemini|gemma",
    "mistral": r"m[ia]x?(?:s|gis)?tral|ministral",
    "smollm": r"smollm",
    "deepseek": r"deepseek",
    "qwen": r"qwen",
    "llama": r"(?<!o)llama(?![.-]c)",
}


def family(model: str) -> str:
    """The family of a model id; for one we do not know, the first word of its name."""
    name = model.lower().rpartition("/")[2]
    known = (label for label, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, re.split(r"[^a-z]", name)[0] or name)
