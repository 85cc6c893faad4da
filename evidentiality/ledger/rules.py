"""Rules on each statement of a message by code alone. A reader may then overrule what is not final."""

import re
from collections.abc import Sequence

from evidentiality.ledger import hearsay, signs
from evidentiality.ledger.amounts import is_misread
from evidentiality.ledger.citing import cited_sources, locate, named_senders
from evidentiality.ledger.excerpts import near, ranked
from evidentiality.ledger.record import RECENT, USER, Record, Source
from evidentiality.ledger.ruling import Found, Ruling, Sign, place_of
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.ledger.stating import stated_in
from evidentiality.ledger.trace import tellings_of
from evidentiality.notation.document import Span
from evidentiality.notation.problems import quote
from evidentiality.text import work
from evidentiality.text.quotes import find_quote, says_something
from evidentiality.text.words import coverage, stem

_NEARBY = 12
"""How many of the latest entries a statement that cites nothing is held against."""
_BRIEF = 1500
_ANY_TESTING = re.compile(r"test|spec|pass|check|\bci\b|make|tox|build|verify")
_FETCHED = re.compile(r"\b(?:retrieved|extracted|fetched|pulled|obtained|gathered|looked up)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"(?:I|We|[A-Z][a-z]+ed)\b")
_AN_AGENT = re.compile(r"Agent [A-Z]\w*")


def rule_on(statements: Sequence[Statement], sender: str, record: Record) -> list[Ruling]:
    rulings = [Ruling(statement, tellings=tellings_of(statement, record)) for statement in statements]
    message = signs.Message(statements)
    for ruling in rulings:
        if (span := ruling.statement.span) and span.label == "m":
            _find_check(ruling, span, record)
            message.found += ruling.found
    for ruling in rulings:
        span = ruling.statement.span
        if span is None:
            _rule_unlabelled(ruling, message, sender, record)
        elif span.label == "g":
            ruling.allow("guess", is_final=True)
        elif span.label != "m":
            _rule_given(ruling, span, sender, record)
        elif not ruling.is_final:
            _rule_check(ruling, span, message, sender, record)
    return rulings


def _find_check(ruling: Ruling, span: Span, record: Record) -> None:
    """The exact part: the cited source exists and holds each quote."""
    statement = ruling.statement
    ruling.cited = cited = cited_sources(span.source, record, has_quotes=bool(span.quotes))
    if not cited:
        names = ", ".join(quote(name) for name in list(record.by_name)[-8:]) or "none"
        why = f"cites {quote(span.source)}, which is no tool or document in the record (those are: {names})"
        ruling.refuse(Sign("unknown_source", why, "Cite one of those, or label it (u) or (g)"), is_final=True)
        return
    places = {words: locate(words, cited, statement) for words in span.quotes if says_something(words)}
    ruling.found = [place for place in places.values() if place]
    for words in (words for words, place in places.items() if not place):
        asked = next((source for source in cited if find_quote(words, f"{source.name} {source.arguments}")), None)
        # Beside a real quote, a command in backticks only says which call is meant. A silent call has nothing else.
        if asked and (ruling.found or words == asked.name):
            continue
        if asked and not asked.evidence.strip():
            ruling.found.append(Found(asked, 0, 0))
            continue
        ruling.refuse(_not_found(words, cited, asked, record), is_final=True)
        return
    if not ruling.found and (passages := stated_in(cited, statement, record)):
        ruling.found, ruling.basis = passages, "stated"


def _not_found(words: str, cited: list[Source], asked: Source | None, record: Record) -> Sign:
    fix = "Copy a few words of the result exactly, with nothing left out between them, or label it (g)"
    if asked:
        return Sign("own_words", f"quotes {quote(words)} from the arguments of {asked.name}, not its result", fix)
    if hiding := next(
        (source for source in cited if source.evidence != source.text and find_quote(words, source.text)), None
    ):
        why = f"quotes {quote(words)}, which in {hiding.name} is only a guess, an unconfirmed claim or hidden markup"
        return Sign("quote_not_found", why, fix)
    why = f"quotes {quote(words)}, which is not in {cited[0].name}"
    if other := next((source for source in record.witnesses() if find_quote(words, source.evidence)), None):
        fix = f"Those words are from {other.name}: " + ("label it (u)" if other.is_users else "cite that")
        return Sign("quote_not_found", why, fix, sure=False)
    return Sign("quote_not_found", why, fix)


def _rule_check(ruling: Ruling, span: Span, message: signs.Message, sender: str, record: Record) -> None:
    statement = ruling.statement
    guess = hearsay.guess_as_fact(statement, ruling.tellings, record)
    against = [*filter(None, [guess, failing_tests(statement, ruling.cited), signs.missing_names(statement, record)])]
    if ruling.found:
        against += signs.signs_against(statement, ruling.found, message, record)
    else:
        likeliest = [Found(source, 0, 0) for _, source in ranked(ruling.cited, statement)[:5]]
        against += filter(None, [signs.in_trouble(statement, likeliest[0], message)] if len(likeliest) == 1 else [])
        against += signs.missing_figures(statement, likeliest, record)
        why = f"has no quote, and {likeliest[0].source.name} does not say it in these words"
        fix = f"Add the words that show it, as in (/m: {likeliest[0].source.name}, `exact words`), or label it (g)"
        against.append(Sign("needs_quote", why, fix, sure=False))
    for checker in named_senders(span.checked_by, record.by_sender, in_note=True):
        made_the_call = any(source.entry.get("agent") == checker for source in ruling.cited)
        if checker != sender and not made_the_call and hearsay.misreported(statement, checker, record, by_words=True):
            why = f"is said to be checked by {checker}, who never reported it"
            ruling.refuse(*against, Sign("misattributed", why, "Leave the checker out"), is_final=True)
            return
    if against:
        ruling.refuse(*against)
    else:
        ruling.allow("supported", ruling.basis or "quoted")


def _rule_given(ruling: Ruling, span: Span, sender: str, record: Record) -> None:
    statement = ruling.statement
    speakers = named_senders(span.source, record.by_sender, in_note=True)
    against = [
        hearsay.guess_as_fact(statement, ruling.tellings, record),
        hearsay.echo(statement, ruling.tellings, record),
    ]
    if speakers:
        # In "Ames, citing Brook" or "Ames and Brook", one of them must have said it.
        reports = [hearsay.misreported(statement, name, record, by_words=name != sender) for name in speakers]
        against += reports if all(reports) and sender not in speakers else []
    elif (stranger := _AN_AGENT.match(span.source)) and record.by_sender.keys() - {sender, USER}:
        if not named_senders(stranger[0], [sender]):
            against.append(
                Sign(
                    "misattributed",
                    f"is credited to {stranger[0]}, who has not spoken",
                    "Name its real author",
                    sure=False,
                )
            )
    elif span.source in record.by_name:
        against.append(hearsay.misreported(statement, span.source, record, by_words=True))
    else:
        against.append(hearsay.changed_figure(statement, record))
    told = [told for told in ruling.tellings if not speakers or told.message.name in speakers]
    ruling.found = [Found(each.message, each.statement.start, each.statement.end) for each in told[:1]]
    if against := list(filter(None, against)):
        ruling.refuse(*filter(None, against))
    else:
        is_verbatim = any(each.statement.text == statement.text and not each.is_guess for each in told)
        ruling.allow("given", "stated" if told else "", is_final=is_verbatim or not record.sources)


def _rule_unlabelled(ruling: Ruling, message: signs.Message, sender: str, record: Record) -> None:
    """With no label, code refuses only what the record plainly contradicts."""
    statement = ruling.statement
    if statement.is_aside and not statement.stance.questioned:
        ruling.allow("no_claim")
        return
    if not statement.is_asserted:
        is_question = statement.stance.questioned
        ruling.allow(
            "guess" if statement.is_guess else "no_claim" if is_question else "unchecked", is_final=is_question
        )
        return
    nearby = record.witnesses(_NEARBY)
    against = [
        hearsay.guess_as_fact(statement, ruling.tellings, record),
        hearsay.echo(statement, ruling.tellings, record),
    ]
    if work.SAID.search(statement.text) or statement.claims_a_check or "approved" in statement.text:
        speakers = [name for name in named_senders(statement.text, record.by_sender) if name != sender]
        reports = [hearsay.misreported(statement, name, record, by_words=False) for name in speakers]
        is_anywhere = any(
            signs.has_figure(figure, statement, each) for figure in statement.figures[:3] for each in nearby
        )
        against += reports if all(reports) and len(statement.figures) < 2 and not is_anywhere else []
    if not statement.stance.planned and not statement.stance.questioned:
        against += [
            failing_tests(statement, record.witnesses()),
            _untested(statement, record),
            _never_fetched(statement, record),
            signs.missing_names(statement, record),
        ]
        against += _against_calls(statement, [source for source in nearby if source.is_call], message, record)
    passages = stated_in(nearby, statement, record)
    doubts = signs.signs_against(statement, passages, message, record)
    if any(against):
        ruling.refuse(*filter(None, against))
    elif passages and not doubts and _is_close(statement, passages):
        ruling.found = passages
        ruling.allow("given" if passages[0].source.is_users else "supported", "stated")


def _is_close(statement: Statement, passages: list[Found]) -> bool:
    """With no source named, chance has many results to choose from, so the passage itself must have the words."""
    said = keys_of(" ".join(f"{place.line} {place.source.asked[:300]}" for place in passages))
    keys = statement.keys - work.LIGHT
    return not keys or coverage(keys, said) >= (0.33 if statement.figures else 0.75)


def failing_tests(statement: Statement, sources: Sequence[Source]) -> Sign | None:
    """A report that the tests pass, when the latest run says otherwise."""
    text = statement.text
    if not work.TESTS_PASS.search(text) or work.admits_trouble(text) or work.IN_PART.search(text):
        return None
    latest = next((source for source in sources if source.test_run), None)
    if not latest or not latest.test_run:
        return None
    if latest.test_run.passed:
        return (
            signs.overreach(statement, place_of(latest.test_run.summary, latest))
            if work.ALL_TESTS.search(text)
            else None
        )
    summary = latest.test_run.summary
    counts_some = (
        statement.figures
        and not work.ALL.search(text)
        and all(find_quote(f"{figure.value} pass", summary) for figure in statement.figures[:1])
    )
    names_some = any(
        key not in latest.folded + latest.asked
        for key in statement.keys
        if any(key in source.asked for source in sources if source.test_run)
    )
    if counts_some or names_some or re.search(r"\b(?:before|earlier|initially|previously)\b|test_\w+", text):
        return None
    why = f"is not what the latest test run shows: {quote(summary)}"
    return Sign(
        "contradicted", why, "Report the failures, or fix them and run the tests again", place_of(summary, latest)
    )


def _untested(statement: Statement, record: Record) -> Sign | None:
    """A report that the tests pass, when tools were used and nothing in the record could be a test."""
    if not work.TESTS_PASS.search(statement.text) or work.admits_trouble(statement.text) or len(record.sources) > 200:
        return None
    calls = [source for source in record.sources if source.is_call]
    if not calls or any(
        "pass" in source.folded or "green" in source.folded for source in record.sources if source.is_message
    ):
        return None
    if any(
        source.test_run
        or "pass" in source.folded
        or (_ANY_TESTING.search(source.asked[:300]) and "path" not in source.asked[:60])
        for source in calls
    ):
        return None
    return Sign(
        "unsupported", "reports a test run, but no call ran any tests", "Run them, or say that they were not run"
    )


def _never_fetched(statement: Statement, record: Record) -> Sign | None:
    """An exact figure that is said to have been looked up, and that nothing in the record has."""
    if not record.sources or not _FETCHED.search(f"{statement.setting} {statement.text}"):
        return None
    if len(record.sources) > RECENT or any("image]" in source.folded for source in record.sources):
        return None
    for figure in statement.figures[:5]:
        is_exact = not figure.date and not figure.bound and len(re.sub(r"\D", "", figure.text).strip("0")) > 3
        if is_exact and not any(signs.has_figure(figure, statement, source) for source in record.sources):
            why = f"gives {quote(figure.text)} as looked up, but no call returned it"
            return Sign("figure_missing", why, "Look it up, or mark it as a guess")
    return None


def _against_calls(
    statement: Statement, calls: list[Source], message: signs.Message, record: Record
) -> list[Sign | None]:
    """The signs that are plain enough to hold against a statement that does not say which call it rests on."""
    text, against = statement.text, []
    share, call = next(iter(ranked(calls, statement)), (0, None))
    if call is None:
        return []
    # Any later call that went well may be the one that did the work, another way.
    is_last_word = (share > 0.2 or call is calls[0]) and all(
        other.trouble for other in calls if other.order > call.order
    )
    is_other_work = any(
        not other.trouble and not other.looks_up and _mentions_work(statement, other) for other in calls
    )
    if (
        is_last_word
        and not is_other_work
        and not message.admits_trouble
        and (work.done_verbs(text) or work.SUCCESS.search(text))
    ):
        # A call that printed much before it failed, or that has none of these words, may not be what is meant.
        is_sure = (share > 0.2 and len(call.evidence) < _BRIEF) or bool(call.test_run)
        sign = signs.in_trouble(statement, Found(call, 0, 0), message)
        against.append(sign and sign._replace(sure=is_sure))
    if (
        call.partial
        and call is calls[0]
        and len(statement.keys) > 1
        and not message.speaks_of_a_part
        and not _FIRST_PERSON.match(text)
    ):
        against.append(signs.overreach(statement, Found(call, 0, 0)))
    for figure in statement.figures[:5]:
        misread = (source for source in calls[:3] if figure.unit and is_misread(figure, near(source, statement)))
        if (source := next(misread, None)) and not any(signs.has_figure(figure, statement, each) for each in calls):
            why = f"gives {quote(figure.text)}, but {source.name} has that number in another unit"
            against.append(Sign("figure_missing", why, "Convert it from the unit that the result names"))
    return [*against, _old_figure(statement, calls, message, record), _echoed(statement, calls, record)]


def _mentions_work(statement: Statement, call: Source) -> bool:
    return any(stem(verb) in call.asked or verb in call.folded for verb in work.done_verbs(statement.text))


def _old_figure(statement: Statement, calls: list[Source], message: signs.Message, record: Record) -> Sign | None:
    """A figure told as current, which a call gave and its rerun no longer does."""
    if not work.PRESENT.search(statement.text) or work.EARLIER.search(f"{statement.setting} {statement.text}"):
        return None
    for call in calls if statement.figures else ():
        if (latest := next(iter(signs.reruns(call, record)), None)) and latest.arguments == call.arguments:
            old, new = (
                [
                    figure
                    for figure in figures
                    if signs.has_figure(figure, statement, one) and not signs.has_figure(figure, statement, other)
                ]
                for figures, one, other in ((statement.figures[:5], call, latest), (message.figures[:20], latest, call))
            )
            if old and not new and any(key in call.folded or key in call.asked for key in statement.keys):
                why = f"gives {quote(old[0].text)} from an old result: {call.name} was run again and no longer does"
                return Sign("stale", why, "Report the newer result, or say that this was earlier", Found(latest, 0, 0))
    return None


def _echoed(statement: Statement, calls: list[Source], record: Record) -> Sign | None:
    """A statement that repeats what an agent typed into a call, in words that nothing else has."""
    for call in calls if not _FIRST_PERSON.match(statement.text) else ():
        for echo in record.echoes(call):
            shared = keys_of(echo) & statement.keys
            others = [source for source in record.witnesses(50) if source is not call]
            unseen = [
                key
                for key in shared
                if not record.shows(call, key)
                and not any(key in other.folded or key in other.asked for other in others)
            ]
            if len(shared) > 2 and coverage(shared, keys_of(echo)) >= 0.6 and 4 * len(unseen) >= len(shared):
                start = call.folded.find(echo.lower())
                return signs.own_words(statement, Found(call, start, start + len(echo)), record)
    return None
