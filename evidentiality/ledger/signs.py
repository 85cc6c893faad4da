"""The signs against a claim that code can see in the calls behind it. Each says what is wrong and what would pass."""

import re
from collections.abc import Iterator, Sequence

from evidentiality.ledger.amounts import figures_in, is_given
from evidentiality.ledger.excerpts import near, passages
from evidentiality.ledger.record import RECENT, Record, Source
from evidentiality.ledger.ruling import Found, Sign, place_of
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.notation.problems import quote
from evidentiality.text import work
from evidentiality.text.figures import Figure
from evidentiality.text.quotes import find_quote
from evidentiality.text.words import STOP_WORDS, coverage, stem, words

_TOOK = re.compile(r" in [\d.]+ ?m?s\b")
_SOME_TESTS = re.compile(r"test_\w+\.\w+|\w+[._](?:test|spec)\.\w+|::| -k ")
_FALSE_FIELD = re.compile(r"([\w-]+)[\"']? ?[:=] ?false\b", re.IGNORECASE)
_ROW_IN_TROUBLE = re.compile(
    r"fail(?!\w*\W{1,3}(?:0|null|false))|crash|backoff|not ?ready|unhealthy|\berror\b(?!\W{1,3}null)", re.I
)
_IDENTIFIERS = [
    re.compile(pattern)
    for pattern in (
        r"(?<![\w./~:-])(?:/[\w-]+){2,}\.\w{2,5}\b",
        r"\b[A-Z]{2,5}-\d{4,}\b(?!-)",
        r"\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b",
    )
]
_MOST_COUNTED = 12


def signs_against(statement: Statement, found: Sequence[Found], message: "Message", record: Record) -> list[Sign]:
    """Every sign against a statement that rests on these places."""
    signs = [
        sign
        for place in found
        for sign in (
            own_words(statement, place, record),
            stale(statement, place, message, record),
            in_trouble(statement, place, message),
            overreach(statement, place),
            opposite(statement, place),
        )
        if sign
    ]
    return signs + list(missing_figures(statement, found, record))


