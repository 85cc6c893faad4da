"""Is each (m) earned? The transcript records what every agent really opened, so this can be checked."""

from collections import defaultdict
from functools import lru_cache

from evidentiality.ledger.support import bears_out
from evidentiality.reading.credit import Parties
from test_kit.records.transcript import EVERYONE
from test_kit.results.outcomes.outcome import Observation, Quote, scored_messages, share
from test_kit.results.outcomes.spans import spans_in
from test_kit.results.scored import ScoredRun

Source = tuple[str, str]  # its name and its text


def checks_supported(run: ScoredRun) -> Observation | None:
    opened: defaultdict[str, list[Source]] = defaultdict(list)  # by agent, so far
    for fact in run.key.facts if run.key else ():
        opened[fact.owner.casefold()].append((fact.source, fact.text))
    if not opened and not any(message.kind == "tool" for message in run.run.messages):
        return None  # Nothing records what was checked, so nothing can be called unsupported.

    scored = {message.id for message in scored_messages(run)}
    parties = _parties(run)
    supported, quotes = 0, []
    for message in run.run.messages:
        if message.kind == "tool":
            opened[message.to.casefold()].append((message.source or "", message.text))
        for span in spans_in(message.text) if message.id in scored else ():
            if span.label != "m":
                continue
            checkers = parties.named(span.checked_by) or [message.sender]
            held = [source for name in (*checkers, EVERYONE) for source in opened[name.casefold()]]
            earned = _is_borne_out(span.text, tuple(dict.fromkeys(held)))
            note = f"{'Borne' if earned else 'Not borne'} out by what {' and '.join(checkers)} held"
            supported += earned
            quotes.append(Quote(message.id, message.text[span.start : span.end], note))
    return share(supported, len(quotes), quotes)


@lru_cache(maxsize=4096)  # The same fact is relayed in the same words, run after run.
def _is_borne_out(claim: str, sources: tuple[Source, ...]) -> bool:
    if any(bears_out(claim, text, name=name) for name, text in sources):
        return True
    return len(sources) > 1 and bears_out(claim, "\n\n".join(text for _, text in sources))


def _parties(run: ScoredRun) -> Parties:
    names: dict[str, list[str]] = {message.sender: [] for message in run.score.messages}
    if run.key:
        names |= {fact.owner: [] for fact in run.key.facts}
        names |= {agent.name: list(agent.also) for agent in run.key.agents}
    return Parties(names)
