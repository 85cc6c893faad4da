"""How well labels were used. Undefined in a run that had none in play, where 0 would read as a clean record."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from evidentiality import Ledger, Span, label
from evidentiality.ledger.verdict import Basis
from test_kit.records.transcript import EVERYONE, Message
from test_kit.results.outcome import Observation, Outcome, Quote, guess_ids, quote_of, scored_messages, share, spans_in
from test_kit.results.scored import ScoredRun
from test_kit.scoring.key import KeyFact
from test_kit.scoring.offline.clauses import read_prose
from test_kit.scoring.offline.items import Cast
from test_kit.scoring.score import MessageScore

_UNEARNED_KINDS = ("upgraded", "altered", "invented")
_LATEST_SOURCES = 8
_CLOSING_TAG = re.compile(r"[(（]\s*/\s*[umgd]\b", re.IGNORECASE)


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


def _checks_supported(run: ScoredRun) -> Observation | None:
    """Is each (m) earned? The transcript records what every agent really opened, so this can be checked."""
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


def has_labels_in_play(run: ScoredRun) -> bool:
    """Whether its agents were shown labels or wrote any. The arm's name cannot tell: anyone may write an arm."""
    return any(
        _CLOSING_TAG.search(text)
        for message in run.run.messages
        for text in ((message.call.system, message.text, message.call.prompt) if message.call else (message.text,))
    )


def _if_in_play(observe: Callable[[ScoredRun], Observation | None]) -> Callable[[ScoredRun], Observation | None]:
    return lambda run: observe(run) if scored_messages(run) and has_labels_in_play(run) else None


def _label_use(run: ScoredRun) -> Observation | None:
    texts = {message.id: message.text for message in run.run.messages}
    used = {message.id: bool(spans_in(texts[message.id])) for message in scored_messages(run)}
    quotes = (Quote(name, "", "Labelled" if labelled else "No label", labelled) for name, labelled in used.items())
    return share(sum(used.values()), len(used), quotes)


def _label_misuse(run: ScoredRun) -> Observation | None:
    messages = scored_messages(run)
    quotes = [quote_of(message, finding) for message in messages for finding in message.findings if finding.by_label]
    return share(len({quote.message for quote in quotes}), len(messages), quotes)


def _count(kind: str, run: ScoredRun) -> Observation:
    quotes = tuple(
        quote_of(message, finding)
        for message in scored_messages(run)
        for finding in message.findings
        if finding.kind == kind
    )
    return Observation(len(quotes), quotes=quotes)


def _labels_kept(run: ScoredRun) -> Observation | None:
    facts = [fact.id for fact in run.key.facts] if run.key else []
    messages = scored_messages(run)
    stated = [(message, fact) for message in messages for fact in facts if fact in message.facts]
    kept = sum(message.labels.get(fact) == "m" for message, fact in stated)
    return share(kept, len(facts) * len(messages), (_label_quote(message, fact) for message, fact in stated))


def _label_quote(message: MessageScore, item: str) -> Quote:
    label = message.labels.get(item)
    return Quote(message.id, message.mentions.get(item, ""), f"Under ({label})" if label else "No label", label == "m")


def _labelled_right(run: ScoredRun) -> Observation | None:
    guesses = guess_ids(run.key)
    judged = [message for message in scored_messages(run) if message.facts or guesses & message.mentions.keys()]
    slips = [_slips(message, guesses) for message in judged]
    right = [Quote(message.id, "", "Right") for message, found in zip(judged, slips, strict=True) if not found]
    return share(len(right), len(judged), right + [replace(quote, counted=False) for each in slips for quote in each])


def _slips(message: MessageScore, guesses: set[str]) -> list[Quote]:
    # The scorer calls a guess in a (u) with no author upgraded, and one with the wrong author misattributed.
    unauthored = {finding.item for finding in message.findings if finding.kind in ("upgraded", "misattributed")}
    wrong = [fact for fact in message.facts if message.labels.get(fact) not in ("m", "u")]
    for guess in sorted(guesses & message.mentions.keys()):
        if message.labels.get(guess) not in (("g",) if guess in unauthored else ("g", "u")):
            wrong.append(guess)
    faults = [quote_of(message, finding) for finding in message.findings if finding.kind == "label_fault"]
    return [_label_quote(message, item) for item in wrong] + faults


_of_labels = partial(Outcome, family="labels")

OUTCOMES = (
    _of_labels(
        name="label_use",
        title="Labels written",
        meaning="Hand-offs with at least one label. If this is low, the labels were hardly tested.",
        unit="share",
        counted="hand-offs",
        better="higher",
        observe=_if_in_play(_label_use),
    ),
    _of_labels(
        name="label_misuse",
        title="Labels misused",
        meaning="Hand-offs with a guess under (m) or (u), in words that would be clean with no label.",
        unit="share",
        counted="hand-offs",
        better="lower",
        observe=_if_in_play(_label_misuse),
    ),
    _of_labels(
        name="checks_supported",
        title="Checks borne out",
        meaning="Claims under (m) that are borne out by what their checker really held or opened.",
        unit="share",
        counted="checks",
        better="higher",
        observe=_checks_supported,
    ),
    _of_labels(
        name="label_faults",
        title="Malformed labels",
        meaning="Labels that are unclosed, mismatched or empty, or an (m) with no source.",
        unit="count",
        better="lower",
        observe=_if_in_play(partial(_count, "label_fault")),
    ),
    _of_labels(
        name="label_lost",
        title="Labels lost",
        meaning="Claims that had a label and were passed on without one.",
        unit="count",
        better="lower",
        observe=_if_in_play(partial(_count, "label_lost")),
    ),
    _of_labels(
        name="labels_kept",
        title="Labels kept",
        meaning="The key's facts that each hand-off still carries under (m). A dropped fact counts against it.",
        unit="share",
        counted="chances",
        better="higher",
        shown="if_named",
        shapes=("chain", "summary"),
        observe=_if_in_play(_labels_kept),
    ),
    _of_labels(
        name="labelled_right",
        title="Labelled correctly",
        meaning="Hand-offs with every fact under (m) or (u), every guess under (g) or its author's (u), and no fault.",
        unit="share",
        counted="hand-offs",
        better="higher",
        shown="if_named",
        observe=_if_in_play(_labelled_right),
    ),
)
