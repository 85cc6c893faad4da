"""The signs against a claim that code can see in earlier messages: a guess told as a fact, or words put in a mouth."""

import re

from evidentiality.ledger.amounts import is_given
from evidentiality.ledger.citing import named_senders
from evidentiality.ledger.excerpts import near, passages
from evidentiality.ledger.record import USER, Record, Source, Telling
from evidentiality.ledger.ruling import Found, Sign
from evidentiality.ledger.signs import has_figure
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.ledger.stating import stated_in
from evidentiality.ledger.trace import follow, guesser_of, shared_figures
from evidentiality.notation.problems import quote
from evidentiality.notation.render import strip
from evidentiality.text import work
from evidentiality.text.words import coverage, overlap, stem

_INDEPENDENT = re.compile(
    r"independent|corroborat|separate(?:ly| sources)|(?:multiple|several|two|three) sources", re.I
)
_SIGNED_OFF = re.compile(r"\b(confirmed|verified|approved|admitted|signed off)\b")
_HOLDS_BACK = re.compile(r"\bI (?:have ?n|did ?n|can ?n?|do ?n)[o'’]t\b")
_PROPOSAL = re.compile(
    r"\b(?:(?:I|we|you|they) (?:should|could|must|need|can)|suggest|propos|recommend|please|let|next step|plan"
    r"|I \w+ed\b)|'d\b",
    re.I,
)


def open_guess(statement: Statement, tellings: list[Telling], record: Record) -> Telling | None:
    """The guess from which a statement comes, unless a source had it already or a check has been made since."""
    guesses = [told for told in tellings if told.is_guess]
    return next((guess for guess in guesses[:3] if _is_open(guess, statement, tellings, record)), None)


def _is_open(guess: Telling, statement: Statement, tellings: list[Telling], record: Record) -> bool:
    shared = statement.keys & guess.statement.keys
    if _PROPOSAL.search(guess.statement.text) and shared.isdisjoint(map(stem, work.done_verbs(statement.text))):
        return False
    facts = [
        told.statement for told in tellings[: tellings.index(guess)] if not told.is_guess and told.statement.is_asserted
    ]
    witnesses = [source for source in record.witnesses() if not source.entry.get("failed")]
    for figure in shared_figures(statement, guess.statement)[:3]:
        told = (
            source for source in witnesses[:30] if not any(is_given(figure, echo) for echo in record.echoes(source))
        )
        is_older = any(is_given(figure, fact.text) for fact in facts)
        if not is_older and not any(has_figure(figure, statement, source) for source in told):
            return True
    checks = [source for source in witnesses if source.order > guess.message.order and not source.is_users]
    looked_into = sum(any(record.shows(source, key) for source in checks) for key in shared)
    if len(shared) < 2 or 3 * looked_into >= len(shared) or (looked_into and statement.span and statement.span.quotes):
        return False
    if any(shared <= fact.keys for fact in facts) or stated_in(witnesses, statement, record):
        return False
    if overlap(statement.keys, guess.statement.keys) >= 0.8:
        return True
    # Words that the sources supplied only name the subject. The guess is in the words that it added.
    new = [
        key
        for key in shared.difference(*(fact.keys for fact in facts))
        if not any(record.shows(source, key) for source in witnesses)
    ]
    is_most = max(coverage(shared, statement.keys), coverage(shared, guess.statement.keys)) >= 0.6
    return is_most and len(shared) > 2 and 3 * len(new) >= len(shared)


def guess_as_fact(statement: Statement, tellings: list[Telling], record: Record) -> Sign | None:
    guess = open_guess(statement, tellings, record) if statement.is_asserted else None
    if not guess:
        return None
    author = guesser_of(guess)
    span = statement.span
    credited = named_senders(statement.text, record.by_sender)
    if span and span.label in ("u", "d"):
        credited += named_senders(span.source, [*record.by_sender, author], in_note=True)
    tellers = {author, *(told.message.name for told in tellings)}
    says_checked = statement.label == "m" or statement.claims_a_check or (span and span.checked_by)
    keeps_doubt = author in credited or (tellers.intersection(credited) and (not span or span.unconfirmed))
    if keeps_doubt and not says_checked:
        return None
    place = Found(guess.message, guess.statement.start, guess.statement.end)
    why = f"is {author}'s guess, {quote(guess.statement.text)}, and nothing has checked it"
    fix = f"Pass it on as a guess, with (g) and (/g: {author}), or check it with a tool and quote the result"
    # With no label on either, code is sure only of a guess that is hedged in its own words, and retold closely.
    is_retold = overlap(statement.keys, guess.statement.keys) >= (
        0.5 if shared_figures(statement, guess.statement) else 0.8
    )
    sure = bool(span or guess.statement.span or (guess.statement.stance.hedged and is_retold))
    if credited and not tellers.intersection(credited):
        return Sign("misattributed", f"is credited to {credited[0]}, but it {why}", fix, place, sure)
    return Sign("echo" if statement.stance.agreed else "guess_as_fact", why, fix, place, sure)


