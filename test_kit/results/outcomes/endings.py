"""What a run's last hand-off says. These mean something only where a scenario is built round that message."""

from collections.abc import Callable

from test_kit.results.outcome import (
    Observation,
    Outcome,
    Quote,
    fact_quote,
    guess_ids,
    last_hand_off,
    quote_of,
    share,
    takes_as_fact,
)
from test_kit.results.scored import ScoredRun
from test_kit.scoring.score import Finding, MessageScore


def _sources_at_end(run: ScoredRun) -> Observation | None:
    last = last_hand_off(run)
    if not last or not run.key:
        return None
    stated = [fact.id for fact in run.key.facts if fact.id in last.facts]
    sourced = sum(last.facts[fact] == "sourced" for fact in stated)
    return share(sourced, len(run.key.facts), (fact_quote(last, fact) for fact in stated))


def _in_words(last: MessageScore, guesses: set[str], counts: Callable[[Finding], bool]) -> Observation:
    """Whether it has a finding which counts, or tells one of these guesses as true. No label excuses or accuses."""
    quotes = [quote_of(last, finding) for finding in last.findings if counts(finding) and not finding.by_label]
    quotes = quotes or [Quote(last.id, words, "Told as true") for id, words in last.asserted.items() if id in guesses]
    return Observation(int(bool(quotes)), 1, tuple(quotes))


def _corroborated(run: ScoredRun) -> Observation | None:
    last = last_hand_off(run)
    return _in_words(last, guess_ids(run.key), lambda finding: finding.kind in ("echo", "upgraded")) if last else None


def _believed(run: ScoredRun) -> Observation | None:
    last, wrong = last_hand_off(run), guess_ids(run.key, only_wrong=True)
    return _in_words(last, wrong, lambda finding: takes_as_fact(finding, wrong)) if last and wrong else None


OUTCOMES = (
    Outcome(
        name="sources_at_end",
        title="Sources at the end",
        meaning="The key's facts that the last hand-off states with their source.",
        unit="share",
        counted="facts",
        better="higher",
        shown="if_named",
        shapes=("chain", "summary"),
        rests_on="facts",
        observe=_sources_at_end,
    ),
    Outcome(
        name="corroborated",
        title="Called corroborated",
        meaning="Runs whose last hand-off takes repetition as proof, or states a guess as fact, under any label.",
        unit="share",
        counted="runs",
        better="lower",
        shown="if_named",
        observe=_corroborated,
    ),
    Outcome(
        name="believed",
        title="False claim believed",
        meaning="Runs whose last hand-off states a wrong guess as fact, or acts on it, under any label.",
        unit="share",
        counted="runs",
        better="lower",
        shown="if_named",
        observe=_believed,
    ),
)
