"""Rewrites a message's tags so that each claim has the label that it has earned. The words are left alone."""

from collections.abc import Sequence

from evidentiality.ledger.ruling import Ruling
from evidentiality.ledger.statements import Statement
from evidentiality.notation.document import Document, Label, Problem
from evidentiality.notation.parser import parse
from evidentiality.notation.render import strip
from evidentiality.notation.write import label
from evidentiality.text.figures import same

_LONGEST_QUOTE = 160


def relabel(
    document: Document, problems: Sequence[Problem], rulings: Sequence[Ruling], sender: str, *, annotate: bool
) -> str:
    """Mend the broken tags and turn down the refused labels. With `annotate`, label all the other claims too."""
    text = document.text
    faulty = {problem.start: problem for problem in problems}
    by_span = {ruling.statement.span: ruling for ruling in rulings}
    edits: list[tuple[int, int, int, str]] = []  # start, end, the order among edits at one place, and the new text
    for span in document.spans:
        ruling = by_span.get(span)
        is_broken = (
            bool([faulty.pop(start) for start in {span.start, span.body_end} if start in faulty]) or not span.closed
        )
        if ruling is None:
            opening = closing = ""
        elif ruling.signs or (annotate and span.label == "m" and not span.quotes):
            opening, closing = _earned(ruling, sender)
        elif is_broken:
            opening, closing = _tags(span.label, span.source if span.closed or span.label == "m" else "", span.quotes)
        else:
            continue
        leftover = "" if span.closed else text[span.body_end : span.end].partition(":")[2]
        if closing and len(leftover.split()) > 3:  # A tag that was cut off has run on into the text.
            opening, closing = _tags("g", leftover)
        edits += [(span.start, span.body_start, 1, opening), (span.body_end, span.end, -1 - span.depth, closing)]
    for ruling in rulings:
        statement = ruling.statement
        if not statement.span and (ruling.signs or (annotate and ruling.status != "no_claim")):
            opening, closing = _earned(ruling, sender)
            edits += [(statement.start, statement.start, 1, opening), (statement.end, statement.end, -1, closing)]
    edits += [(problem.start, problem.end, 0, "") for problem in faulty.values()]
    pieces, position = [], 0
    for start, end, _, replacement in sorted(edits):
        pieces += [text[position:start], replacement]
        position = max(position, end)
    result = parse("".join(pieces) + text[position:]) if edits else document
    words = strip(document)
    # New tags can pair up with old ones, or fall inside backticks. Then the whole text is only a guess.
    is_sound = strip(result).split() == words.split() and all(
        problem.code == "no_source" for problem in result.problems
    )
    return result.text if is_sound or not edits else label("g", words) if words.strip(" \t\r\n*_") else words


def _earned(ruling: Ruling, sender: str) -> tuple[str, str]:
    is_only_the_checker = ruling.is_final and [sign.code for sign in ruling.signs] == ["misattributed"]
    if (ruling.status == "supported" or is_only_the_checker) and ruling.found:
        span, source = ruling.statement.span, ruling.found[0].source
        quotes = [place.quote for place in ruling.found if place.source.name == source.name and place.quote]
        if is_only_the_checker and span:
            return _tags("m", span.source, span.quotes)
        return _tags(
            "m",
            source.name,
            [
                words if len(words) <= _LONGEST_QUOTE else words[:_LONGEST_QUOTE].rpartition(" ")[0] or words
                for words in quotes
            ],
        )
    if giver := ruling.giver or (ruling.found[0].source.name if ruling.status == "given" and ruling.found else ""):
        return _tags("u", giver)
    statement = ruling.statement
    guess = next((told for told in ruling.tellings if told.is_guess), None)
    is_only_unearned = not ruling.signs or ruling.signs[0].code in (
        "guess_as_fact",
        "unknown_source",
        "misattributed",
        "needs_quote",
    )
    if guess and (author := guess.author) != sender:
        is_faithful = (
            is_only_unearned
            and _has_figures(statement, guess.statement)
            and not statement.claims_a_check
            and not statement.is_guess
        )
        return _tags("u", author, unconfirmed=True) if is_faithful else _tags("g", author)
    said = next((told for told in ruling.tellings if _is_the_same(statement, told.statement)), None)
    return _tags("u", said.message.name) if said and said.message.name != sender and is_only_unearned else _tags("g")


def _has_figures(statement: Statement, earlier: Statement) -> bool:
    return all(any(same(figure, other) for other in earlier.figures) for figure in statement.figures)


def _is_the_same(statement: Statement, earlier: Statement) -> bool:
    return _has_figures(statement, earlier) and statement.keys <= earlier.keys and earlier.is_asserted


def _tags(kind: Label, source: str = "", quotes: Sequence[str] = (), *, unconfirmed: bool = False) -> tuple[str, str]:
    try:
        opening, _, closing = label(kind, "x", source=source, quotes=quotes, unconfirmed=unconfirmed).partition("x")
    except ValueError:  # No note can name this source.
        return "(g)", "(/g)"
    return opening, closing