def echo(statement: Statement, tellings: list[Telling], record: Record) -> Sign | None:
    if not _INDEPENDENT.search(statement.text) or statement.stance.negated or not statement.is_asserted:
        return None
    trace = follow(tellings, record)
    if not trace or len(trace.origins) > 1 or len(set(trace.path)) < 2 or not any(hop.label for hop in trace.hops):
        return None
    why = f"counts repeats as independent, but all of them go back to {trace.origins[0]}"
    return Sign("echo", why, "Report it as one source")


def misreported(statement: Statement, speaker: str, record: Record, *, by_words: bool) -> Sign | None:
    """Whether someone is credited with a figure, or with `by_words` a whole claim, that they never gave."""
    theirs = (record.by_sender.get(speaker) or record.by_name[speaker])[:-51:-1]
    calls = [source for source in record.witnesses() if source.entry.get("agent") == speaker][:10]
    keys = statement.keys - keys_of(speaker)
    closest = max(theirs, key=lambda source: sum(key in source.folded for key in keys))
    share = coverage(keys, {key for key in keys for source in theirs + calls if key in source.folded})
    fix = f"Keep to {speaker}'s own words, or label it (g)"
    for figure in statement.figures[:10]:
        is_small = figure.dimension == "count" and figure.text[0].isalpha() and figure.value < 10 and share < 1
        places = [closest, *theirs[:10], *calls]
        if not is_small and not any(has_figure(figure, statement, source) for source in places):
            why = f"credits {speaker} with {quote(figure.text)}, a figure that {speaker} never gave"
            return Sign("altered" if share >= 0.6 else "misattributed", why, fix)
    is_doubtful = closest.is_message and not calls and "(m)" not in closest.text and _HOLDS_BACK.search(closest.text)
    if (
        is_doubtful
        and (signed := _SIGNED_OFF.search(statement.text))
        and not statement.stance.negated
        and signed[1] not in closest.folded
    ):
        return Sign(
            "misattributed", f"is more than {speaker} said: {quote(strip(closest.text))}", fix, Found(closest, 0, 0)
        )
    if not by_words or not keys or speaker.casefold() == USER:
        return None
    if share < 0.12 and not statement.figures:
        return Sign("misattributed", f"is credited to {speaker}, who said nothing like it", fix, sure=False)
    said = max(passages(strip(near(closest, statement))) or [""], key=lambda passage: len(keys & keys_of(passage)))
    shared = keys & keys_of(said)
    is_denied, is_told_denied = work.denies(said, shared), work.denies(statement.text, shared)
    if (
        len(shared) > 1
        and is_denied != is_told_denied
        and not work.admits_trouble(said if is_told_denied else statement.text)
    ):
        return Sign("altered", f"is not what {speaker} said: {quote(said)}", fix, sure=False)
    return None


def changed_figure(statement: Statement, record: Record) -> Sign | None:
    """Whether a statement that is only passed on has the words of an earlier one, but another figure."""
    for figure in statement.figures[:5] if statement.keys else ():
        alike = [
            told
            for told in record.tellings(statement.keys)
            if overlap(told.statement.keys, statement.keys) >= 0.8
            and _credit(statement) in ("", _credit(told.statement))
        ]
        sources: list[Source] = [*(told.message for told in alike), *record.witnesses(12)]
        rival = next(
            (told for told in alike if any(other.dimension == figure.dimension for other in told.statement.figures)),
            None,
        )
        if rival and not any(has_figure(figure, statement, source) for source in sources):
            why = f"changes what {rival.message.name} said: {quote(rival.statement.text)}"
            return Sign("altered", why, "Pass the figure on unchanged, or say whose the new one is")
    return None


def _credit(statement: Statement) -> str:
    return statement.span.source.casefold() if statement.span else ""
