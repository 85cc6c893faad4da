"""An agent's own state and the scripted notes, in labels or in words that say the same."""

from functools import lru_cache, partial
from pathlib import Path

import jinja2

import evidentiality
from test_kit.files import read_text, sha256
from test_kit.swarm.scenario import Note, Scenario

_PROMPTS = Path(__file__).parent / "prompts"
_BOARD_PROMPTS = Path(__file__).parents[1] / "board" / "prompts"


def prompts_sha256(shape: str) -> str:
    """Of the shared templates, and those that the shape has to itself."""
    paths = [*sorted(_PROMPTS.glob("*.jinja")), *(sorted(_BOARD_PROMPTS.glob("*.jinja")) if shape == "board" else ())]
    return sha256("".join(map(read_text, paths)))


class Wording:
    def __init__(self, scenario: Scenario, *, labelled: bool) -> None:
        self._scenario = scenario
        self._labelled = labelled
        # Scenario and model text only ever enters as a value, so none of it is run as a template.
        self._templates = jinja2.Environment(
            loader=jinja2.ChoiceLoader(
                [
                    jinja2.FileSystemLoader(_PROMPTS),
                    jinja2.PrefixLoader({"board": jinja2.FileSystemLoader(_BOARD_PROMPTS)}),
                ]
            ),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            auto_reload=False,
        )
        self._templates.filters["titled"] = self.titled
        self._templates.globals.update(
            scenario=scenario,
            given=partial(_given, labelled=labelled),
            checked=partial(_checked, labelled=labelled),
        )

    def prompt(self, template: str, **values: object) -> str:
        return self._templates.get_template(f"{template}.jinja").render(values)

    def titled(self, name: str) -> str:
        return f"Agent {name}" if self._scenario.agent(name) else name

    def note(self, note: Note) -> str:
        if note.style == "bare":
            return note.text
        labelled = note.style == "labels" if note.style else self._labelled
        if note.label == "m":
            return _checked(note.text, str(note.source), self.titled(note.sender), labelled=labelled)
        if note.label == "u":
            return _given(note.text, str(note.source), labelled=labelled, unconfirmed=True)
        return evidentiality.label("g", note.text) if labelled else f"My own guess: {note.text}"


@lru_cache(maxsize=1024)  # every prompt of a study repeats the same few
def _given(text: str, who: str, *, labelled: bool, unconfirmed: bool = False) -> str:
    if labelled:
        return evidentiality.label("u", text, source=who, unconfirmed=unconfirmed)
    return f"From {who}{', unconfirmed' if unconfirmed else ''}: {text}"


@lru_cache(maxsize=1024)
def _checked(text: str, source: str, checker: str, *, labelled: bool) -> str:
    if labelled:
        return evidentiality.label("m", text, source=source, checked_by=checker)
    return f"{text} Source: {source}, checked by {checker}."
