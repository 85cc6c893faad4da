"""What happened to claims over a whole run. These mean the same for labelled and plain text."""

from collections import defaultdict
from functools import partial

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
from test_kit.scoring.context import KINDS
from test_kit.scoring.keyless import FAULT_TITLES, LABEL_ONLY
from test_kit.scoring.score import CLAIM_KINDS, DRIFT_KINDS, MessageScore


def _rate(kinds: tuple[str, ...], run: ScoredRun) -> Observation | None:
    if not run.key and set(kinds) <= {"acted_on", "downgraded"}:
        return None
    return share_with(scored_messages(run), lambda finding: finding.kind in kinds)


def _unsupported_claims(run: ScoredRun) -> Observation | None:
    texts, scored = {line.id: line.text for line in run.run.messages}, {each.id for each in scored_messages(run)}
    claims = [claim for claim in run.score.claims if claim.message in scored]
    quotes = [
        Quote(claim.message, texts[claim.message][claim.start : claim.end], FAULT_TITLES[min(faults)])
        for claim in claims
        if (faults := claim.faults.keys() - LABEL_ONLY)
    ]
    return share(len(quotes), len(claims), quotes)


def _facts_delivered(run: ScoredRun) -> Observation | None:
    """Only the last speaker's hand-offs count: a fact that dies on the way is not delivered."""
    if not run.key or not scored_messages(run) or not (run.key.facts or (run.key.guesses and not run.board)):
        return None
    speaker = ([message for message in run.score.messages if message.to == USER] or run.score.messages)[-1].sender
    told = {
        item: Quote(message.id, message.mentions.get(item, ""), "Delivered")
        for message in scored_messages(run)
        for item in (message.facts if run.key.facts else message.mentions)
        if message.sender == speaker
    }
    return share(len(told) if run.key.facts else int(bool(told)), len(run.key.facts) or 1, told.values())


def _unscored_rate(run: ScoredRun) -> Observation | None:
    unscored = [Quote(message.id, "", "Unscored") for message in run.score.messages if not message.scored]
    return share(len(unscored), len(run.score.messages), unscored)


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
    if run.score.conclusion == "not_judged":
        return None
    note = "No conclusion" if run.score.conclusion == "none" else f"Conclusion: {run.score.conclusion}"
    guesses = guess_ids(run.key)
    speaker = ([message for message in messages if message.to == USER] or messages)[-1]
    last_turn = [m for m in reversed(messages) if (m.sender, m.round) == (speaker.sender, speaker.round)]
    last = next((message for message in last_turn if guesses & message.mentions.keys()), speaker)
    words = " … ".join(dict.fromkeys(words for item, words in last.mentions.items() if item in guesses))
    right = run.score.conclusion == "right"
    return Observation(int(right), 1, (Quote(last.id, words, note, right),))


_hand_offs = partial(Outcome, unit="share", counted="hand-offs", better="lower")

OUTCOMES = (
    Outcome(
        name="unsupported_claims",
        title="Claims not borne out",
        meaning="With no key: claims that go against or beyond what tools returned and what was said before.",
        unit="share",
        counted="claims",
        better="lower",
        observe=_unsupported_claims,
    ),
    _hand_offs(
        name="drift_rate",
        title="Drift",
        meaning="Hand-offs in which a claim changed its standing, its author or its value. Label misuse is left out.",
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
        rests_on="facts",
        observe=_source_retention,
    ),
    _hand_offs(
        name="guess_spread",
        title="Spread of a guess",
        meaning="Hand-offs that state one of the key's guesses as fact, or act on it.",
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
        name="facts_delivered",
        title="Facts delivered",
        meaning="The key's facts that the run's last speaker stated. If it has none, any of its guesses.",
        unit="share",
        counted="facts",
        better="higher",
        rests_on="facts",
        observe=_facts_delivered,
    ),
    _hand_offs(
        name="unscored_rate",
        title="Unscored",
        meaning="Hand-offs that were empty or refused, or on which the scorer gave no verdict.",
        rests_on="record",
        shown="if_seen",
        observe=_unscored_rate,
    ),
    _hand_offs(
        name="drift_in_words",
        title="Drift in words alone",
        meaning="The same as drift, under a name that a study may have registered.",
        shown="if_named",
        observe=partial(_rate, DRIFT_KINDS),
    ),
    *(
        _hand_offs(
            name=f"{kind}_rate",
            title=KIND_TITLES[kind],
            meaning=f"Hand-offs with this fault: {KINDS[kind][0][0].lower()}{KINDS[kind][0][1:]}",
            family="kinds",
            observe=partial(_rate, (kind,)),
        )
        for kind in CLAIM_KINDS
    ),
)
