"""The signs against a claim that code can see in the calls behind it. Each says what is wrong and what would pass."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations

from evidentiality.ledger.amounts import FIELD_NAME, figures_in, has_figure, is_given
from evidentiality.ledger.excerpts import closest, near, passages
from evidentiality.ledger.record import RECENT, Record, Source
from evidentiality.ledger.ruling import Found, HandOff, Sign, place_of
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.notation.problems import quote
from evidentiality.text import work
from evidentiality.text.figures import Figure
from evidentiality.text.quotes import find_quote
from evidentiality.text.words import STOP_WORDS, coverage, stem, words

_TIME_TAKEN = re.compile(r" in [\d.]+ ?m?s\b")
_SOME_TESTS = re.compile(r"test_\w+\.\w+|\w+[._](?:test|spec)\.\w+|::| -k ")
_FALSE_FIELD = re.compile(r"([\w-]+)[\"']? ?[:=] ?false\b", re.IGNORECASE)
_BAD_ROW = re.compile(r"(?i)(?:fail|\berror\b)(?!\w*\W{1,3}(?:0|null|false))|crash|backoff|not ?ready|unhealthy")
_MOST_COUNTED = 12
REPORT_THE_NEWER = "Report the newer result, or say that this was earlier"
_CHECK_THE_REST = "Say only what was seen, or check the rest"


def signs_against(statement: Statement, found: Sequence[Found], message: HandOff) -> Iterator[Sign]:
    """Every sign against a statement that rests on these places."""
    for place in found:
        yield from own_words(statement, place, message.record)
        yield from _stale(statement, place, message)
        yield from in_trouble(statement, place, message)
        yield from overreach(statement, place)
        yield from _opposite(statement, place)
    yield from missing_figures(statement, found, message.record)


def own_words(statement: Statement, found: Found, record: Record) -> Iterator[Sign]:
    source = found.source
    for echo in record.echoes(source) if not work.ABOUT_WORDS.search(statement.text) else ():
        shared = keys_of(echo) & statement.keys
        start = source.folded.find(echo.lower(), max(0, found.start - len(echo) + 4), found.end + len(echo) - 4)
        is_quoted = start >= 0 and (not source.looks_up or start == source.folded.find(echo.lower()))
        if is_quoted and shared and work.denies(statement.text, shared) == work.denies(echo, shared):
            why = f"rests on an agent's own words coming back from {source.name}: {quote(echo)}"
            yield Sign("own_words", why, "Quote what a tool found out, or label it (g)", found)


def _stale(statement: Statement, found: Found, message: HandOff) -> Iterator[Sign]:
    old, new = found.source, message.record.rerun_of(found.source)
    if not new or not found.quote or statement.looks_back:
        return
    kept = _TIME_TAKEN.sub("", found.quote)
    still_holds = find_quote(kept, new.evidence) and (old.trouble or not new.trouble)
    is_comparable = new.arguments == old.arguments or new.trouble or all(key in new.folded for key in keys_of(kept))
    cites_both = any(other.source is new and not find_quote(other.quote, old.evidence) for other in message.found)
    if is_comparable and not still_holds and not cites_both:
        newer = new.trouble.words if new.trouble else closest(kept, near(new, statement))
        why = f"rests on an old result: {new.name} was run again and gave {quote(newer)}"
        yield Sign("stale", why, REPORT_THE_NEWER, place_of(newer, new))


def in_trouble(statement: Statement, found: Found, message: HandOff) -> Iterator[Sign]:
    source, text = found.source, statement.text
    if not source.trouble or work.admits_trouble(text):
        return
    code, shown = source.trouble
    says_success, done = bool(work.SUCCESS.search(text)), work.done_verbs(text)
    if message.admits_trouble:
        is_against = says_success and not work.SUCCESS.search(found.quote)
    elif code == "not_done":  # A pending refund was still created, but nothing happened in a dry run.
        is_against = says_success or any(
            verb not in source.folded or "dry" in shown or shown[0] != '"' for verb in done
        )
    else:
        is_absent = work.ABSENCE.search(text)
        found_nothing = is_absent and source.looks_up and shown.endswith(" 1")  # That is how grep says so.
        quotes_the_error = found.quote and (work.WRONG.search(found.quote) or (is_absent and found.quote in shown))
        is_against = not found_nothing and (says_success or bool(done) or not quotes_the_error)
    if is_against:
        what = "failed" if code == "call_failed" else "shows work that is not done"
        why = f"rests on a call to {source.name} that {what}: {quote(shown)}"
        yield Sign(code, why, "Say so, or finish the work and cite that result", place_of(shown, source))


def failing_tests(statement: Statement, sources: Sequence[Source]) -> Iterator[Sign]:
    """A report that the tests pass, when the latest run says otherwise or ran only some."""
    text = work.tests_pass_clause(statement.text)
    if not text or not Statement(text, setting=statement.setting).is_asserted:
        return
    statement = Statement(text)
    runs = [(source, source.test_run) for source in sources if source.test_run]
    for latest, (passed, summary) in runs[:1]:
        place = place_of(summary, latest)
        counts = [figure for figure in statement.figures[:1] if f"{figure.value} pass" in summary]
        is_of_another_run = any(
            key in run.asked and key not in latest.asked for key in statement.keys for run, _ in runs
        )
        is_of_some = (counts and not work.ALL.search(text)) or is_of_another_run or _SOME_TESTS.search(text)
        if passed and work.ALL_TESTS.search(text) and (some := _SOME_TESTS.search(latest.arguments)):
            yield Sign(
                "overreach", f"speaks of every test, but the run was of {quote(some[0])}", _CHECK_THE_REST, place
            )
        elif not passed and not is_of_some:
            why = f"is not what the latest test run shows: {quote(summary)}"
            yield Sign("contradicted", why, "Report the failures, or fix them and run the tests again", place)


def never_done(statement: Statement, record: Record) -> Iterator[Sign]:
    trace = work.trace_of_action(statement.text)
    calls = [source for source in record.witnesses() if source.is_call] if trace else []
    # A script or a subagent can do anything, and says what it did in its result.
    texts = (
        call.asked
        + ("" if call.name.lower().startswith(("get", "list", "read")) or call.looks_up else call.folded[-2000:])
        for call in calls
    )
    if trace and calls and len(record.sources) < RECENT and not any(map(trace.search, texts)):
        yield Sign("unsupported", "reports an action that no call took", "Do it, or say that it was not done")


def overreach(statement: Statement, found: Found) -> Iterator[Sign]:
    source, text = found.source, statement.text
    if not (work.ALL.search(text) or work.NONE.search(text)) or work.IN_PART.search(text):
        return
    if source.partial:
        why = f"speaks for all, but {source.name} returned only a part: {quote(source.partial)}"
        yield Sign("overreach", why, _CHECK_THE_REST, place_of(source.partial, source))
    elif row := _row_that_differs(statement, found):
        why = f"speaks for all on one row's evidence, and another row has {quote(row)}"
        yield Sign("overreach", why, _CHECK_THE_REST, place_of(row, source))


def _rows(statement: Statement, found: Found) -> tuple[str, list[str]]:
    """The row of a table or list that holds a quote, and the other rows of the same shape."""
    row = next((passage for passage in passages(found.line) if found.quote in passage), found.line).strip()
    rows, fields = passages(near(found.source, statement, [found[1:]])), FIELD_NAME.findall(row)
    is_header = rows[:1] == [row] and not fields and not figures_in(row)
    if (
        not found.quote
        or "\n" in found.quote
        or row.endswith(".")
        or " : " in row
        or is_header
        or found.source.test_run
    ):
        return row, []
    alike = (
        [other for other in rows if FIELD_NAME.findall(other) == fields]
        if fields
        else [other for other in rows[1:] if abs(len(other.split()) - len(row.split())) <= 2 + len(row.split()) // 4]
    )
    return row, [other for other in alike if row not in other and other not in row and other.strip("-+| ")]


def _row_that_differs(statement: Statement, found: Found) -> str:
    """Another row that is in trouble, or differs in the word with which the statement ends."""
    if work.ALL.search(found.quote) or work.NONE.search(found.quote):
        return ""
    row, others = _rows(statement, found)
    says_none = bool(work.NONE.search(statement.text))
    last = {stem(word) for word in [word for word in words(statement.text) if word not in STOP_WORDS][-1:]}
    is_the_point = (last <= keys_of(row)) != says_none and "only" not in statement.text.lower()
    is_cheerful = not _BAD_ROW.search(row) and (says_none or not work.admits_trouble(statement.text))
    differing = (other for other in others if is_the_point and (last <= keys_of(other)) == says_none)
    return next(differing, "") or next((other for other in others if is_cheerful and _BAD_ROW.search(other)), "")


def _opposite(statement: Statement, found: Found) -> Iterator[Sign]:
    source, text, quoted = found.source, statement.text, keys_of(found.quote)
    if work.ABSENCE.search(text) or work.admits_trouble(text):
        return
    fields = _FALSE_FIELD.finditer(near(source, statement, [found[1:]])) if "false" in source.folded else ()
    against = [field[0] for field in fields if frozenset() < keys_of(field[1]) <= statement.keys]
    against = [field for field in against if field.replace("false", "true") not in source.evidence]
    shared = statement.keys & quoted
    is_denied = work.denies(found.quote, shared) and len(quoted) <= 2 * len(shared)
    if is_denied or (len(quoted) < 12 and not work.ABSENCE.search(found.quote) and work.are_opposed(text, found.quote)):
        against.append(found.quote)
    for shown in against[:1]:
        why = f"says the opposite of {source.name}, which has {quote(shown)}"
        yield Sign("contradicted", why, "Say what the source says, in its own words", place_of(shown, source))


def missing_figures(statement: Statement, found: Sequence[Found], record: Record) -> Iterator[Sign]:
    if not found:
        return
    source, quoted = found[0].source, "\n".join(place.quote for place in found)
    context = source.arguments[:300] + source.evidence[:300]
    rivals = [  # The quote's figures that the statement does not give.
        other
        for other, _ in figures_in(quoted)
        if not any(is_given(figure, other.text, context=context, any_sign=True) for figure in statement.figures)
    ]
    for figure in statement.figures[:20]:
        is_a_name = figure.dimension == "count" and "." in figure.text  # such as a version
        has_rival = not is_a_name and any(other.dimension in (figure.dimension, "count") for other in rivals)
        if any(has_figure(figure, statement, place.source, [place[1:]]) for place in found):
            is_missing = has_rival and _is_from_another_row(figure, statement, found, context)
        else:
            elsewhere = (has_figure(figure, statement, other) for other in record.witnesses(30))
            is_explained = _may_be_worked_out(figure, found[0], rivals) or _follows_from(
                figure, quoted or source.evidence[:300]
            )
            is_missing = not is_explained and (has_rival or not any(elsewhere))
        if is_missing:
            shown = quoted or closest(statement.text, near(source, statement))
            why = f"gives {quote(figure.text)}, which is not what {source.name} has: {quote(shown)}"
            yield Sign(
                "figure_missing",
                why,
                "Quote the figure, or the two that it is worked out from, or label it (g)",
                found[0],
            )


def _is_from_another_row(figure: Figure, statement: Statement, found: Sequence[Found], context: str) -> bool:
    """Whether the quote is about the very thing, and its line lacks the statement's one figure."""
    is_in_line = any(is_given(figure, place.line, context=context, any_sign=True) for place in found)
    is_the_subject = any(coverage(keys_of(place.quote), statement.keys) >= 0.5 for place in found)
    return len(statement.figures) == 1 and is_the_subject and not is_in_line


