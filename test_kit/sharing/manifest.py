"""A bundle's list of its own contents."""

from pydantic import BaseModel

MANIFEST = "manifest.json"


class Manifest(BaseModel):
    format: int = 1
    kit_version: str
    scorer: str
    files: dict[str, str]  # every other member, with its SHA-256


def score_file(run: object) -> str:
    return f"{run}/score.json"