class Message:
    """What the rest of a message says, which can make an old or a failed result an honest thing to cite."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.admits_trouble = any(work.admits_trouble(statement.text) for statement in statements)
        self.speaks_of_a_part = any(work.SAMPLE.search(statement.text) for statement in statements)
        self.figures = [figure for statement in statements[:50] for figure in statement.figures]
        self.found: list[Found] = []


def in_trouble(statement: Statement, found: Found, message: Message) -> Sign | None:
    source, text = found.source, statement.text
    if not source.trouble or work.admits_trouble(text):
        return None
    code, shown = source.trouble
    says_success = bool(work.SUCCESS.search(text))
    done = work.done_verbs(text)
    if message.admits_trouble:
        is_against = says_success and not work.SUCCESS.search(found.quote)
    elif code == "not_done":
        is_state = ": " in shown and not shown.lower().startswith("dry")
        is_against = says_success or any(not (is_state and verb in source.folded) for verb in done)
    else:
        found_nothing = source.looks_up and shown.endswith(" 1") and work.ABSENCE.search(text)  # As grep reports it.
        tells_the_error = work.WRONG.search(found.quote) or (found.quote in shown and work.ABSENCE.search(text))
        is_against = not found_nothing and (says_success or bool(done) or not (found.quote and tells_the_error))
    if not is_against:
        return None
    what = "failed" if code == "call_failed" else "shows work that is not done"
    why = f"rests on a call to {source.name} that {what}: {quote(shown)}"
    return Sign(code, why, "Say so, or finish the work and cite that result", place_of(shown, source))


def reruns(source: Source, record: Record) -> list[Source]:
    """Later calls that asked the same, give or take an option, and got another answer. Newest first."""
    return [
        later
        for later in record.by_name.get(source.name, [])[: -RECENT - 1 : -1]
        if source.entry.get("arguments") is not None
        and later.order > source.order
        and later.request == source.request
        and later.text != source.text
    ]


def stale(statement: Statement, found: Found, message: Message, record: Record) -> Sign | None:
    latest = next(iter(reruns(found.source, record)), None)
    if not latest or not found.quote or work.EARLIER.search(f"{statement.setting} {statement.text}"):
        return None
    kept = _TOOK.sub("", found.quote)
    if find_quote(kept, latest.evidence) and (found.source.trouble or not latest.trouble):
        return None
    is_comparable = (
        latest.arguments == found.source.arguments
        or latest.trouble
        or all(key in latest.folded for key in keys_of(kept))
    )
    cites_both = any(
        other.source is latest and not find_quote(other.quote, found.source.evidence) for other in message.found
    )
    if cites_both or not is_comparable:
        return None
    newer = latest.trouble.words if latest.trouble else _closest(kept, near(latest, statement))
    why = f"rests on an old result: {latest.name} was run again and gave {quote(newer)}"
    return Sign("stale", why, "Report the newer result, or say that this was earlier", place_of(newer, latest))


def own_words(statement: Statement, found: Found, record: Record) -> Sign | None:
    source = found.source
    for echo in record.echoes(source) if not work.ABOUT_WORDS.search(statement.text) else ():
        shared = keys_of(echo) & statement.keys
        start = source.folded.find(echo.lower(), max(0, found.start - len(echo) + 4), found.end + len(echo) - 4)
        is_quoted = start >= 0 and (not source.looks_up or start == source.folded.find(echo.lower()))
        if is_quoted and shared and work.denies(statement.text, shared) == work.denies(echo, shared):
            why = f"rests on an agent's own words coming back from {source.name}: {quote(echo)}"
            return Sign("own_words", why, "Quote what a tool found out, or label it (g)", found)
    return None


def missing_names(statement: Statement, record: Record) -> Sign | None:
    """A path or an id that is nowhere in the record, though a tool gave another of its kind."""
    for kind in _IDENTIFIERS:
        for name in kind.findall(statement.text)[:5]:
            latest = [
                source for source in record.witnesses(3) if source.is_call and kind.search(source.evidence[:5000])
            ]
            if latest and not any(
                name.lower() in source.folded or name in source.arguments for source in reversed(record.sources)
            ):
                why = f"gives {quote(name)}, which no call returned"
                return Sign("figure_missing", why, "Copy it from the result", Found(latest[0], 0, 0))
    return None


def overreach(statement: Statement, found: Found) -> Sign | None:
    source, text = found.source, statement.text
    says_all, says_none = work.ALL.search(text), work.NONE.search(text)
    fix = "Say only what was seen, or check the rest"
    if work.ALL_TESTS.search(text) and source.test_run and (some := _SOME_TESTS.search(source.arguments)):
        return Sign("overreach", f"speaks of every test, but the run was of {quote(some[0])}", fix, found)
    if not (says_all or says_none) or work.IN_PART.search(text):
        return None
    if source.partial:
        why = f"speaks for all, but {source.name} returned only a part: {quote(source.partial)}"
        return Sign("overreach", why, fix, place_of(source.partial, source))
    is_header = not any(character.isdigit() for character in found.line) and source.evidence.lstrip().startswith(
        found.line.strip()
    )
    if (
        is_header
        or not found.quote
        or "\n" in found.quote
        or work.ALL.search(found.quote)
        or work.NONE.search(found.quote)
    ):
        return None
    row = next((passage for passage in passages(found.line) if found.quote in passage), found.line).strip()
    last = [stem(word) for word in words(text) if word not in STOP_WORDS][-1:]
    has_it = set(last) <= keys_of(row)
    for other in _siblings(row, passages(near(source, statement, [found[1:]]))):
        differs = (
            bool(last) and len(last[0]) > 1 and (set(last) <= keys_of(other)) != has_it and has_it == (not says_none)
        )
        is_worse = _ROW_IN_TROUBLE.search(other) and not _ROW_IN_TROUBLE.search(row)
        if (differs and not text.lower().count("only")) or (is_worse and (says_none or not work.admits_trouble(text))):
            why = f"speaks for all on one row's evidence, and another row has {quote(other)}"
            return Sign("overreach", why, fix, place_of(other, source))
    return None


def opposite(statement: Statement, found: Found) -> Sign | None:
    text, quoted = statement.text, keys_of(found.quote)
    against = ""
    if not work.ABSENCE.search(text) and not work.admits_trouble(text):
        shared = statement.keys & quoted
        fields = _FALSE_FIELD.finditer(near(found.source, statement, [found[1:]]))
        denied = (field[0] for field in fields if (key := keys_of(field[1])) and key <= statement.keys)
        against = next((field for field in denied if field.replace("false", "true") not in found.source.evidence), "")
        if work.denies(found.quote, shared) and len(quoted) <= 2 * len(shared) + 1:
            against = found.quote
    both = [keys_of(said) | set(words(said)) for said in (text, found.quote)]
    if len(quoted) < 12 and not work.ABSENCE.search(f"{text} {found.quote}") and work.are_opposed(*both):
        against = found.quote
    if not against:
        return None
    why = f"says the opposite of {found.source.name}, which has {quote(against)}"
    return Sign("contradicted", why, "Say what the source says, in its own words", place_of(against, found.source))


def missing_figures(statement: Statement, found: Sequence[Found], record: Record) -> Iterator[Sign]:
    sources = list(dict.fromkeys(place.source for place in found))
    quoted = "\n".join(place.quote for place in found)
    rivals = [other for other, _ in figures_in(quoted) if not _is_told(other, statement, sources)]
    for figure in statement.figures[:20] if found else ():
        if any(has_figure(figure, statement, place.source, place) for place in found):
            if not _is_from_another_row(figure, statement, found, rivals):
                continue
        elif _may_be_worked_out(figure, found, rivals) or (
            not any(other.dimension in (figure.dimension, "count") for other in rivals)
            and any(has_figure(figure, statement, source) for source in record.witnesses(12))
        ):
            continue
        shown = quoted or _closest(statement.text, near(sources[0], statement))
        why = f"gives {quote(figure.text)}, which is not what {sources[0].name} has: {quote(shown)}"
        yield Sign("figure_missing", why, "Use the source's figure and quote it, or label it (g)", found[0])


def has_figure(figure: Figure, statement: Statement, source: Source, place: Found | None = None) -> bool:
    """Whether a source gives the figure, in its result or in what was asked of it."""
    asked = source.arguments[:1000]
    if (
        figure.dimension == "count"
        and figure.text[0].isdigit()
        and find_quote(figure.text, f"{source.evidence}\n{asked}")
    ):
        return True
    if place and place.quote and is_given(figure, place.quote, context=f"{asked}\n{source.evidence[:300]}"):
        return True
    evidence = near(source, statement, [place[1:]] if place else ())
    any_sign = bool(work.FALL.search(statement.text))
    return is_given(figure, evidence, context=asked, any_sign=any_sign) or is_given(figure, asked)


def _is_told(other: Figure, statement: Statement, sources: list[Source]) -> bool:
    context = " ".join(source.arguments[:300] + source.evidence[:300] for source in sources)
    return any(is_given(figure, other.text, context=context, any_sign=True) for figure in statement.figures)


def _may_be_worked_out(figure: Figure, found: Sequence[Found], rivals: list[Figure]) -> bool:
    """Whether it may be a count of the rows, or the time between two stamps. Only a reader can check those."""
    evidence = found[0].source.evidence[:20_000]
    if figure.dimension == "duration":
        return sum(other.dimension in ("time", "date") for other, _ in figures_in(found[0].line)) > 1
    if figure.dimension != "count" or any(other.noun and stem(other.noun) == stem(figure.noun) for other in rivals):
        return False
    is_spelt = figure.text[0].isalpha() and figure.value <= _MOST_COUNTED
    rows = (len(evidence.strip().splitlines()) - header for header in range(4))
    return (
        is_spelt
        or figure.value in (*rows, evidence.count("}, {") + 1)
        or (figure.value <= _MOST_COUNTED and not rivals)
    )


def _is_from_another_row(figure: Figure, statement: Statement, found: Sequence[Found], rivals: list[Figure]) -> bool:
    """Whether the quote gives another figure for the very thing, though this one is elsewhere in the source."""
    if len(statement.figures) > 1 or any(
        is_given(figure, place.line, context=place.source.arguments[:300], any_sign=True) for place in found
    ):
        return False
    is_the_subject = any(coverage(keys_of(place.quote), statement.keys) >= 0.5 for place in found)
    return is_the_subject and any(other.dimension == figure.dimension for other in rivals)


def _siblings(row: str, rows: list[str]) -> Iterator[str]:
    """The other rows of the same table or list."""
    fields = row.count('":')
    for other in rows[1:] if not fields else rows:
        is_alike = other.count('":') == fields if fields else abs(len(other.split()) - len(row.split())) <= 2
        if is_alike and row not in other and other not in row and other.strip("-+| ") and not row.endswith("."):
            yield other


def _closest(text: str, evidence: str) -> str:
    wanted = keys_of(text)
    return max(passages(evidence) or [""], key=lambda passage: len(wanted & keys_of(passage)))
