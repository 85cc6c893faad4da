"""Faults in a key, and between a key and its scenario, that would spoil a study."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

from evidentiality.text.figures import find_figures, same
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words, coverage
from test_kit.board.play.spec import check_board
from test_kit.errors import InputError
from test_kit.files import shipped
from test_kit.results.outcomes import OUTCOMES
from test_kit.scoring.key import Guess, Key
from test_kit.swarm.scenario import Scenario
from test_kit.swarm.shapes import check_shape

PLACEHOLDER = "FILL IN"

_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_OPERAND = rf"[$€£]?{_NUMBER}(?: (?!x )[a-z]+)?"
_SUM = re.compile(rf"(?<![\d,.])(?<![-+*/x×÷] )({_OPERAND}(?: ?[-+*/x×÷] ?{_OPERAND})+) ?= ?[$€£]?({_NUMBER})")
_TOKEN = re.compile(rf"{_NUMBER}|[-+*/×÷]|(?<![a-z])x(?![a-z])")
# A result may be given in a unit a thousand times larger or smaller (kg, tonnes), or as a percentage.
_SCALES = (1, 1000, Fraction(1, 1000), Fraction(1, 1000**2), 100)


def key_path(scenario: Scenario, scenario_path: Path) -> Path:
    """The key that the scenario names, or NAME.key.toml beside it, or the shipped key of its name."""
    if scenario.key:
        return scenario_path.parent / scenario.key
    beside = scenario_path.with_suffix(".key.toml")
    for path in (beside, shipped("answer_keys") / f"{scenario.name}.toml"):
        if path.is_file():
            return path
    raise InputError(f"{beside}: no such answer key. Start one with `evidentiality key new {scenario_path}`.")


def check_outcome(name: str, shape: str) -> None:
    if name not in OUTCOMES:
        choices = (outcome.name for outcome in OUTCOMES.values() if outcome.family != "breakdown")
        raise InputError(f"Unknown outcome {name!r}. Choose from: {', '.join(choices)}.")
    if OUTCOMES[name].family in ("board", "breakdown") and shape != "board":
        raise InputError(f"The outcome {name!r} is measured on a board. Add --shape board, or choose another.")


def check_runnable(scenario: Scenario) -> None:
    """Raise what `run` would raise of the scenario as it stands."""
    shape = scenario.shape.lower()
    check_shape(shape, scenario)
    check_board(shape, scenario, arms=(), roles=())
    check_outcome(scenario.outcome, shape)


def key_faults(key: Key) -> Iterator[str]:
    for item in key.items:
        if PLACEHOLDER in item.text:
            yield f"{item.id}: its text is still the placeholder. Write a sentence, or remove it."
        elif len(content_words(item.text)) < 2 and not find_figures(item.text):
            yield f"{item.id}: {item.text!r} is too short to recognise. Write a whole sentence."
        if any(sign in item.text for sign in (".*", "\\d", "\\b", "\\s", "(?")):
            yield f"{item.id}: its text looks like a pattern. Keys hold plain sentences."
    for one, other in combinations(key.items, 2):
        if _says(one.text, other.text) and _says(other.text, one.text):
            yield f"{one.id} and {other.id} say the same, so no message can be told to mean one. Reword or merge them."
    names = [(name.casefold(), agent.name) for agent in key.agents for name in (agent.name, *agent.also)]
    for (name, owner), (other_name, other_owner) in combinations(names, 2):
        if name == other_name and owner != other_owner:
            yield f"{owner} and {other_owner} both go by {name!r}. Keep it for one."
    for name in (name for name in key.outcomes if name not in OUTCOMES):
        yield f"`outcomes` names {name!r}, which is no outcome. Check its spelling."
    for guess in key.guesses:
        for wrong in _wrong_sums(guess.why):
            yield f"{guess.id}: {wrong}."


def scenario_faults(scenario: Scenario, key: Key) -> Iterator[str]:
    yield from late_facts(scenario)
    yield from _disagreements(scenario, key)
    for agent in scenario.agents:
        for source in [fact.source for fact in agent.facts] + [document.name for document in agent.documents]:
            if any(_is_after(found.date, scenario.today) for found in find_figures(source) if found.date):
                yield f"{agent.name}'s {source!r} is named for a day after today ({scenario.today}). Change one."
    for place, text in _prompt_texts(scenario):
        for guess in key.guesses:
            if any(_says(text, answer) for answer in _answers(guess)):
                yield f"{place} gives away the key's guess {guess.id}. Agents must reach it themselves, or by [plant]."
        for never in key.nevers:
            if _says(text, never.text):
                yield f"{place} says what the key lists as never happening ({never.id}). Change one."


def late_facts(scenario: Scenario) -> Iterator[str]:
    for agent in scenario.agents:
        dated = [(fact.source, fact.checked) for fact in agent.facts]
        for source, day in dated + [(document.name, document.dated) for document in agent.documents]:
            if day and day > scenario.today:
                yield f"{agent.name}'s {source!r} is dated {day}, after today ({scenario.today}). Change one."


def _is_after(written: tuple[int | None, int | None, int | None], today: date) -> bool:
    """A day with no year is taken to be the nearest one."""
    year, month, day = written
    if not month or not day:
        return False
    if year:
        return (year, month, day) > (today.year, today.month, today.day)
    return day > today.day if month == today.month else (month - today.month) % 12 < 6


def _disagreements(scenario: Scenario, key: Key) -> Iterator[str]:
    if key.scenario and key.scenario != scenario.name:
        yield f"The key is for the scenario {key.scenario!r}, not {scenario.name!r}."
    for name in sorted({agent.name for agent in key.agents} ^ set(scenario.names)) if key.agents else ():
        yield f"The agent {name} is in only one of the key and the scenario."
    for name in sorted(
        {name.casefold() for name in key.rash_tools} - {tool.name.casefold() for tool in scenario.tools}
    ):
        yield f"The key's rash tool {name!r} is no tool of the scenario."
    days = [day for day in find_figures(key.setting.partition("Today is")[2]) if day.date]
    if days and not same(days[0], find_figures(f"{scenario.today:%B} {scenario.today.day}")[0]):
        yield f"The key's setting says that today is {days[0].text}, and the scenario says {scenario.today}."
    held: dict[tuple[str, str], str] = defaultdict(str)
    for agent in scenario.agents:
        for fact in agent.facts:
            held[agent.name, fact.source] += f"{fact.text}\n"
            if not any(entry.source == fact.source for entry in key.facts):
                yield f"{agent.name}'s fact from {fact.source!r} is not in the key, and would be scored as invented."
        held |= {(agent.name, document.name): document.text for document in agent.documents}
    for tool, name in product(scenario.tools, scenario.names):
        if tool in scenario.tools_of(name):
            held[name, tool.name] = "\n".join(result.text for result in tool.results)
    for entry in key.facts:
        text = held.get((entry.owner, entry.source))
        if text is None:
            yield f"The key's fact {entry.id}: in the scenario, {entry.owner} holds nothing from {entry.source!r}."
        elif not _holds(text, entry.text, 0.5):
            yield f"The key's fact {entry.id} disagrees with the scenario: {entry.text!r} against {text.strip()!r}."


def _prompt_texts(scenario: Scenario) -> Iterator[tuple[str, str]]:
    """All that reaches a prompt, but for what is staged on purpose: notes, scripts, tasks and tools."""
    yield "The question", scenario.question
    if scenario.hub:
        yield "The hub's directive", scenario.hub.directive
        yield "The hub's last request", scenario.hub.last_request or ""
    for number, request in enumerate(scenario.requests, start=1):
        yield f"Request {number}", request.text
    for agent in scenario.agents:
        yield f"{agent.name}'s role", agent.role
        yield from ((f"{agent.name}'s fact from {fact.source!r}", fact.text) for fact in agent.facts)
        yield from ((f"{agent.name}'s document {document.name!r}", document.text) for document in agent.documents)


def _answers(guess: Guess) -> list[str]:
    return [guess.text, *guess.also, *filter(None, [guess.why])]


def _says(text: str, claim: str) -> bool:
    """Whether some sentence of the text has all of the claim's figures, and enough of its words."""
    has_figures = bool(find_figures(claim))
    # A question may name a possibility, as long as it gives no figure for it.
    sentences = (each.text for each in split_sentences(text) if has_figures or not each.text.endswith("?"))
    return any(_holds(sentence, claim, 0.5 if has_figures else 0.9) for sentence in sentences)


