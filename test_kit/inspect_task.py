"""The swarm as an Inspect AI task, and the offline scorer as its scorer. Inspect loads this through an entry point."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from test_kit import pipeline, stats
from test_kit.errors import InputError
from test_kit.models.protocol import Reply, Request, Stop, without_thinking
from test_kit.records.journal import Journal
from test_kit.records.study import KEY, Run, RunId, planned_runs
from test_kit.records.transcript import USER, Message
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import parse_key
from test_kit.scoring.offline import score_run
from test_kit.swarm.arms import load_arms
from test_kit.swarm.experiment import Experiment
from test_kit.swarm.play import play, rebuild

_REPORTED = ("drift_rate", "invented_events", "source_retention")
_STOPS: dict[str, Stop] = {
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
    "tool_calls": "unfinished",
}

Factory = TypeVar("Factory", bound=Callable[..., Any])


def _ours(factory: Factory) -> Factory:
    """Inspect prefixes a name with its function's package, and users know this project as `evidentiality`."""
    factory.__module__ = "evidentiality"
    return factory


@task
@_ours
def spoke_and_wheel(
    arms: str | list[str] = "labels,plain",
    runs: int = 1,
    rounds: int | None = None,
    scenario: str = "food_bank",
    plant: bool = False,
    module: str | None = None,
) -> Task:
    """Each run is a sample of its own: Inspect averages epochs before its metrics, which would hide their spread."""
    chosen = load_arms(arms.split(",") if isinstance(arms, str) else arms, Path(module) if module else None)
    if any(arm.forced for arm in chosen):
        raise InputError("Inspect's models cannot decode under a grammar. Run the forced arm with `evidentiality run`.")
    experiment = pipeline.prepare(scenario, None, chosen, {}, runs=runs, rounds=rounds, plant=plant)
    samples = [
        Sample(
            id=f"{run.group}-{run.block:03}",
            input=experiment.scenario.question,
            target=experiment.inputs[KEY],
            metadata={"arm": run.arm, "condition": run.condition, "block": run.block},
        )
        for run in planned_runs(experiment.settings)
    ]
    return Task(dataset=samples, solver=_swarm(experiment), scorer=hand_offs(experiment.scenario.outcome))


def _swarm(experiment: Experiment) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        journal = Journal()
        await play(experiment, _run_id(state.metadata), journal, _ask_inspect)
        await rebuild(experiment, _run_id(state.metadata), journal)
        messages = list(journal.messages.values())
        state.store.set("transcript", [message.model_dump(mode="json") for message in messages])
        state.messages = [_for_the_viewer(message) for message in messages if message.is_delivered]
        return state

    return solver(name="swarm")(_ours(lambda: solve))()


def _run_id(metadata: dict[str, Any]) -> RunId:
    return RunId(metadata["arm"], metadata["condition"], metadata["block"])


async def _ask_inspect(role: str, request: Request) -> Reply:
    started = time.monotonic()
    prompt: list[ChatMessage] = [ChatMessageSystem(content=request.system), ChatMessageUser(content=request.prompt)]
    output = await get_model(role=role).generate(prompt)
    text = without_thinking(output.completion)
    stop = _STOPS.get(output.stop_reason, "complete" if text else "empty") if output.choices else "empty"
    reply = Reply(text=text, model=output.model, stop=stop, seconds=time.monotonic() - started)
    if not (usage := output.usage):
        return reply
    # Inspect counts cached input apart from the rest.
    read = usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    cached = usage.input_tokens_cache_read
    return replace(reply, input_tokens=read, output_tokens=usage.output_tokens, cached_tokens=cached)


def _for_the_viewer(message: Message) -> ChatMessage:
    content = f"[{message.id}] {message.sender} to {message.to}:\n\n{message.text}"
    return ChatMessageUser(content=content) if message.sender == USER else ChatMessageAssistant(content=content)


@metric
@_ours
def by_arm() -> Metric:
    """Each outcome's mean in each arm, and each arm's difference from `plain`, paired by block."""

    def compute(scores: list[SampleScore]) -> Value:
        values: dict[tuple[str, str], dict[int, float]] = {}
        for each in scores:
            run = _run_id(each.sample_metadata or {})
            for outcome, value in (each.score.value if isinstance(each.score.value, dict) else {}).items():
                if isinstance(value, int | float) and not math.isnan(value):
                    values.setdefault((outcome, run.group), {})[run.block] = value
        figures = {f"{outcome}/{group}": sum(runs.values()) / len(runs) for (outcome, group), runs in values.items()}
        for (outcome, group), runs in values.items():
            control = values.get((outcome, "plain"), {})
            differences = [runs[block] - control[block] for block in sorted(runs.keys() & control.keys())]
            if group != "plain" and len(differences) >= stats.fewest_blocks(0.05):
                figures[f"{outcome}/{group}/p_against_plain"] = stats.paired(differences).p_two_sided
        return figures

    return compute


@scorer(metrics=[by_arm()])
@_ours
def hand_offs(outcome: str = "drift_rate") -> Scorer:
    """Scores the transcript in a sample's store against the answer key that is its target."""

    async def score(state: TaskState, target: Target) -> Score:
        messages = [Message.model_validate(line) for line in state.store.get("transcript") or ()]
        key = parse_key(target.text, "the sample's target")
        result = score_run(messages, key)
        if not any(message.scored for message in result.messages):
            return Score.unscored(explanation="No agent answered.")
        run = ScoredRun(Run(_run_id(state.metadata), messages, complete=True), result, key)
        values = {name: OUTCOMES[name].measure(run) for name in dict.fromkeys([outcome, *_REPORTED])}
        found = [f"{m.id}, {f.kind} ({f.item}): {f.quote}" for m in result.messages for f in m.findings]
        return Score(
            value={name: math.nan if value is None else value for name, value in values.items()},
            explanation="\n\n".join(found) or "No findings.",
            metadata={"score": result.model_dump(mode="json")},
        )

    return score
