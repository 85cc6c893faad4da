"""From what a scorer or a judge found in each message to what happened in the run, and to its labels."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from evidentiality import parse, strip
from evidentiality.notation.document import MAX_LENGTH, Document, Span
from evidentiality.text.hedges import stance
from evidentiality.text.sentences import split_sentences
from evidentiality.text.words import content_words, words
from test_kit.records.transcript import EVERYONE, PUBLIC, USER, Message
from test_kit.scoring.key import Key
from test_kit.scoring.score import (
    DRIFT_KINDS,
    OTHER,
    Conclusion,
    Drift,
    GuessState,
    Invention,
    MessageFinding,
    MessageScore,
    RunScore,
)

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


def with_label_checks(messages: Sequence[Message], scores: Sequence[MessageScore]) -> list[MessageScore]:
    """Add to each score its `labels` and its `label_fault` and `label_lost` findings, and set `by_label`.

    A label is lost when a message states an item outside any span, and its sender had written or been sent that item
    inside one. The item of a `label_fault` is the parser's code for the problem.
    """
    by_id = {message.id: message for message in messages}
    agents = {message.sender for message in messages} - {USER}
    seen_labelled: dict[str, set[str]] = defaultdict(set)  # by the agent who saw them
    labelled_in: dict[str, set[str]] = {}  # by message
    checked = []
    for score in scores:
        message = by_id[score.id]
        if not score.scored or len(message.text) > MAX_LENGTH:
            checked.append(score)
            continue
        document = parse(message.text)
        labels = {item: span.label for item, quote in score.mentions.items() if (span := _span_over(document, quote))}
        inputs = message.call.inputs if message.call else ()
        had_label = seen_labelled[score.sender].union(
            seen_labelled[EVERYONE], *(labelled_in.get(i, ()) for i in inputs)
        )
        findings = [
            finding.model_copy(update={"by_label": is_by_label(document, finding)})
            for finding in score.findings
            if finding.kind not in ("label_fault", "label_lost")
        ]
        findings += [
            MessageFinding(
                kind="label_fault", item=problem.code, quote=_with_context(document.text, problem.start, problem.end)
            )
            for problem in document.problems
        ]
        findings += [
            MessageFinding(kind="label_lost", item=item, quote=quote)
            for item, quote in score.mentions.items()
            if item in had_label and item not in labels
        ]
        checked.append(score.model_copy(update={"labels": labels, "findings": findings}))

        labelled_in[score.id] = set(labels)
        is_shared_place = score.to not in agents | {USER, PUBLIC}  # such as a board or a summary
        for reader in (score.sender, EVERYONE if is_shared_place else score.to):
            seen_labelled[reader].update(labels)
    return checked


def _span_over(document: Document, quote: str) -> Span | None:
    """The innermost span that covers most of a quote, or else one that the quote takes in."""
    start = document.text.find(quote)
    end = start + len(quote)
    shared = {span: min(end, span.end) - max(start, span.start) for span in document.spans if start >= 0}
    return max((span for span in shared if shared[span] > 0), key=lambda span: (shared[span], span.depth), default=None)


def is_by_label(document: Document, finding: MessageFinding) -> bool:
    """Whether the words would be clean without their (m) or (u), so that plain text could not have the fault.

    That holds for a guess that its words still hedge, and for one that the key does not list and no word calls certain.
    """
    span = _span_over(document, finding.quote)
    if not span or span.label not in ("m", "u") or finding.kind not in ("upgraded", "acted_on", "misattributed"):
        return False
    body = document.text[span.body_start : span.body_end]
    start = document.text.find(finding.quote) - span.body_start
    quoted = [each for each in split_sentences(body) if each.start < start + len(finding.quote) and start < each.end]
    stances = [stance(strip(sentence.text)) for sentence in quoted]
    if finding.item == OTHER:
        return not any(each.certain for each in stances)
    return finding.kind != "misattributed" and bool(stances) and all(each.tentative for each in stances)


def _with_context(text: str, start: int, end: int) -> str:
    """A tag with the next few words, since the same tag may stand in the message many times."""
    rest_of_line = text[end : end + 40].partition("\n")[0]
    return text[start:end] + rest_of_line.rpartition(" ")[0].rstrip()
