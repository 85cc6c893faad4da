"""The instructions that teach a model to label its claims."""

from pathlib import Path

# A wheel carries the folder inside the package. In a checkout it is beside the package.
_PACKAGE = Path(__file__).parent
_FOLDER = (
    _PACKAGE / "instruction_files" if (_PACKAGE / "instruction_files").is_dir() else _PACKAGE.parent / "instructions"
)


def instructions(name: str = "tools") -> str:
    """Return text to add to a system prompt: "tools" for an agent that calls tools, or "labels" for one that does not.

    "full" adds a format for extending a record, and "rules" asks for the same care in plain words, without tags.
    """
    files = {path.stem: path for path in _FOLDER.glob("*.md")}
    if name not in files:
        raise ValueError(f"There are no instructions named {name!r}. Use one of: {', '.join(sorted(files))}.")
    return files[name].read_text(encoding="utf-8").strip()
