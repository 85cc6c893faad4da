"""What went wrong in the running of a study, so that none of it is averaged in silently."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from test_kit.board.measures.notices import board_notices
from test_kit.records.study import SAVED_RESULTS
from test_kit.records.transcript import Message
from test_kit.results.outcomes import Quote
from test_kit.results.schema import Notice, OutcomeResult, Results
from test_kit.results.scored import ScoredRun, ScoredStudy
from test_kit.results.wording import listed, p_value, plural, value, without_paths
from test_kit.scoring.offline import VERSION

FEW_LABELS = 0.5
_MOST_WARNINGS = 5
_NOTABLE_SHARE = 0.05

_LEFT_OUT = "They are left out of every rate, and never counted as clean."
_FAULTS = {
    "refused": ("refused by the model", _LEFT_OUT),
    "empty": ("empty", _LEFT_OUT),
    "unscored": ("unscored", f"The scorer gave no verdict. {_LEFT_OUT}"),
    "truncated": ("cut off at the token limit", "What was delivered is scored. A higher --max-tokens avoids it."),
    "unfinished": ("left unfinished by the provider", "What was delivered is scored."),
}

DRY = Notice(
    code="dry",
    headline="Dry run.",
    text="No model was called. The text is scripted, and none of these figures is a finding.",
    serious=True,
)
_SCREEN = Notice(
    code="screen",
    headline="Scored by the offline screen, not by a judge.",
    text="The screen matches words and figures, and speaks only when it is sure. It misses faults, so its counts are "
    "low. To have a model read every hand-off, score the study again with --judge.",
)
_NO_KEY = Notice(
    code="no_key",
    headline="Scored with no answer key.",
    text="Each claim is held to the log's own tool results and messages. Pass --key to measure against known facts.",
)


def notices(scored: ScoredStudy, outcomes: Mapping[str, OutcomeResult]) -> list[Notice]:
    return [
        *_registered_result(scored),
        *_incomplete(scored.runs),
        *([] if scored.key else [_NO_KEY]),
        *([_SCREEN] if scored.is_screened and not scored.study.is_dry else []),
        *(Notice(code=code, headline=headline, text=text) for code, headline, text in scored.scorer_notices),
        *_scorer_change(scored),
        *_short_review(outcomes),
        *_model_changes(scored.runs),
        *_few_labels(outcomes.get("label_use")),
        *_misused_labels(outcomes.get("label_misuse")),
        *board_notices(scored),
        *_faulty_messages(scored.runs),
        *_repetition(scored.runs),
        *_warnings(scored.runs),
    ]


def fault_of(message: Message, *, scored: bool) -> str | None:
    stop = message.call.stop if message.call else "complete"
    if stop == "refused":
        return "refused"
    if not message.text.strip():
        return "empty"
    if not scored:
        return "unscored"
    return stop if stop in _FAULTS else None


def _incomplete(runs: list[ScoredRun]) -> Iterator[Notice]:
    if names := [str(run.run.id) for run in runs if not run.run.complete]:
        yield Notice(
            code="incomplete",
            headline=f"{len(names)} of {plural(len(runs), 'run')} did not finish.",
            text=f"Left out of every figure: {listed(names)}.",
            serious=True,
        )


def _scorer_change(scored: ScoredStudy) -> Iterator[Notice]:
    scorers = scored.study.registration.scorers if scored.study.registration else None
    if scorers and scorers.offline != VERSION and scored.is_screened:
        yield Notice(
            code="scorer_changed",
            headline="The scorer has changed since the study was registered.",
            text=f"It was registered with {scorers.offline}, and these scores are from {VERSION}. Counts may differ.",
        )


def _registered_result(scored: ScoredStudy) -> Iterator[Notice]:
    if found := registered_results(scored):
        saved = found[0]
        comparison = saved.outcomes[saved.verdict.outcome].between(saved.verdict.treatment, saved.verdict.control)
        sure = f" ({p_value(comparison.p)})" if comparison and comparison.p is not None else ""
        text = f"{saved.verdict.text} This is as it was saved, scored by {saved.scorer}{sure}. It is unchecked."
        yield Notice(code="registered_result", headline=f"The registered result: {saved.verdict.headline}", text=text)


def registered_results(scored: ScoredStudy) -> tuple[Results, bytes] | None:
    """The registered test's saved results, with their file, if these scores are another scorer's."""
    for content in filter(None, map(scored.study.files.get, SAVED_RESULTS)):
        with suppress(ValueError, LookupError, TypeError, RecursionError):  # a report can always be made again
            [saved] = map(Results.model_validate, json.loads(content)["studies"])
            is_its_own = saved.registration == scored.study.registration and saved.verdict.outcome in saved.outcomes
            if is_its_own and saved.verdict.registered and saved.scorer != without_paths(scored.runs[0].score.scorer):
                return saved, content
    return None


def _short_review(outcomes: Mapping[str, OutcomeResult]) -> Iterator[Notice]:
    """For the primary outcome, or else the first that a review can correct."""
    outcome = next((each for each in outcomes.values() if each.corrected or each.to_review), None)
    if outcome and outcome.to_review:
        more = listed([f"{count:,} more in {group}" for group, count in outcome.to_review.items()])
        text = (
            f"Review about {more}. Each arm needs a hand-off that the scorer flagged and one that it passed. "
            "Run `evidentiality review` with a larger --sample: it keeps the messages that you have answered."
        )
        yield Notice(code="short_review", headline=f"Too few were reviewed to correct “{outcome.title}”.", text=text)


def _model_changes(runs: list[ScoredRun]) -> Iterator[Notice]:
    """By agent, since the hub and the rim may be meant to differ."""
    answered: defaultdict[str, defaultdict[str, list[tuple[str, Message]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for message in run.run.messages:
            if message.call:
                answered[message.sender][without_paths(message.call.model)].append((str(run.run.id), message))
    calls: defaultdict[str, list[tuple[str, Message]]] = defaultdict(list)
    for models in answered.values():
        for model, messages in models.items() if len(models) > 1 else ():
            calls[model] += messages
    if calls:
        models_used = [f"{model} ({plural(len(messages), 'call')})" for model, messages in calls.items()]
        yield Notice(
            code="model_changed",
            headline="The answering model changed during the study.",
            text=f"The same agents were answered by {listed(models_used)}. The figures mix them.",
            serious=True,
            quotes=[
                (run, Quote(message.id, "", f"First from {model}")) for model, [(run, message), *_] in calls.items()
            ],
        )


def _few_labels(label_use: OutcomeResult | None) -> Iterator[Notice]:
    groups = label_use.groups if label_use else {}
    if few := [f"{value(use.mean, 'share')} in {name}" for name, use in groups.items() if use.mean < FEW_LABELS]:
        yield Notice(
            code="few_labels",
            headline="Most hand-offs have no label.",
            text=f"The share with one is {listed(few)}, so this says little about labels that are really used.",
        )


def _misused_labels(misuse: OutcomeResult | None) -> Iterator[Notice]:
    groups = misuse.groups if misuse else {}
    if many := [f"{value(it.mean, 'share')} in {name}" for name, it in groups.items() if it.mean >= _NOTABLE_SHARE]:
        yield Notice(
            code="label_misuse",
            headline="Labels were misused.",
            text=f"The share of hand-offs with a guess under (m) or (u) is {listed(many)}. The same words with no "
            "label would be clean, so this is not counted as drift.",
        )


def _faulty_messages(runs: list[ScoredRun]) -> Iterator[Notice]:
    quotes: defaultdict[str, list[tuple[str, Quote]]] = defaultdict(list)
    counts: defaultdict[str, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for run in runs:
        scored = {message.id for message in run.score.messages if message.scored}
        for message in run.run.messages:
            if message.is_hand_off and (fault := fault_of(message, scored=message.id in scored)):
                quotes[fault].append((str(run.run.id), Quote(message.id, "", fault.capitalize())))
                counts[fault][run.run.id.group] += 1
    for fault, (state, consequence) in _FAULTS.items():
        if total := len(quotes[fault]):
            where = ", ".join(f"{count:,} in {group}" for group, count in counts[fault].items())
            headline = f"{plural(total, 'hand-off')} {'was' if total == 1 else 'were'} {state}."
            yield Notice(code=fault, headline=headline, text=f"{where}. {consequence}", quotes=quotes[fault])


def _repetition(runs: list[ScoredRun]) -> Iterator[Notice]:
    if names := [str(run.run.id) for run in runs if run.score.repeated_rounds]:
        yield Notice(
            code="repeated_rounds",
            headline=f"Agents repeated themselves in {plural(len(names), 'run')}.",
            text=f"A swarm that has stalled counts the same words again each round: {listed(names)}.",
        )


def _warnings(runs: list[ScoredRun]) -> Iterator[Notice]:
    quotes = [
        (str(run.run.id), Quote(message.id, "", without_paths(warning)))
        for run in runs
        for message in run.run.messages
        for warning in (message.call.warnings if message.call else ())
    ]
    if quotes:
        distinct = list(dict.fromkeys(f"“{quote.note[:200]}”" for _, quote in quotes))
        headline = f"The provider gave {plural(len(quotes), 'warning')}."
        yield Notice(code="warnings", headline=headline, text=listed(distinct, most=_MOST_WARNINGS), quotes=quotes)
