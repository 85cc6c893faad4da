"""The signs against a claim that code can see in earlier messages: a guess told as a fact, or words put in a mouth."""

from collections.abc import Iterator

from evidentiality.ledger.amounts import has_figure, is_given
from evidentiality.ledger.citing import named_senders
from evidentiality.ledger.record import USER, Record, Source, Telling
from evidentiality.ledger.ruling import Found, Ruling, Sign
from evidentiality.ledger.statements import Statement, find_statements, keys_of
from evidentiality.ledger.stating import stated_in
from evidentiality.ledger.trace import follow, shared_figures
from evidentiality.notation.parser import parse
from evidentiality.notation.problems import quote
from evidentiality.text import work
from evidentiality.text.figures import Figure
from evidentiality.text.words import coverage, overlap, stem


def guess_as_fact(ruling: Ruling, record: Record) -> Iterator[Sign]:
    statement, span = ruling.statement, ruling.statement.span
    guesses = [told for told in ruling.tellings if told.is_guess][:3] if statement.is_asserted else []
    guess = next((guess for guess in guesses if _is_open(guess, ruling, record)), None)
    if not (guess := guess or _guessed_cause(statement, record)):
        return
    credited = named_senders(statement.text, record.by_sender)
    if span and span.label != "m":
        credited += named_senders(span.source, [*record.by_sender, guess.author], in_note=True)
    names_a_teller = not {guess.author, *(told.message.name for told in ruling.tellings)}.isdisjoint(credited)
    keeps_doubt = guess.author in credited or (names_a_teller and (not span or span.unconfirmed))
    if keeps_doubt and not (statement.label == "m" or statement.claims_a_check or (span and span.checked_by)):
        return
    earlier = guess.statement
    why = f"is {guess.author}'s guess, {quote(earlier.text)}, and nothing has checked it"
    fix = f"Pass it on as a guess, with (g) and (/g: {guess.author}), or check it with a tool and quote the result"
    # With no label on either, code is sure only of a guess that is hedged in its own words, and retold closely.
    sure = bool(span or earlier.span) or (earlier.stance.hedged and _is_retold(statement, earlier, record))
    place = Found(guess.message, earlier.start, earlier.end)
    if credited and not names_a_teller:
        yield Sign("misattributed", f"is credited to {credited[0]}, but it {why}", fix, place, sure)
    else:
        yield Sign("echo" if statement.stance.agreed else "guess_as_fact", why, fix, place, sure)


def _is_retold(statement: Statement, guess: Statement, record: Record) -> bool:
    figures = shared_figures(statement, guess)
    witnessed = (has_figure(figure, statement, source) for figure in figures[:3] for source in record.witnesses(30))
    return overlap(statement.keys, guess.keys) >= (0.5 if figures else 0.8) and not any(witnessed)


def is_witnessed(figure: Figure, statement: Statement, record: Record) -> bool:
    """Whether a tool, a document or the user gave this figure, other than as an agent's own words coming back."""
    return any(
        has_figure(figure, statement, source) and not any(is_given(figure, echo) for echo in record.echoes(source))
        for source in record.witnesses(60)
        if not source.entry.get("failed")
    )


def _is_open(guess: Telling, ruling: Ruling, record: Record) -> bool:
    """Whether the statement comes from this guess: nobody had said it before, and no call has looked into it since."""
    statement, earlier = ruling.statement, guess.statement
    shared = statement.keys & earlier.keys
    if work.PROPOSAL.search(earlier.text) and shared.isdisjoint(map(stem, work.done_verbs(statement.text))):
        return False
    older = [told.statement for told in ruling.tellings[: ruling.tellings.index(guess)] if not told.is_guess]
    for figure in shared_figures(statement, earlier)[:3]:
        if not any(is_given(figure, fact.text) for fact in older) and not is_witnessed(figure, statement, record):
            return True
    witnesses = [source for source in record.witnesses() if not source.entry.get("failed")]
    checks = [source for source in witnesses if source.order > guess.message.order and not source.is_users]
    looked_into = coverage(shared, _shown(shared, checks, record))
    if looked_into >= 0.33 or (looked_into and statement.span and statement.span.quotes) or len(shared) < 2:
        return False
    if any(shared <= fact.keys and fact.is_asserted for fact in older) or stated_in(witnesses, statement, record):
        return False
    # Words that the sources supplied only name the subject. The guess is in the words that it added.
    added = shared.difference(_shown(shared, witnesses, record), *(fact.keys for fact in older))
    is_most = max(coverage(shared, statement.keys), coverage(shared, earlier.keys)) >= 0.6 and len(shared) > 2
    return overlap(statement.keys, earlier.keys) >= 0.8 or (is_most and coverage(shared, added) >= 0.33)


