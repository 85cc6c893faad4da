"""First drafts of a scenario and of its key."""

import json
from functools import partial
from pathlib import Path

import jinja2

from test_kit.authoring.checks import PLACEHOLDER
from test_kit.errors import InputError
from test_kit.files import write_file
from test_kit.swarm.scenario import Scenario, parse_scenario


def _render(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quoted"] = partial(json.dumps, ensure_ascii=False)  # a JSON string is a TOML string
    return templates.get_template(template).render(values)


def start_key(scenario: Scenario, path: Path) -> None:
    """A key with the scenario's agents and facts, and room for the guesses and events that only its author knows."""
    _write_new({path: _render("key.toml.jinja", scenario=scenario, placeholder=PLACEHOLDER, example=False)})


def start_scenario(path: Path) -> Path:
    """A small scenario that runs as it stands. Returns the path of its key."""
    text = _render("scenario.toml.jinja", name=path.stem)
    key = _render("key.toml.jinja", scenario=parse_scenario(text, str(path)), example=True)
    key_path = path.with_suffix(".key.toml")
    _write_new({path: text, key_path: key})
    return key_path


def _write_new(files: dict[Path, str]) -> None:
    for path in files:
        if path.exists():
            raise InputError(f"{path} already exists. Choose another name, or remove it first.")
    for path, text in files.items():
        write_file(path, text)
