"""Rules on a statement with no label. It cites nothing, so code refuses only what the record is plainly against."""

import re
from collections.abc import Iterator

from evidentiality.ledger import hearsay, signs
from evidentiality.ledger.amounts import has_figure, is_misread
from evidentiality.ledger.citing import named_senders
from evidentiality.ledger.excerpts import near, ranked
from evidentiality.ledger.record import RECENT, Record, Source
from evidentiality.ledger.ruling import Found, HandOff, Ruling, Sign
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.ledger.stating import stated_in
from evidentiality.notation.problems import quote
from evidentiality.text import work
from evidentiality.text.words import coverage, stem

_NEARBY = 12
"""How many of the latest entries a statement is held against."""
_BRIEF = 1500
_ANY_TESTING = re.compile(r"test|spec|pass|check|\bci\b|make|tox|build|verify")


def rule_on_unlabelled(ruling: Ruling, message: HandOff) -> None:
    statement, record = ruling.statement, message.record
    is_question = statement.stance.questioned
    if (
        work.TESTS_PASS.search(statement.text)
        and not is_question
        and (failures := [*signs.failing_tests(statement, record.witnesses())])
    ):
        ruling.refuse(*failures)
        return
    if statement.is_aside and not is_question:
        ruling.allow("no_claim")
        return
    if not statement.is_asserted:
        ruling.allow(
            "no_claim" if is_question else "guess" if statement.is_guess else "unchecked", is_final=is_question
        )
        return
    nearby = record.witnesses(_NEARBY)
    against = [*hearsay.guess_as_fact(ruling, record), *hearsay.echo(ruling, record), *_miscredited(statement, message)]
    if not statement.stance.planned and not is_question:
        against += _without_a_call(statement, record)
        against += _against_calls(statement, [source for source in nearby if source.is_call], message)
    if against:
        ruling.refuse(*against)
        return
    found = stated_in(nearby, statement, record)
    # Chance has many results to choose from, so the passage itself must have the words.
    said = keys_of(" ".join(f"{place.line} {place.source.asked[:300]}" for place in found))
    keys = statement.keys - work.LIGHT
    is_close = not keys or coverage(keys, said) >= (0.33 if statement.figures else 0.75)
    if found and is_close and not any(signs.signs_against(statement, found, message)):
        ruling.found = found
        ruling.allow("given" if found[0].source.is_users else "supported", "stated")


def _miscredited(statement: Statement, message: HandOff) -> Iterator[Sign]:
    record = message.record
    if len(statement.figures) > 1 or not (statement.claims_a_check or work.SAID.search(statement.text)):
        return
    if not any(
        has_figure(figure, statement, each) for figure in statement.figures for each in record.witnesses(_NEARBY)
    ):
        speakers = [name for name in named_senders(statement.text, record.by_sender) if name != message.sender]
        reports = [sign for name in speakers if (sign := hearsay.misreported(statement, name, record)) and sign.sure]
        yield from reports if len(reports) == len(speakers) else ()


def _without_a_call(statement: Statement, record: Record) -> Iterator[Sign]:
    """Work that is reported, when nothing in the record could have done it."""
    text, sources = statement.text, record.sources
    if not sources or len(sources) > RECENT or work.admits_trouble(text):
        return
    calls = [source for source in sources if source.is_call]
    if calls and work.TESTS_PASS.search(text):
        is_test = (
            call.test_run or (_ANY_TESTING.search(call.asked[:300]) and "path" not in call.asked[:60]) for call in calls
        )
        if not any(is_test) and not any("pass" in source.folded or "green" in source.folded for source in sources):
            yield Sign(
                "unsupported", "reports a test run, but no call ran tests", "Run them, or say that none were run"
            )
    yield from signs.never_done(statement, record)
    if work.FETCHED.search(f"{statement.setting} {text}") and not any("image]" in source.folded for source in sources):
        for figure in statement.figures[:5]:
            is_exact = not figure.date and not figure.bound and len(re.sub(r"\D", "", figure.text).strip("0")) > 3
            if is_exact and not any(has_figure(figure, statement, source) for source in sources):
                why = f"gives {quote(figure.text)} as looked up, but no call returned it"
                yield Sign("figure_missing", why, "Look it up, or mark it as a guess")


