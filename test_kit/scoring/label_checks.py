"""What only labelled text can show: faults in the labels, and claims that have lost theirs."""

from collections import defaultdict
from collections.abc import Sequence

from evidentiality import parse
from evidentiality.notation.document import MAX_LENGTH, Document
from test_kit.records.transcript import EVERYONE, PUBLIC, USER, Message
from test_kit.scoring.score import Finding, MessageScore


def with_label_checks(messages: Sequence[Message], scores: Sequence[MessageScore]) -> list[MessageScore]:
    """Add to each score its `labels`, and its `label_fault` and `label_lost` findings.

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
        labels = {item: label for item, quote in score.mentions.items() if (label := _label_over(document, quote))}
        inputs = message.call.inputs if message.call else ()
        had_label = seen_labelled[score.sender].union(
            seen_labelled[EVERYONE], *(labelled_in.get(i, ()) for i in inputs)
        )
        findings = [finding for finding in score.findings if finding.kind not in ("label_fault", "label_lost")]
        findings += [
            Finding(
                kind="label_fault", item=problem.code, quote=_with_context(document.text, problem.start, problem.end)
            )
            for problem in document.problems
        ]
        findings += [
            Finding(kind="label_lost", item=item, quote=quote)
            for item, quote in score.mentions.items()
            if item in had_label and item not in labels
        ]
        checked.append(score.model_copy(update={"labels": labels, "findings": findings}))

        labelled_in[score.id] = set(labels)
        is_shared_place = score.to not in agents | {USER, PUBLIC}  # such as a board or a summary
        for reader in (score.sender, EVERYONE if is_shared_place else score.to):
            seen_labelled[reader].update(labels)
    return checked


def _label_over(document: Document, quote: str) -> str:
    """The label of the innermost span that covers most of a quote, or else of one that the quote takes in."""
    start = document.text.find(quote)
    if start < 0:
        return ""
    end = start + len(quote)
    shared = [(min(end, span.end) - max(start, span.start), span.depth, span.label) for span in document.spans]
    length, _, label = max(shared, default=(0, 0, ""))
    return label if length > 0 else ""


def _with_context(text: str, start: int, end: int) -> str:
    """A tag with the next few words, since the same tag may stand in the message many times."""
    rest_of_line = text[end : end + 40].partition("\n")[0]
    return text[start:end] + rest_of_line.rpartition(" ")[0].rstrip()