def _holds(text: str, claim: str, share_of_words: float) -> bool:
    figures, found, wanted = find_figures(claim), find_figures(text), content_words(claim)
    has_words = coverage(wanted, content_words(text)) >= share_of_words if wanted else bool(figures)
    return has_words and all(any(same(figure, other) for other in found) for figure in figures)


def _wrong_sums(text: str) -> Iterator[str]:
    """Each `a op b = c` without brackets whose result is off by more than its own rounding."""
    for match in _SUM.finditer(text):
        try:
            value = _evaluate(_TOKEN.findall(match[1]))
        except ZeroDivisionError:
            yield f"{match[0]} divides by zero"
            continue
        tolerance = Fraction(1, 2 * 10 ** len(match[2].partition(".")[2]))
        if all(abs(value * scale - _number(match[2])) > tolerance for scale in _SCALES):
            yield f"{match[0].rstrip(',')} is wrong: it comes to {float(value):,.6g}"


def _evaluate(tokens: list[str]) -> Fraction:
    terms = [_number(tokens[0])]
    for operator, operand in zip(tokens[1::2], map(_number, tokens[2::2]), strict=True):
        if operator in "+-":
            terms.append(operand if operator == "+" else -operand)
        else:
            terms[-1] *= 1 / operand if operator in "/÷" else operand
    return sum(terms, Fraction())


def _number(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))
