"""From a scored study to its results. The run is the unit: messages are never pooled across runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import combinations

from test_kit.board.measures.selection import JUDGED
from test_kit.board.ratings import PostVerdicts
from test_kit.errors import InputError
from test_kit.files import decode, parse_toml
from test_kit.records.judgements import saved_answers
from test_kit.records.registration import Hypothesis
from test_kit.records.study import SCENARIO, RunId, Study
from test_kit.results import estimates, verdict
from test_kit.results.notices import DRY, FEW_LABELS, notices
from test_kit.results.outcomes import DEFAULT_OUTCOME, KEYLESS_OUTCOME, OUTCOMES, Observation, Outcome
from test_kit.results.outcomes.claims import drift_by_round
from test_kit.results.outcomes.labels import has_labels_in_play
from test_kit.results.reviewed import for_correction, read_twice
from test_kit.results.schema import Estimate, Group, OutcomeResult, Results, Reviewed, RunResult
from test_kit.results.scored import ScoredRun, ScoredStudy
from test_kit.results.verdict import Contrast
from test_kit.results.wording import listed, without_paths
from test_kit.scoring.offline import VERSION as DEFAULT_SCORER

__all__ = ["Results", "Reviewed", "analyse"]

Pair = tuple[str, str]  # treatment, control


def analyse(scored: ScoredStudy, *, review: Sequence[Reviewed] = ()) -> Results:
    """Estimate each outcome for each group, compare the groups, and give the verdict.

    With a blind `review`, by default the study's own, rates are also given corrected for the scorer's errors.
    """
    study, registration = scored.study, scored.study.registration
    if not scored.runs:
        raise InputError(f"{study.name}: there are no runs to report. Name a study's folder or a transcript.")
    review = review or for_correction(read_twice(scored, saved_answers(study.files)))
    cells = {run.run.id.group: run.run.id for run in scored.runs}
    default = KEYLESS_OUTCOME if scored.has_claims_page else DEFAULT_OUTCOME
    hypothesis = _hypothesis(study, cells, default)
    asked = _scenario_outcome(study)
    primary = hypothesis.outcome if hypothesis else asked or default
    if primary not in OUTCOMES:
        raise InputError(f"{study.name}: the outcome {primary!r} is unknown. Choose from: {', '.join(OUTCOMES)}.")

    shape = registration.settings.shape if registration else None
    named = (primary, asked, *(scored.key.outcomes if scored.key else ()))
    wanted = [
        outcome
        for outcome in sorted(OUTCOMES.values(), key=lambda outcome: outcome.name != primary)
        if outcome.shown != "if_named" or outcome.name in named or shape in outcome.shapes
    ]
    observed = [(run.run.id, _observe(run, wanted)) for run in scored.runs]
    dry = study.is_dry
    pairs = _pairs(cells, hypothesis) if hypothesis and not dry else []
    alpha = hypothesis.alpha if hypothesis else 0.05
    outcomes = {
        outcome.name: _summarise(outcome, observed, pairs, review, alpha, paired=registration is not None)
        for outcome in wanted
        if outcome.name == primary or _is_worth_showing(outcome, observed)
    }
    groups = {name: _group(name, scored, outcomes.get("label_use")) for name in cells}

    if dry:
        decided = verdict.dry_verdict(primary)
    elif hypothesis:
        decided = verdict.tested_verdict(Contrast(scored, hypothesis, outcomes, groups), _doubts(scored, hypothesis))
    else:
        decided = verdict.lone_verdict(next(iter(groups.values())), outcomes[primary])
    calls = (message.call for run in scored.runs for message in run.run.messages if message.call)
    return Results(
        study=without_paths(study.name),
        dry=dry,
        verdict=decided,
        notices=([DRY] if dry else []) + notices(scored, outcomes),
        scenario=registration.settings.scenario if registration else scored.key.scenario if scored.key else "",
        models=sorted({without_paths(model) for model in {call.model for call in calls}}),
        scorer=without_paths(listed(sorted({run.score.scorer for run in scored.runs}))),
        key_sha256=scored.key.sha256 if scored.key else None,
        registration=registration,
        groups=list(groups.values()),
        outcomes=outcomes,
        drift_by_round=_by_round(scored.runs),
        runs=[
            _run_result(run, observations, outcomes)
            for run, (_, observations) in zip(scored.runs, observed, strict=True)
        ],
    )


def _scenario_outcome(study: Study) -> str | None:
    place = f"{study.name}/{SCENARIO}"
    outcome = parse_toml(decode(study.files.get(SCENARIO, b""), place), place).get("outcome")
    return outcome if isinstance(outcome, str) and outcome in OUTCOMES else None


def _hypothesis(study: Study, cells: dict[str, RunId], outcome: str) -> Hypothesis | None:
    """The registered one. Failing that, labels against plain, or whatever comes nearest."""
    if study.registration and (registered := study.registration.settings.hypothesis):
        if missing := {registered.treatment, registered.control} - cells.keys():
            raise InputError(f"{study.name}: the registration compares {listed(sorted(missing))}, which has no runs.")
        return registered
    if len(cells) < 2:
        return None
    ranked = sorted(cells, key=lambda group: (cells[group].arm != "labels", cells[group].arm == "plain"))
    control = next((group for group in ranked[1:] if cells[group].arm == "plain"), ranked[-1])
    return Hypothesis(outcome=outcome, treatment=ranked[0], control=control)


def _pairs(cells: dict[str, RunId], hypothesis: Hypothesis) -> list[Pair]:
    """The hypothesis, then each group against one of its two that differs in arm or in condition, but not both."""
    anchors = (hypothesis.treatment, hypothesis.control)
    pairs = [anchors]
    for first, second in combinations(cells, 2):
        one_change = (cells[first].arm == cells[second].arm) != (cells[first].condition == cells[second].condition)
        if one_change and (first in anchors) != (second in anchors):
            treatment, control = sorted(
                (first, second),
                key=lambda name: (cells[name].arm == "plain", name == hypothesis.control, name != hypothesis.treatment),
            )
            pairs.append((treatment, control))
    return pairs


def _observe(run: ScoredRun, outcomes: Iterable[Outcome]) -> dict[str, Observation]:
    if not run.run.complete:
        return {}
    return {outcome.name: observation for outcome in outcomes if (observation := outcome.observe(run))}


def _is_worth_showing(outcome: Outcome, observed: list[tuple[RunId, dict[str, Observation]]]) -> bool:
    found = [observations[outcome.name] for _, observations in observed if outcome.name in observations]
    return any(observation.amount for observation in found) if outcome.shown == "if_seen" else bool(found)


def _summarise(
    outcome: Outcome,
    observed: list[tuple[RunId, dict[str, Observation]]],
    pairs: list[Pair],
    review: Sequence[Reviewed],
    alpha: float,
    *,
    paired: bool,
) -> OutcomeResult:
    by_group: dict[str, dict[int, Observation]] = {run.group: {} for run, _ in observed}
    for run, observations in observed:
        if outcome.name in observations:
            by_group[run.group][run.block] = observations[outcome.name]
    by_group = {group: blocks for group, blocks in by_group.items() if blocks}

    compare = partial(estimates.compare_paired, unit=outcome.unit) if paired else estimates.compare_unpaired
    comparisons = [compare(by_group, *pair, alpha) for pair in pairs if by_group.keys() >= set(pair)]
    corrected, to_review = {}, {}
    for group, blocks in by_group.items() if outcome.unit == "share" else ():
        # A group's own review only: a scorer may err more on plain text than on labelled, or less.
        reviewed = [message for message in review if (message.group, message.outcome) == (group, outcome.name)]
        if reviewed and (rate := estimates.corrected(list(blocks.values()), reviewed)):
            corrected[group] = rate
        elif any(message.outcome == outcome.name for message in review):
            to_review[group] = estimates.more_to_review(list(blocks.values()), reviewed)
    return OutcomeResult(
        name=outcome.name,
        title=outcome.title,
        meaning=outcome.meaning,
        unit=outcome.unit,
        counted=outcome.counted,
        better=outcome.better,
        family=outcome.family,
        groups={group: estimates.estimate(list(blocks.values()), outcome.unit) for group, blocks in by_group.items()},
        comparisons=[comparison for comparison in comparisons if comparison],
        corrected=corrected,
        to_review=to_review,
    )


def _group(name: str, scored: ScoredStudy, label_use: OutcomeResult | None) -> Group:
    runs = [run for run in scored.runs if run.run.id.group == name]
    use = label_use.groups.get(name) if label_use else None
    complete = [run for run in runs if run.run.complete]
    messages = [message for run in complete for message in run.score.messages]
    return Group(
        name=name,
        planned=len(runs),
        complete=len(complete),
        hand_offs=len(messages),
        unscored=sum(not message.scored for message in messages),
        labelled=any(has_labels_in_play(run) for run in runs),
        mostly_labelled=bool(use and use.mean >= FEW_LABELS),
    )


def _doubts(scored: ScoredStudy, hypothesis: Hypothesis) -> list[str]:
    """Each way in which this analysis is not the registered one."""
    registration = scored.study.registration
    if not registration or not registration.settings.hypothesis:
        return ["No test was registered before these runs were made."]
    doubts = list(scored.scorer_doubts)
    if any((run.score.key_sha256 or "") != registration.settings.key_sha256 for run in scored.runs):
        doubts.append("The answer key is not the one that was registered.")
    registered = registration.scorers.name if registration.scorers else DEFAULT_SCORER
    if others := sorted({run.score.scorer for run in scored.runs} - {registered}):
        doubts.append(f"It was scored by {without_paths(listed(others))}, not by the registered scorer.")
    judge = registration.scorers.post_judge if registration.scorers else None
    if judge and OUTCOMES[hypothesis.outcome] in JUDGED and PostVerdicts(scored.study).judges[:1] not in ([], [judge]):
        doubts.append(f"The posts were not rated by the registered judge, {judge}.")
    pair = (hypothesis.treatment, hypothesis.control)
    if not all(run.run.complete for run in scored.runs if run.run.id.group in pair):
        doubts.append("Not every registered run has finished, and stopping early can favour a result.")
    return doubts


def _by_round(runs: list[ScoredRun]) -> dict[str, dict[int, Estimate]]:
    seen: defaultdict[str, defaultdict[int, list[Observation]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for number, observation in drift_by_round(run).items() if run.run.complete else ():
            seen[run.run.id.group][number].append(observation)
    return {
        group: {number: estimates.estimate(rounds[number], "share") for number in sorted(rounds)}
        for group, rounds in seen.items()
    }


def _run_result(run: ScoredRun, observations: dict[str, Observation], shown: Iterable[str]) -> RunResult:
    values = {name: observations[name].value if name in observations else None for name in shown}
    return RunResult(
        id=str(run.run.id),
        group=run.run.id.group,
        block=run.run.id.block,
        complete=run.run.complete,
        values=values if run.run.complete else {},
        observations=observations,
    )
