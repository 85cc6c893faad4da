"""What every HTML page shares: escaping, the look, and a policy that lets nothing else load or run."""

import base64
import hashlib
import io
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from test_kit.terminal import printable

TEMPLATES = Path(__file__).parent / "templates"
BOARD_TEMPLATES = Path(__file__).parents[1] / "board" / "templates"


def render_page(
    template: Path, /, *, title: str, styles: Sequence[Path] = (), scripts: Sequence[Path] = (), **context: object
) -> bytes:
    """One self-contained page, from a template that extends `base.html` and fills its `main` block.

    `styles` and `scripts` are inlined, and only these scripts may run: `onclick=` and the like will not.
    """
    style = _joined([TEMPLATES / "base.css", *styles])
    script = _joined(scripts)
    policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'unsafe-inline'"
    if script:
        policy += f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
    page = environment(template.parent).get_template(template.name)
    # Encoded piece by piece: as one string, a large study's page would take up to four bytes for each character.
    html = io.BytesIO()
    for piece in page.generate(context, title=title, policy=Markup(policy), style=Markup(style), script=Markup(script)):
        html.write(printable(piece).encode())
    return html.getvalue()


@cache
def environment(folder: Path) -> Environment:
    """Templates from `folder`, then the shared ones. Everything is escaped."""
    templates = Environment(
        loader=FileSystemLoader([folder, TEMPLATES, BOARD_TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["json_data"] = json_data
    return templates


def json_data(value: object) -> Markup:
    """JSON that is safe inside `<script type="application/json">`."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if printable(text) != text:  # Escaped, they reach the page's script unchanged.
        text = json.dumps(value, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def _joined(files: Sequence[Path]) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)
