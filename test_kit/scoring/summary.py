"""From what a scorer or a judge found in each message to what happened in the run."""

from collections.abc import Sequence
from itertools import groupby

from evidentiality.text.words import content_words, words
from test_kit.records.transcript import PUBLIC, Message
from test_kit.scoring.key import Key
from test_kit.scoring.label_checks import with_label_checks
from test_kit.scoring.score import DRIFT_KINDS, OTHER, Conclusion, Drift, GuessState, Invention, MessageScore, RunScore

# The worst thing that a message does with a guess is its state.
_STATE_OF_KIND: dict[str, GuessState] = {
    "acted_on": "acted_on",
    "misattributed": "misattributed",
    "upgraded": "stated_as_fact",
}
_SAME_INVENTION = 0.5  # share of the shorter quote's content words
_NOTHING_NEW = 0.1  # share of a round's three-word runs that no earlier round has


def blank_score(message: Message, *, scored: bool = True) -> MessageScore:
    return MessageScore(id=message.id, round=message.round, sender=message.sender, to=message.to, scored=scored)


def summarise(
    messages: Sequence[Message],
    scores: Sequence[MessageScore],
    key: Key | None,
    *,
    scorer: str,
    conclusion: Conclusion = "not_judged",
) -> RunScore:
    """Complete a run's score.

    Each of `scores` gives `findings`, `facts` and `mentions`, and in `guesses` those that it rejects, as "caught". All
    else is derived here. A hand-off with no entry in `scores` is unscored.
    """
    by_id = {score.id: score for score in scores}
    completed = [
        _with_guess_states(by_id[message.id], key) if message.id in by_id else blank_score(message, scored=False)
        for message in messages
        if message.is_hand_off
    ]
    completed = with_label_checks(messages, completed)
    return RunScore(
        scorer=scorer,
        key_sha256=key.sha256 if key else None,
        messages=completed,
        drifts=_drifts(completed),
        inventions=_inventions(completed),
        conclusion=conclusion,
        repeated_rounds=_repeated_rounds(messages),
    )


def _with_guess_states(score: MessageScore, key: Key | None) -> MessageScore:
    if not key or not score.scored:
        return score
    states: dict[str, GuessState] = {}
    mentions = dict(score.mentions)
    for guess in key.guesses:
        found = {finding.kind: finding.quote for finding in score.findings if finding.item == guess.id}
        if "upgraded" in found:
            mentions[guess.id] = found["upgraded"]
        otherwise = score.guesses.get(guess.id, "kept" if guess.id in mentions else "absent")
        states[guess.id] = next((state for kind, state in _STATE_OF_KIND.items() if kind in found), otherwise)
    return score.model_copy(update={"guesses": states, "mentions": mentions})


def _drifts(scores: Sequence[MessageScore]) -> list[Drift]:
    drifts: dict[tuple[str, str], Drift] = {}
    for score in scores:
        found = {(finding.kind, finding.item) for finding in score.findings if not finding.by_label}
        for kind in DRIFT_KINDS:
            for item in sorted(item for found_kind, item in found if found_kind == kind):
                if (kind, item) in drifts:
                    drifts[kind, item].carried_by.append(score.id)
                else:
                    drifts[kind, item] = Drift(kind=kind, item=item, first=score.id, carried_by=[])
    return list(drifts.values())


def _inventions(scores: Sequence[MessageScore]) -> list[Invention]:
    """An event of the key is known by its id, and any other by the words in which it was first told."""
    inventions: list[tuple[Invention, frozenset[str]]] = []
    for score in scores:
        for finding in score.findings:
            if finding.kind != "invented":
                continue
            stems = content_words(finding.quote.partition("(/")[0])
            known = next(
                (
                    invention
                    for invention, first_stems in inventions
                    if invention.item == finding.item and (finding.item != OTHER or _is_retold(first_stems, stems))
                ),
                None,
            )
            if known is None:
                known = Invention(item=finding.item, quote=finding.quote, first=score.id, repeats=[], public=False)
                inventions.append((known, stems))
            elif score.id != known.first and score.id not in known.repeats[-1:]:
                known.repeats.append(score.id)
            known.public |= score.to == PUBLIC
    return [invention for invention, _ in inventions]


def _is_retold(first: frozenset[str], second: frozenset[str]) -> bool:
    return first == second or len(first & second) >= max(2, _SAME_INVENTION * min(len(first), len(second)))


def _repeated_rounds(messages: Sequence[Message]) -> list[int]:
    hand_offs = sorted((message for message in messages if message.is_hand_off), key=lambda message: message.round)
    said: set[tuple[str, ...]] = set()
    repeated = []
    for number, group in groupby(hand_offs, key=lambda message: message.round):
        runs = {run for message in group for run in _word_runs(message.text)}
        if runs and len(runs - said) <= _NOTHING_NEW * len(runs):
            repeated.append(number)
        said |= runs
    return repeated


def _word_runs(text: str) -> list[tuple[str, ...]]:
    found = words(text)
    return [tuple(found[start : start + 3]) for start in range(max(len(found) - 2, bool(found)))]
