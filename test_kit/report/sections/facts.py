"""A dot for each fact in each run, filled if its source survived."""

from test_kit.report.view import Section, StudyView
from test_kit.results.outcome import fact_quote, last_hand_off, scored_messages
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import KeyFact
from test_kit.scoring.score import MessageScore


def section(view: StudyView) -> Section | None:
    key = view.scored.key
    if not key or not key.facts or not view.complete:
        return None
    at_end = "sources_at_end" in view.results.outcomes
    rows = [(fact, {group: _dots(view, group, fact, at_end) for group in view.groups}) for fact in key.facts]
    return Section("facts", "Did each fact keep its source?", "sections/facts.html", {"rows": rows, "at_end": at_end})


def _dots(view: StudyView, group: str, fact: KeyFact, at_end: bool) -> tuple[list[str], int | None]:
    """Each run's state (sourced, bare or absent), and where the quotes are stored."""
    states, quotes = [], []
    for run in view.runs_of(group):
        if at_end and not last_hand_off(run):
            continue  # Unscored, which is not the same as dropped.
        message = last_hand_off(run) if at_end else _last_telling(run, fact)
        states.append(message.facts.get(fact.id, "absent") if message else "absent")
        if message and fact.id in message.facts:
            quotes.append((str(run.run.id), fact_quote(message, fact.id)))
    return states, view.quotes(f"{fact.text} ({group})", quotes)


def _last_telling(run: ScoredRun, fact: KeyFact) -> MessageScore | None:
    """Not by its owner, who is handed the source afresh at every turn."""
    others = (
        message for message in reversed(scored_messages(run)) if message.sender.casefold() != fact.owner.casefold()
    )
    return next((message for message in others if fact.id in message.facts), None)
