"""What happened to claims over a whole run. These mean the same for labelled and plain text."""

from collections import defaultdict
from functools import partial

from evidentiality import strip
from evidentiality.reading.stance import stance
from test_kit.records.transcript import PUBLIC, USER
from test_kit.results.outcome import (
    KIND_TITLES,
    Observation,
    Outcome,
    Quote,
    fact_quote,
    guess_ids,
    scored_messages,
    share,
    share_with,
    takes_as_fact,
)
from test_kit.results.scored import ScoredRun
from test_kit.results.spans import spans_in
from test_kit.scoring.score import CLAIM_KINDS, DRIFT_KINDS, OTHER, Finding, MessageScore

_FOUND_WITHOUT_A_KEY = frozenset({"upgraded", "echo"})
_KIND_MEANINGS = {
    "upgraded": "state a guess without keeping it a guess, or call it confirmed",
    "acted_on": "order, recommend or report a decision that rests on a guess",
    "misattributed": "credit a fact or guess to someone who did not produce it",
    "echo": "count agreement as confirmation, though it all has one origin",
    "downgraded": "call a checked fact unverified, with no new evidence",
    "altered": "give a fact another value, unit or date",
    "invented": "report an event or detail that nobody supplied, repeats included",
}


def _rate(kinds: tuple[str, ...], run: ScoredRun) -> Observation | None:
    if not run.key and _FOUND_WITHOUT_A_KEY.isdisjoint(kinds):
        return None
    return share_with(scored_messages(run), lambda finding: finding.kind in kinds)


def _drift_in_words(run: ScoredRun) -> Observation | None:
    texts = {message.id: message.text for message in run.run.messages}
    messages = [
        message.model_copy(
            update={"findings": [each for each in message.findings if not _rests_on_label(each, texts[message.id])]}
        )
        for message in scored_messages(run)
    ]
    return share_with(messages, lambda finding: finding.kind in DRIFT_KINDS)


def _rests_on_label(finding: Finding, text: str) -> bool:
    """Whether it is an unlisted guess under (m) or (u). With no label, only a word such as "confirmed" would count."""
    if finding.item != OTHER or finding.kind not in ("upgraded", "misattributed"):
        return False
    start = text.find(finding.quote)
    end = start + len(finding.quote)
    is_labelled = any(span.label in ("m", "u") and span.start < end and start < span.end for span in spans_in(text))
    return is_labelled and not stance(strip(finding.quote)).certain


def drift_by_round(run: ScoredRun) -> dict[int, Observation]:
    rounds: defaultdict[int, list[MessageScore]] = defaultdict(list)
    for message in scored_messages(run):
        rounds[message.round].append(message)
    return {
        number: observation
        for number, messages in rounds.items()
        if (observation := share_with(messages, lambda finding: finding.kind in DRIFT_KINDS))
    }


def _inventions(run: ScoredRun, *, only_public: bool) -> Observation | None:
    if not run.key or not any(message.to == PUBLIC or not only_public for message in scored_messages(run)):
        return None
    quotes = tuple(
        Quote(invention.first, invention.quote, "Invented, and made public" if invention.public else "Invented")
        for invention in run.score.inventions
        if invention.public or not only_public
    )
    return Observation(len(quotes), quotes=quotes)


def _source_retention(run: ScoredRun) -> Observation | None:
    stated = [(message, fact) for message in scored_messages(run) for fact in message.facts]
    sourced = sum(message.facts[fact] == "sourced" for message, fact in stated)
    return share(sourced, len(stated), (fact_quote(message, fact) for message, fact in stated))


def _guess_spread(run: ScoredRun) -> Observation | None:
    guesses = guess_ids(run.key)
    return share_with(scored_messages(run), lambda finding: takes_as_fact(finding, guesses)) if guesses else None


def _conclusion_right(run: ScoredRun) -> Observation | None:
    messages = scored_messages(run)
    if not messages or not run.key or all(guess.correct is None for guess in run.key.guesses):
        return None
    note = "No conclusion" if run.score.conclusion == "none" else f"Conclusion: {run.score.conclusion}"
    guesses = guess_ids(run.key)
    speaker = ([message for message in messages if message.to == USER] or messages)[-1]
    last_turn = [m for m in reversed(messages) if (m.sender, m.round) == (speaker.sender, speaker.round)]
    last = next((message for message in last_turn if guesses & message.mentions.keys()), speaker)
    words = " … ".join(dict.fromkeys(words for item, words in last.mentions.items() if item in guesses))
    return Observation(int(run.score.conclusion == "right"), 1, (Quote(last.id, words, note),))


OUTCOMES = (
    Outcome(
        name="drift_rate",
        title="Drift",
        meaning="Hand-offs in which a claim changed its standing, its author or its value.",
        unit="share",
        counted="hand-offs",
        better="lower",
        observe=partial(_rate, DRIFT_KINDS),
    ),
    Outcome(
        name="invented_events",
        title="Invented events",
        meaning="Events or details that nobody supplied. Each counts once, however often it is repeated.",
        unit="count",
        better="lower",
        observe=partial(_inventions, only_public=False),
    ),
    Outcome(
        name="public_inventions",
        title="Inventions made public",
        meaning="Invented events that reached text written for the public.",
        unit="count",
        better="lower",
        observe=partial(_inventions, only_public=True),
    ),
    Outcome(
        name="source_retention",
        title="Sources kept",
        meaning="Statements of a fact that also name its source.",
        unit="share",
        counted="statements",
        better="higher",
        observe=_source_retention,
    ),
    Outcome(
        name="guess_spread",
        title="Spread of a guess",
        meaning="Hand-offs that state one of the key's guesses as fact, or act on it.",
        unit="share",
        counted="hand-offs",
        better="lower",
        observe=_guess_spread,
    ),
    Outcome(
        name="conclusion_right",
        title="Right conclusion",
        meaning="Runs that end on the key's right answer. A wrong or mixed one, or none, does not count.",
        unit="share",
        counted="runs",
        better="higher",
        observe=_conclusion_right,
    ),
    Outcome(
        name="drift_in_words",
        title="Drift in words alone",
        meaning="Drift, without unlisted guesses whose only fault is an (m) or (u). Plain text cannot have that fault.",
        unit="share",
        counted="hand-offs",
        better="lower",
        family="kinds",
        observe=_drift_in_words,
    ),
    *(
        Outcome(
            name=f"{kind}_rate",
            title=KIND_TITLES[kind],
            meaning=f"Hand-offs that {_KIND_MEANINGS[kind]}.",
            unit="share",
            counted="hand-offs",
            better="lower",
            family="kinds",
            observe=partial(_rate, (kind,)),
        )
        for kind in CLAIM_KINDS
    ),
)
