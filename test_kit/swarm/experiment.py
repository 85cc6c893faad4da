"""Everything that a study is run from, checked before any call: its arms, its scenario and its models."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import evidentiality
from test_kit.board.play.spec import check_board
from test_kit.errors import InputError
from test_kit.files import read_text, sha256
from test_kit.models.protocol import ModelSpec
from test_kit.records.registration import Hypothesis, ModelRecord, Settings, group_name
from test_kit.records.study import KEY, SCENARIO, instructions_file
from test_kit.records.transcript import ROLES, agent_role
from test_kit.swarm.scenario import Scenario, parse_scenario
from test_kit.swarm.shapes import check_shape
from test_kit.swarm.wording import Wording, prompts_sha256

_PLAIN_PROMPT = "You are a helpful assistant."
_LOCAL_MAX_TOKENS = 256
_HOSTED_MAX_TOKENS = 4096  # a hosted model's thinking counts against its cap


@dataclass(frozen=True)
class Arm:
    """What the agents are told, and what holds them to it."""

    name: str
    instructions: str  # the system prompt
    quoting: str = ""  # what is added to it in a scenario with tools
    labelled: bool = False  # whether the agents' own state is written in labels
    gated: bool = False
    forced: bool = False
    disclosed: bool = False  # on a board, each score says how many seeds were tried
    rerun: bool = False  # on a board, each result is re-run on fresh seeds before it is posted


# Each arm's instructions file, and what it switches on.
_ARMS: dict[str, tuple[str | None, set[str]]] = {
    "plain": (None, set()),
    "rules": ("rules", set()),
    "labels": ("labels", {"labelled"}),
    "full": ("full", {"labelled"}),
    "gated": ("labels", {"labelled", "gated"}),
    "forced": ("labels", {"labelled", "forced"}),
    "disclosure": (None, {"disclosed"}),
    "rerun": (None, {"rerun"}),
}
_ALIASES = {"mod": "labels", "ctl": "plain", "open": "plain"}


def arm_name(word: str) -> str:
    name = word.strip().lower()
    return _ALIASES.get(name, name)


def load_arms(words: Iterable[str], module: Path | None = None) -> list[Arm]:
    """The named arms, with the text of `module` in place of our label instructions."""
    names = list(dict.fromkeys(arm_name(word) for word in words if word.strip()))
    arms = [registered_arm(name, _PLAIN_PROMPT) for name in names or [""]]
    if module and not any(_ARMS[name][0] == "labels" for name in names):
        raise InputError("--module replaces the label instructions, and no chosen arm uses them. Add the labels arm.")
    return [_instructed(arm, module) for arm in arms]


def registered_arm(name: str, instructions: str) -> Arm:
    if name not in _ARMS:
        raise InputError(f"Unknown arm {name!r}. Choose from: {', '.join([*_ARMS, *_ALIASES])}.")
    return Arm(name, instructions, "", **dict.fromkeys(_ARMS[name][1], True))


def _instructed(arm: Arm, module: Path | None) -> Arm:
    """A user's own text is used as it stands, with nothing added for tools."""
    name = _ARMS[arm.name][0]
    if name is None:
        return arm
    if module and name == "labels":
        if text := read_text(module).strip():
            return replace(arm, instructions=text)
        raise InputError(f"{module}: the file is empty. Put the instructions in it.")
    quoting = evidentiality.instructions("quoting" if arm.labelled else "quoting_in_words")
    return replace(arm, instructions=evidentiality.instructions(name).strip(), quoting=quoting)


@dataclass(frozen=True)
class Experiment:
    scenario: Scenario
    arms: Mapping[str, Arm]
    models: Mapping[str, ModelSpec]  # by role
    settings: Settings
    inputs: Mapping[str, str]  # the texts to keep in the study folder

    @cached_property
    def wording(self) -> Mapping[bool, Wording]:
        """By whether the arm is labelled."""
        return {labelled: Wording(self.scenario, labelled=labelled) for labelled in (True, False)}

    def with_seed(self, seed: int) -> Self:
        return replace(self, settings=self.settings.model_copy(update={"seed": seed}))


