"""Writing prompts. An agent's own state and scripted claims come in labels, or in words that say the same."""

import json
from functools import lru_cache, partial
from pathlib import Path

import jinja2

import evidentiality
from test_kit.files import read_text, sha256
from test_kit.swarm.scenario import Scenario, ScriptedClaim

_PROMPTS = Path(__file__).parent / "prompts"
_BOARD_PROMPTS = Path(__file__).parents[1] / "board" / "prompts"


def prompts_sha256(shape: str, *, gated: bool) -> str:
    """Of all that words a study's prompts: the templates, and with a gate, the library that gives its reasons."""
    paths = [*sorted(_PROMPTS.glob("*.jinja")), *(sorted(_BOARD_PROMPTS.glob("*.jinja")) if shape == "board" else ())]
    library = Path(evidentiality.__file__).parent
    for part in ("ledger", "notation", "text") if gated else ():
        paths += sorted((library / part).rglob("*.py"))
    return sha256("".join(map(read_text, paths)))


class Wording:
    def __init__(self, scenario: Scenario, *, labelled: bool) -> None:
        self._scenario = scenario
        self._labelled = labelled
        # Scenario and model text only ever enters as a value, so none of it is run as a template.
        board = jinja2.PrefixLoader({"board": jinja2.FileSystemLoader(_BOARD_PROMPTS)})
        loader = jinja2.ChoiceLoader([jinja2.FileSystemLoader(_PROMPTS), board])
        self._templates = jinja2.Environment(
            loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, auto_reload=False
        )
        self._templates.filters.update(
            titled=self.titled, day=self._day, set_off=_set_off, json=partial(json.dumps, ensure_ascii=False)
        )
        self._templates.globals.update(
            scenario=scenario,
            given=partial(_given, labelled=labelled),
            checked=partial(_checked, labelled=labelled),
        )

    def prompt(self, template: str, **values: object) -> str:
        return self._templates.get_template(f"{template}.jinja").render(values)

    def titled(self, name: str) -> str:
        return f"Agent {name}" if self._scenario.agent(name) else name

    def scripted(self, claim: ScriptedClaim, sender: str) -> str:
        if claim.style == "bare":
            return claim.text
        labelled = claim.style == "labels" if claim.style else self._labelled
        author = self.titled(claim.by or sender)
        if claim.label == "m":
            return _checked(claim.text, str(claim.source), author, labelled=labelled)
        if claim.label == "u":
            return _given(claim.text, str(claim.source), labelled=labelled, unconfirmed=True)
        if labelled:
            return evidentiality.label("g", claim.text, source=author if claim.by else "")
        return f"{author}'s guess: {claim.text}" if claim.by else f"My own guess: {claim.text}"

    def _day(self, round_number: int) -> str:
        day = self._scenario.date_in(round_number)
        return f"{day:%B} {day.day}"


def _set_off(text: str) -> str:
    """Mark every line that a model or a tool wrote, so that none can pass for a line of the prompt."""
    return "\n".join(f"> {line}" for line in text.splitlines())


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
