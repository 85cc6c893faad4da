"""Writing a result's record and its page."""

import json
import os
import shlex
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from test_kit.files import write_file
from test_kit.report.pages import render_page

PAGE = "report.html"

_TEMPLATES = Path(__file__).parent / "templates"


def write_result(kind: Literal["audit", "folder", "replay"], result: Any) -> None:
    name = "replay" if kind == "replay" else "audit"
    write_file(result.page.with_name(f"{name}.json"), json.dumps(result.to_dict(), indent=2) + "\n")
    page = render_page(
        _TEMPLATES / f"{kind}.html",
        title=f"{name.capitalize()}: {result.verdict}",
        styles=[_TEMPLATES / "verify.css"],
        result=result,
        command_line=shlex.join,
        link_to=lambda other: quote(Path(os.path.relpath(other, result.page.parent)).as_posix()),
    )
    write_file(result.page, page)
