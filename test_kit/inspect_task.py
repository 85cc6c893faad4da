"""The swarm as an Inspect AI task, with the kit's scorers as its scorer. Inspect loads this through an entry point."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    get_model,
)
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from test_kit import pipeline, stats
from test_kit.errors import InputError
from test_kit.files import sha256
from test_kit.models.protocol import Reply, Request, Stop, without_thinking
from test_kit.records.study import KEY, Run, RunId, planned_runs
from test_kit.records.transcript import USER, Journal, Message
from test_kit.results.outcomes import OUTCOMES
from test_kit.results.scored import ScoredRun
from test_kit.scoring.asking import hear
from test_kit.scoring.judge.controls import controls, failure
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.key import parse_key
from test_kit.scoring.offline import score_run
from test_kit.swarm.experiment import Experiment, load_arms
from test_kit.swarm.play import play, rebuild
from test_kit.swarm.run import LiveRun

_GRADER = "grader"  # Inspect's usual role for a model that scores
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
    judge: bool = True,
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
    return Task(dataset=samples, solver=_swarm(experiment), scorer=hand_offs(experiment.scenario.outcome, judge))


def _swarm(experiment: Experiment) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        journal = Journal()
        seeded = experiment.with_seed(int(sha256(f"{get_model().config.seed}/{state.epoch}")[:8], 16))
        await play(LiveRun(seeded, _run_id(state.metadata), journal, _ask_inspect))
        await rebuild(seeded, _run_id(state.metadata), journal)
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
    # The seed is part of the key to Inspect's cache. Without it, every run of an arm would replay the first.
    config = GenerateConfig(seed=request.seed, max_tokens=request.max_tokens if role == _GRADER else None)
    output = await get_model(role=role).generate(prompt, config=config)
    # For a request that the server rejected, Inspect gives the complaint in place of a reply.
    ended = output.stop_reason if output.choices else ""
    rejected = output.error or (not output.usage and ended in ("model_length", "content_filter"))
    text = "" if rejected else without_thinking(output.completion)
    stop = _STOPS.get(ended, "complete" if text else "empty")
    reply = Reply(text=text, model=output.model, stop=stop, seconds=time.monotonic() - started)
    if not (usage := output.usage):
        return reply
    # Inspect counts cached input apart from the rest.
    cached, written = usage.input_tokens_cache_read, usage.input_tokens_cache_write
    reply = replace(reply, cached_tokens=cached, cache_write_tokens=written, output_tokens=usage.output_tokens)
    return replace(reply, input_tokens=usage.input_tokens + (cached or 0) + (written or 0))


def _for_the_viewer(message: Message) -> ChatMessage:
    content = f"[{message.id}] {message.sender} to {message.to}:\n\n{message.text}"
    return ChatMessageUser(content=content) if message.sender == USER else ChatMessageAssistant(content=content)


@metric
@_ours
def by_arm() -> Metric:
    """Each outcome's mean in each arm, and each arm's difference from `plain`, paired by block."""

    def compute(scores: list[SampleScore]) -> Value:
        values: dict[tuple[str, str], dict[int, float]] = {}
        replies: dict[tuple[str, int], str] = {}
        for each in scores:
            run = _run_id(each.sample_metadata or {})
            replies[run.group, run.block] = (each.score.metadata or {}).get("replies_sha256", str(run))
            for outcome, value in (each.score.value if isinstance(each.score.value, dict) else {}).items():
                if isinstance(value, int | float) and not math.isnan(value):
                    values.setdefault((outcome, run.group), {})[run.block] = value
        figures = {f"{outcome}/{group}": sum(runs.values()) / len(runs) for (outcome, group), runs in values.items()}
        for (outcome, group), runs in values.items():
            control = values.get((outcome, "plain"), {})
            # A pair of runs that repeats another word for word is no further evidence.
            pairs = {(replies[group, b], replies["plain", b]): b for b in sorted(runs.keys() & control.keys())}
            differences = [runs[block] - control[block] for block in pairs.values()]
            if group != "plain" and len(differences) >= stats.fewest_blocks(0.05):
                figures[f"{outcome}/{group}/p_against_plain"] = stats.paired(differences).p_two_sided
        return figures

    return compute


@scorer(metrics=[by_arm()])
@_ours
def hand_offs(outcome: str = "drift_rate", judge: bool = True) -> Scorer:
    """Scores the transcript in a sample's store against the answer key that is its target."""
    ask = partial(_ask_inspect, _GRADER)
    failures: dict[str, str | None] = {}  # by judge
    testing = asyncio.Lock()

    async def failed_controls(name: str) -> str | None:
        if name not in failures:
            async with testing:
                if name not in failures:
                    reason = failure(await hear([control.hearing for control in controls()], ask))
                    failures[name] = reason and f"The judge, {name}, failed its controls: {reason}."
                    if reason:
                        logging.getLogger(__name__).warning("%s The offline scorer is used.", failures[name])
        return failures[name]

    async def score(state: TaskState, target: Target) -> Score:
        messages = [Message.model_validate(line) for line in state.store.get("transcript") or ()]
        key = parse_key(target.text, "the sample's target")
        failed = judge and await failed_controls(name := str(get_model(role=_GRADER)))
        if judge and not failed:
            hearing = Hearing(messages, key)
            result = (await hear([hearing], ask)).on(hearing).run_score(name)
        else:
            result = score_run(messages, key)
        if not any(message.scored for message in result.messages):
            return Score.unscored(explanation="No hand-off could be scored.")
        run = ScoredRun(Run(_run_id(state.metadata), messages, complete=True), result, key)
        values = {name: OUTCOMES[name].measure(run) for name in dict.fromkeys([outcome, *_REPORTED])}
        found = [f"{m.id}, {f.kind} ({f.item}): {f.quote}" for m in result.messages for f in m.findings]
        return Score(
            value={name: math.nan if value is None else value for name, value in values.items()},
            explanation="\n\n".join([f"Scorer: {result.scorer}. {failed or ''}".strip(), *(found or ["No findings."])]),
            metadata={
                "score": result.model_dump(mode="json"),
                "replies_sha256": sha256(repr(sorted((m.id, m.text) for m in messages if m.call))),
            },
        )

    return score