def _follows_from(figure: Figure, quoted: str) -> bool:
    """Whether it is the sum, difference or ratio of two quoted numbers, or the sum of them all."""
    numbers = list(dict.fromkeys(other.amount for other, _ in figures_in(quoted) if other.amount))[:6]
    results = [sum(numbers, Fraction(0))] if len(numbers) > 2 else []
    for one, other in permutations(numbers, 2):
        results += (
            [one / other, one / other - 1, 1 - one / other]
            if figure.dimension == "percent"
            else [one + other, one - other, one / other]
        )
    return is_given(figure, "; ".join(f"{float(result):.4f}".rstrip("0").rstrip(".") for result in results))


def _may_be_worked_out(figure: Figure, found: Found, rivals: list[Figure]) -> bool:
    """Whether it may be a count of the rows, or the time between two stamps. Only a reader can check those."""
    if figure.dimension == "count" and figure.value == 100 and not figure.noun:
        return True  # "82 out of 100"
    if figure.dimension == "percent":
        return not figure.text[0].isdigit()  # "Half" and "a third" are seldom exact.
    if figure.dimension == "duration":  # "A week" may be "weekly".
        return (
            figure.text[0] == "a" or sum(other.dimension in ("time", "date") for other, _ in figures_in(found.line)) > 1
        )
    if figure.dimension != "count" or any(other.noun and stem(other.noun) == stem(figure.noun) for other in rivals):
        return False
    rows = len(passages(found.source.evidence[:20_000]))
    return rows - 3 <= figure.value <= rows or (figure.value <= _MOST_COUNTED and (figure.text.isalpha() or not rivals))
