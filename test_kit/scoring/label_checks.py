"""What only labelled text can show: faults in the labels, and claims that have lost theirs."""

from collections import defaultdict
from collections.abc import Sequence

from evidentiality import parse, strip
from evidentiality.notation.document import MAX_LENGTH, Document, Span
from evidentiality.text.hedges import stance
from evidentiality.text.sentences import split_sentences
from test_kit.records.transcript import EVERYONE, PUBLIC, USER, Message
from test_kit.scoring.score import OTHER, MessageFinding, MessageScore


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
