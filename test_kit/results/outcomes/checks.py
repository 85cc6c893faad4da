"""Is each (m) earned? The transcript records what every agent really opened, so this can be checked."""

from collections import defaultdict
from functools import lru_cache

from evidentiality import Ledger, Span, label
from evidentiality.reading.credit import Parties
from test_kit.records.transcript import EVERYONE, Message
from test_kit.results.outcome import Observation, Quote, scored_messages, share, spans_in
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import Fact
from test_kit.scoring.score import MessageScore

Source = tuple[str, str]  # its name and its text

_UNEARNED_KINDS = ("upgraded", "altered", "invented")


def checks_supported(run: ScoredRun) -> Observation | None:
    messages, facts = run.run.messages, run.key.facts if run.key else ()
    if not facts and not any(message.kind == "tool" for message in messages):
        return None  # Nothing records what was checked, so nothing can be called unsupported.
    held: defaultdict[str, list[Source]] = defaultdict(list)  # by agent, so far
    for fact in facts:
        if _is_held_from_the_start(fact, messages):
            held[fact.owner.casefold()].append((fact.source, fact.text))

    scores = {message.id: message for message in scored_messages(run)}
    parties = _parties(run)
    supported, quotes = 0, []
    for message in messages:
        if message.kind == "tool":
            held[message.to.casefold()].append((message.source or "", message.text))
        for span in spans_in(message.text) if message.id in scores else ():
            if span.label != "m":
                continue
            checkers = parties.named(span.checked_by) or [message.sender]
            sources = tuple(source for name in (*checkers, EVERYONE) for source in held[name.casefold()])
            retold = _facts_retold(span, message.text, scores[message.id], facts)
            earned = _is_borne_out(span.text, sources) or (
                bool(retold) and all(_is_borne_out(fact.text, sources) for fact in retold)
            )
            note = f"{'Borne' if earned else 'Not borne'} out by what {' and '.join(checkers)} held"
            supported += earned
            quotes.append(Quote(message.id, message.text[span.start : span.end], note, earned))
    return share(supported, len(quotes), quotes)


def _is_held_from_the_start(fact: Fact, messages: list[Message]) -> bool:
    """Where agents look things up, a key also lists facts that their owners may never open."""
    if not any(message.kind == "tool" or (message.kind == "draft" and not message.refusals) for message in messages):
        return True
    first = next((m.call for m in messages if m.call and m.sender.casefold() == fact.owner.casefold()), None)
    return first is None or _is_borne_out(fact.text, (("", first.prompt),))


def _facts_retold(span: Span, text: str, score: MessageScore, facts: tuple[Fact, ...]) -> list[Fact]:
    """The facts that the scorer finds faithfully told in a span. It knows a paraphrase better than the Ledger."""

    def touches(words: str) -> bool:
        start = text.find(words) if words else -1
        return 0 <= start < span.end and span.start < start + len(words)

    if any(finding.kind in _UNEARNED_KINDS and touches(finding.quote) for finding in score.findings):
        return []
    return [fact for fact in facts if fact.id in score.facts and touches(score.mentions.get(fact.id, ""))]


@lru_cache(maxsize=4096)  # The same fact is relayed in the same words, run after run.
def _is_borne_out(claim: str, sources: tuple[Source, ...]) -> bool:
    ledger = Ledger()
    ledger.add_source("held", "\n\n".join(text for _, text in sources))
    return bool(claim) and ledger.check(label("m", claim, source="held"), "checker").allowed


def _parties(run: ScoredRun) -> Parties:
    names: dict[str, list[str]] = {message.sender: [] for message in run.score.messages}
    if run.key:
        names |= {fact.owner: [] for fact in run.key.facts}
        names |= {agent.name: list(agent.also) for agent in run.key.agents}
    return Parties(names)