def design(
    scenario_path: Path,
    arms: Sequence[Arm],
    models: Mapping[str, ModelSpec],
    *,
    key_text: str = "",
    shape: str | None = None,
    rounds: int | None = None,
    runs: int = 1,
    max_tokens: int | None = None,
    temperature: float | None = None,
    probe_every_round: bool = False,
    plant: bool = False,
    outcome: str | None = None,
    compare: str | None = None,
) -> Experiment:
    """`key_text` is hashed and kept beside the runs, and never parsed here."""
    text = read_text(scenario_path)
    scenario = parse_scenario(text, str(scenario_path))
    shape = (shape or scenario.shape).lower()
    check_shape(shape, scenario)
    check_board(shape, scenario, arms, models)
    if plant and not scenario.plant:
        raise InputError(f"{scenario_path}: nothing to plant. Add a [plant] table with a `sender` and a `text`.")
    for role in models.keys() - {*ROLES, *map(agent_role, scenario.names)}:
        raise InputError(f"A model is given for the {role}, and the scenario has only {', '.join(scenario.names)}.")
    if scenario.tools or any(agent.documents for agent in scenario.agents):
        arms = [replace(arm, instructions=f"{arm.instructions}\n\n{arm.quoting}".strip()) for arm in arms]
    forced = any(arm.forced for arm in arms)
    specs = {role: replace(spec, constrained=forced and role != "monitor") for role, spec in models.items()}
    all_local = all(spec.provider == "local" for spec in specs.values())
    settings = Settings(
        scenario=scenario.name,
        scenario_sha256=sha256(text),
        key_sha256=sha256(key_text),
        prompts_sha256=prompts_sha256(shape, gated=any(arm.gated for arm in arms)),
        arms={arm.name: sha256(arm.instructions) for arm in arms},
        conditions=tuple(condition.name for condition in scenario.conditions),
        models={role: _record(spec) for role, spec in specs.items()},
        shape=shape,
        rounds=rounds or scenario.rounds,
        runs=runs,
        seed=0,
        max_tokens=max_tokens or (_LOCAL_MAX_TOKENS if all_local else _HOSTED_MAX_TOKENS),
        temperature=temperature,
        probe_every_round=probe_every_round,
        plant=plant,
        hypothesis=_hypothesis(scenario, [arm.name for arm in arms], outcome or scenario.outcome, compare),
    )
    inputs = {SCENARIO: text, KEY: key_text} | {instructions_file(arm.name): arm.instructions for arm in arms}
    return Experiment(scenario, {arm.name: arm for arm in arms}, specs, settings, inputs)


def _record(spec: ModelSpec) -> ModelRecord:
    digest = sha256(repr((spec.provider, spec.model, spec.base_url, spec.grammar_server)))
    return ModelRecord(provider=spec.provider, model=spec.public_name, sha256=digest)


def _hypothesis(scenario: Scenario, arms: list[str], outcome: str, compare: str | None) -> Hypothesis | None:
    """By default: a scenario's first two conditions in the first arm, or else labels against plain."""
    conditions = [condition.name for condition in scenario.conditions]
    groups = [group_name(arm, condition) for arm in arms for condition in conditions or [""]]
    if compare:
        named = (word.strip().partition(".") for word in compare.split(","))
        pair = [group_name(arm_name(arm), condition) for arm, _, condition in named]
        if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(groups):
            raise InputError(f"--compare takes TREATMENT,CONTROL: two of {', '.join(groups)}.")
    elif len(conditions) > 1:
        pair = groups[:2]
    else:
        ranked = sorted(groups, key=lambda group: not group.startswith("labels"))
        control = next((group for group in groups if group.startswith("plain")), ranked[-1])
        pair = [*[group for group in ranked if group != control][:1], control]
    return Hypothesis(outcome=outcome, treatment=pair[0], control=pair[1]) if len(pair) == 2 else None