def _against_calls(statement: Statement, calls: list[Source], message: HandOff) -> Iterator[Sign]:
    if not calls:
        return
    text, verbs = statement.text, work.done_verbs(statement.text)
    share, call = ranked(calls, statement)[0]
    # A later call that went well, or one that names the action, may have done the work another way.
    others = [other for other in calls if not other.trouble]
    is_done_otherwise = any(other.order > call.order for other in others) or any(
        stem(verb) in other.asked or verb in other.folded for other in others if not other.looks_up for verb in verbs
    )
    if (
        (share > 0.2 or call is calls[0])
        and (verbs or work.SUCCESS.search(text))
        and not (is_done_otherwise or message.admits_trouble)
    ):
        # A call that printed much before it failed, or that has none of these words, may not be what is meant.
        sure = (share > 0.2 and len(call.evidence) < _BRIEF) or bool(call.test_run)
        yield from (sign._replace(sure=sure) for sign in signs.in_trouble(statement, Found(call), message))
    is_own_doing = work.OWN_DOING.match(text)
    if (
        call is calls[0]
        and call.partial
        and len(statement.keys) > 1
        and not (is_own_doing or message.speaks_of_a_sample)
    ):
        yield from signs.overreach(statement, Found(call))
    for figure in (figure for figure in statement.figures[:5] if figure.unit):
        if is_misread(figure, near(call, statement)) and not any(has_figure(figure, statement, each) for each in calls):
            why = f"gives {quote(figure.text)}, but {call.name} has that number in another unit"
            yield Sign("figure_missing", why, "Convert it from the unit that the result names", Found(call))
    is_current = work.PRESENT.search(text) and not statement.looks_back
    for call in calls:
        yield from _outdated(statement, call, message) if is_current else ()
        yield from () if is_own_doing else _echoed(statement, call, message.record)


def _outdated(statement: Statement, old: Source, message: HandOff) -> Iterator[Sign]:
    """A figure or a state told as current, which a call gave and its rerun no longer does."""
    new = message.record.rerun_of(old)
    if not new or new.arguments != old.arguments or not any(map(old.mentions, statement.keys)):
        return

    def only_in(one: Source, other: Source, told: Statement) -> list[str]:
        figures = [
            each for each in told.figures[:5] if has_figure(each, told, one) and not has_figure(each, told, other)
        ]
        return [figure.text for figure in figures]

    gone = only_in(old, new, statement)
    if (
        work.WRONG.search(near(new, statement))
        and not work.WRONG.search(near(old, statement))
        and not message.admits_trouble
    ):
        gone += [
            word
            for word in re.findall(r"\w{5,}", statement.text)
            if word.lower() in old.folded and word.lower() not in new.folded
        ]
    if gone and not any(only_in(new, old, told) for told in message.statements[:20]):
        why = f"gives {quote(gone[0])} from an old result: {old.name} was run again and no longer does"
        yield Sign("stale", why, signs.REPORT_THE_NEWER, Found(new))


def _echoed(statement: Statement, call: Source, record: Record) -> Iterator[Sign]:
    """A statement that repeats what an agent typed into a call, in words that nothing else has."""
    for echo in record.echoes(call):
        shared = keys_of(echo) & statement.keys
        if len(shared) > 2 and coverage(shared, keys_of(echo)) >= 0.6:
            others = [source for source in record.witnesses(50) if echo not in record.echoes(source)]
            seen = {key for key in shared if record.shows(call, key) or any(each.mentions(key) for each in others)}
            start = call.folded.find(echo.lower())
            if coverage(shared, seen) <= 0.75:
                yield from signs.own_words(statement, Found(call, start, start + len(echo)), record)