def _guessed_cause(statement: Statement, record: Record) -> Telling | None:
    """A guess that supplied the words of the cause that a statement gives, when no source has them."""
    if not (statement.is_asserted and (cause := work.CAUSE.search(statement.text))):
        return None
    keys, witnesses = keys_of(statement.text[cause.end() :]) & statement.keys, record.witnesses()
    new = keys - _shown(keys, witnesses, record)
    for first in record.tellings(new)[:1]:
        is_unchecked = not any(each.is_call and each.order > first.message.order for each in witnesses)
        if first.is_guess and is_unchecked and len(new & first.statement.keys) >= min(2, len(keys) / 3):
            return first
    return None


def _shown(keys: frozenset[str], sources: list[Source], record: Record) -> set[str]:
    return {key for key in keys if any(record.shows(source, key) for source in sources)}


def echo(ruling: Ruling, record: Record) -> Iterator[Sign]:
    statement = ruling.statement
    if work.INDEPENDENT.search(statement.text) and statement.is_asserted and not statement.stance.negated:
        trace = follow(ruling.tellings, record)
        if trace and len(trace.origins) == 1 and len(set(trace.path)) > 1 and any(hop.label for hop in trace.hops):
            why = f"counts repeats as independent, but all of them go back to {trace.origins[0]}"
            yield Sign("echo", why, "Report it as one source")


def misreported(statement: Statement, speaker: str, record: Record) -> Sign | None:
    """Whether a sender or a document is credited with a figure, a finding or words that it never gave."""
    said = (record.by_sender.get(speaker) or record.by_name[speaker])[:-51:-1]
    calls = [source for source in record.witnesses() if source.entry.get("agent") == speaker][:10]
    keys = statement.keys - keys_of(speaker)
    theirs = sorted(said, key=lambda source: -sum(key in source.folded for key in keys))[:10] + calls
    share = coverage(keys, {key for key in keys for source in theirs if key in source.folded})
    fix = f"Keep to {speaker}'s own words, or label it (g)"
    for figure in statement.figures[:10]:
        is_a_tally = figure.text.isalpha() and share < 1  # "Three of them" may count what they listed.
        if not is_a_tally and not any(has_figure(figure, statement, source) for source in theirs):
            why = f"credits {speaker} with {quote(figure.text)}, a figure that {speaker} never gave"
            return Sign("altered" if share >= 0.6 else "misattributed", why, fix)
    if statement.figures or not keys or speaker.casefold() == USER:
        return None
    is_flat = statement.is_asserted and not (statement.span and statement.span.unconfirmed)
    most = 0.6 if not statement.stance.negated and any(work.ABSENCE.search(each.text) for each in said) else 0.3
    if is_flat and not calls and (statement.claims_a_check or share <= most) and all(map(_holds_back, said)):
        why = f"is credited to {speaker}, who has only guessed or said what was not checked"
        return Sign("misattributed", why, fix, sure=statement.claims_a_check and not statement.stance.negated)
    why = f"is credited to {speaker}, who said nothing like it"
    return Sign("misattributed", why, fix, sure=False) if share < 0.12 else None


def _holds_back(source: Source) -> bool:
    statements = find_statements(parse(source.text)) if source.is_message else []
    return bool(statements) and all(each.is_guess or each.stance.negated or not each.is_asserted for each in statements)


def changed_figure(statement: Statement, record: Record) -> Iterator[Sign]:
    """A statement that is only passed on, with the words and the source of an earlier one but another figure."""
    alike = [told for told in record.tellings(statement.keys) if overlap(told.statement.keys, statement.keys) >= 0.8]
    sources = [*(told.message for told in alike), *record.witnesses(12)]
    for figure in statement.figures[:5]:
        for earlier, message, _ in alike:
            is_rival = statement.source in ("", earlier.source) and any(
                other.dimension == figure.dimension for other in earlier.figures
            )
            if is_rival and not any(has_figure(figure, statement, source) for source in sources):
                why = f"changes what {message.name} said: {quote(earlier.text)}"
                yield Sign("altered", why, "Pass the figure on unchanged, or say whose the new one is")
