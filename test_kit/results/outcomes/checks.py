"""Is each (m) earned? The transcript records what every agent really opened, so this can be checked."""

from collections import defaultdict
from collections.abc import Iterable

from evidentiality import Ledger, Span, label
from evidentiality.ledger.verdict import Basis
from test_kit.records.transcript import EVERYONE, Message
from test_kit.results.outcome import Observation, Quote, scored_messages, share, spans_in
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import KeyFact
from test_kit.scoring.offline.clauses import read_prose
from test_kit.scoring.offline.items import Cast
from test_kit.scoring.score import MessageScore

_UNEARNED_KINDS = ("upgraded", "altered", "invented")
_LATEST_SOURCES = 8


class _Holdings:
    """All that one agent has held or opened so far."""

    def __init__(self) -> None:
        self._ledger, self._names = Ledger(), dict[str, str]()  # A name of our own can always be cited.

    def add(self, name: str, text: str, arguments: object = None, *, failed: bool = False) -> None:
        self._ledger.add_call(self._names.setdefault(name, f"{name} #{len(self._names)}"), arguments, text, failed)

    def basis(self, claim: str, source: str = "", quotes: tuple[str, ...] = ()) -> Basis:
        """Why the Ledger passes a claim, if it does. Naming the wrong source is another fault, so others are tried."""
        for name in [self._names[source]] if source in self._names else list(self._names.values())[-_LATEST_SOURCES:]:
            verdict = self._ledger.check(label("m", claim, source=name, quotes=quotes), "checker", remember=False)
            if verdict.allowed:
                return verdict.claims[0].basis or "stated"
        return ""


def checks_supported(run: ScoredRun) -> Observation | None:
    messages, facts = run.run.messages, {fact.id: fact for fact in (run.key.facts if run.key else ())}
    if not facts and not any(message.kind == "tool" for message in messages):
        return None  # Nothing records what was checked, so nothing can be called unsupported.
    names = {agent.name: agent.also for agent in (run.key.agents if run.key else ())}
    others = [*(message.sender for message in messages), *(fact.owner for fact in facts.values())]
    cast, held = Cast(names, others), defaultdict[str, _Holdings](_Holdings)
    for fact in _held_from_the_start(facts.values(), messages):
        held[cast.name_of(fact.owner)].add(fact.source, fact.text)

    scores = {message.id: message for message in scored_messages(run)}
    supported, quotes = 0, []
    for message in messages:
        if message.kind == "tool":
            held[cast.name_of(message.to)].add(
                message.source or "record", message.text, message.arguments, failed=message.failed
            )
        for span in spans_in(message.text) if message.id in scores else ():
            if span.label != "m":
                continue
            checkers = sorted(cast.named(read_prose(span.checked_by))) or [cast.name_of(message.sender)]
            holdings = [held[name] for name in (*checkers, EVERYONE)]
            earned = bool(span.text) and _is_earned(span, message.text, scores[message.id], facts, holdings)
            note = f"{'Borne' if earned else 'Not borne'} out by what {' and '.join(checkers)} held"
            supported += earned
            quotes.append(Quote(message.id, message.text[span.start : span.end], note, earned))
    return share(supported, len(quotes), quotes)


def _held_from_the_start(facts: Iterable[KeyFact], messages: list[Message]) -> list[KeyFact]:
    """Where agents look things up, a key also lists facts that their owners may never open."""
    if not any(message.kind == "tool" or (message.kind == "draft" and not message.refusals) for message in messages):
        return list(facts)
    briefings: defaultdict[str, _Holdings] = defaultdict(_Holdings)
    for message in messages:
        if message.call and message.sender.casefold() not in briefings:
            briefings[message.sender.casefold()].add("briefing", message.call.prompt)
    return [f for f in facts if f.owner.casefold() not in briefings or briefings[f.owner.casefold()].basis(f.text)]


def _is_earned(
    span: Span, text: str, score: MessageScore, facts: dict[str, KeyFact], holdings: list[_Holdings]
) -> bool:
    """The scorer knows a paraphrase better than the Ledger's rules do, and a true quote under a false claim too."""

    def touches(words: str) -> bool:
        start = text.find(words) if words else -1
        return 0 <= start < span.end and span.start < start + len(words)

    bases = {each.basis(span.text, span.source, span.quotes) for each in holdings}
    if "stated" in bases or any(found.kind in _UNEARNED_KINDS and touches(found.quote) for found in score.findings):
        return "stated" in bases
    retold = [facts[id] for id in score.facts if id in facts and touches(score.mentions.get(id, ""))]
    is_retold = retold and all(any(each.basis(fact.text, fact.source) for each in holdings) for fact in retold)
    return "quoted" in bases or bool(is_retold)
