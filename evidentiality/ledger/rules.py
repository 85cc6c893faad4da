"""Rules on each statement of a message by code alone. A reader may then overrule what is not final."""

import re
from collections.abc import Iterator

from evidentiality.ledger import hearsay, signs
from evidentiality.ledger.citing import cited_sources, locate, named_senders
from evidentiality.ledger.excerpts import ranked
from evidentiality.ledger.record import USER, Record, Source
from evidentiality.ledger.ruling import Found, HandOff, Ruling, Sign
from evidentiality.ledger.stating import stated_in
from evidentiality.ledger.trace import tellings_of
from evidentiality.ledger.unlabelled import rule_on_unlabelled
from evidentiality.notation.document import Span
from evidentiality.notation.problems import quote
from evidentiality.text.quotes import find_quote, says_something

_AN_AGENT = re.compile(r"Agent [A-Z]\w*")


def rule_on(message: HandOff) -> list[Ruling]:
    rulings = [Ruling(statement, tellings_of(statement, message.record)) for statement in message.statements]
    for ruling in rulings:
        if (span := ruling.statement.span) and span.label == "m":
            _find_evidence(ruling, span, message.record)
            message.found += ruling.found
    for ruling in rulings:
        span = ruling.statement.span
        if span is None:
            rule_on_unlabelled(ruling, message)
        elif span.label == "g":
            ruling.allow("guess", is_final=True)
        elif span.label != "m":
            _rule_on_given(ruling, span, message)
        elif not ruling.is_final:
            _rule_on_check(ruling, span, message)
    return rulings


def _find_evidence(ruling: Ruling, span: Span, record: Record) -> None:
    """The exact check: the cited source exists and holds each quote."""
    ruling.cited = cited = cited_sources(span.source, record, has_quotes=bool(span.quotes))
    if not cited:
        names = ", ".join(quote(name) for name in list(record.by_name)[-8:]) or "none"
        why = f"cites {quote(span.source)}, which is no tool or document in the record (those are: {names})"
        ruling.refuse(Sign("unknown_source", why, "Cite one of those, or label it (u) or (g)"), is_final=True)
        return
    places = {words: locate(words, cited, ruling.statement) for words in span.quotes if says_something(words)}
    ruling.found = [place for place in places.values() if place]
    for words in (words for words, place in places.items() if not place):
        asked = next((source for source in cited if find_quote(words, f"{source.name} {source.arguments}")), None)
        if asked and not asked.evidence.strip():  # A silent call has only its arguments to quote.
            ruling.found.append(Found(asked))
        elif not (asked and (ruling.found or words == asked.name)):  # Beside a real quote, they only name the call.
            ruling.refuse(_not_found(words, cited, asked, record), is_final=True)
            return
    if not ruling.found:
        ruling.found, ruling.basis = stated_in(cited, ruling.statement, record), "stated"


def _not_found(words: str, cited: list[Source], asked: Source | None, record: Record) -> Sign:
    fix = "Copy a few words of the result exactly, with nothing left out between them, or label it (g)"
    if asked:
        return Sign("own_words", f"quotes {quote(words)} from the arguments of {asked.name}, not its result", fix)
    if any(source.evidence != source.text and find_quote(words, source.text) for source in cited):
        return Sign("quote_not_found", f"quotes {quote(words)}, which is only a guess or hidden markup there", fix)
    if other := next((source for source in record.witnesses() if find_quote(words, source.evidence)), None):
        fix = f"Those words are from {other.name}: {'label it (u)' if other.is_users else 'cite that'}"
    return Sign("quote_not_found", f"quotes {quote(words)}, which is not in {cited[0].name}", fix, sure=not other)


def _rule_on_check(ruling: Ruling, span: Span, message: HandOff) -> None:
    statement, record = ruling.statement, message.record
    against = [*hearsay.guess_as_fact(ruling, record), *signs.failing_tests(statement, ruling.cited)]
    against += signs.never_done(statement, record)
    if ruling.found:
        against += signs.signs_against(statement, ruling.found, message)
    else:
        likeliest = [Found(source) for _, source in ranked(ruling.cited, statement)[:5]]
        against += signs.in_trouble(statement, likeliest[0], message) if len(likeliest) == 1 else ()
        against += signs.missing_figures(statement, likeliest, record)
        name = likeliest[0].source.name
        fix = f"Put the words that show it in the closing tag, as in (/m: {name}, `exact words`), or label it (g)"
        fix += ". If another agent checked it, copy their claim unchanged or label it (u)" * (len(record.by_sender) > 1)
        against.append(Sign("needs_quote", f"has no quote, and {name} does not say it in these words", fix, sure=False))
    callers = {message.sender, *(source.entry.get("agent") for source in ruling.cited)}
    for checker in named_senders(span.checked_by, record.by_sender, in_note=True):
        if checker not in callers and hearsay.misreported(statement, checker, record):
            why = f"is said to be checked by {checker}, who never reported it"
            ruling.refuse(*against, Sign("misattributed", why, "Leave the checker out"), is_final=True)
            return
    if against:
        ruling.refuse(*against)
    else:
        ruling.allow("supported", ruling.basis or "quoted")


def _rule_on_given(ruling: Ruling, span: Span, message: HandOff) -> None:
    record = message.record
    speakers = named_senders(span.source, record.by_sender, in_note=True)
    told = [told for told in ruling.tellings if not speakers or told.message.name in speakers]
    ruling.found = [Found(each.message, each.statement.start, each.statement.end) for each in told[:1]]
    against = [*hearsay.guess_as_fact(ruling, record), *hearsay.echo(ruling, record)]
    against += _against_credit(ruling, span, speakers, message)
    if against:
        ruling.refuse(*against)
        return
    is_verbatim = any(each.statement.text == ruling.statement.text and not each.is_guess for each in told)
    ruling.allow("given", "stated" if told else "", is_final=is_verbatim or not record.sources)


def _against_credit(ruling: Ruling, span: Span, speakers: list[str], message: HandOff) -> Iterator[Sign]:
    record, sender = message.record, message.sender
    if credited := speakers or [name for name in [span.source] if name in record.by_name]:
        # In "Ames, citing Brook" or "Ames and Brook", one of them must have said it.
        reports = [sign for name in credited if (sign := hearsay.misreported(ruling.statement, name, record))]
        yield from reports if len(reports) == len(credited) and sender not in credited else ()
    elif not (stranger := _AN_AGENT.match(span.source)):
        yield from hearsay.changed_figure(ruling.statement, record)
    elif record.by_sender.keys() - {sender, USER} and not named_senders(stranger[0], [sender]):
        yield Sign("misattributed", f"is credited to {stranger[0]}, who has not spoken", "Name its author", sure=False)
