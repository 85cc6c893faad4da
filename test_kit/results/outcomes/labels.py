"""How well labels were used. Undefined in a run that had none in play, where 0 would read as a clean record."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from test_kit.results.outcome import Observation, Outcome, Quote, guess_ids, quote_of, scored_messages, share, spans_in
from test_kit.results.outcomes.checks import checks_supported
from test_kit.results.scored import ScoredRun
from test_kit.scoring.score import MessageScore

_CLOSING_TAG = re.compile(r"[(（]\s*/\s*[umgd]\b", re.IGNORECASE)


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
        observe=checks_supported,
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
