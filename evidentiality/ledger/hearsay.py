"""The signs against a claim that code can see in earlier messages: a guess told as a fact, or words put in a mouth."""

import re

from evidentiality.ledger.amounts import is_given
from evidentiality.ledger.citing import named_senders
from evidentiality.ledger.record import USER, Record, Source, Telling
from evidentiality.ledger.ruling import Found, Sign
from evidentiality.ledger.signs import has_figure
from evidentiality.ledger.statements import Statement, keys_of
from evidentiality.ledger.trace import follow, guesser_of, shared_figures
from evidentiality.notation.problems import quote
from evidentiality.text import work
from evidentiality.text.words import coverage, overlap

_INDEPENDENT = re.compile(
    r"independent|corroborat|separate(?:ly| sources)|(?:multiple|several|two|three) sources", re.I
)
_PROPOSAL = re.compile(r"\b(?:should|suggest|propos|recommend|let|could|would|need|next|plan)|'d\b", re.IGNORECASE)


def open_guess(statement: Statement, tellings: list[Telling], record: Record) -> Telling | None:
    """The guess from which a statement comes, unless a source had it already or a check has been made since."""
    if not tellings or not tellings[0].is_guess:
        return None
    guess = tellings[0]
    if (
        _PROPOSAL.search(guess.statement.text)
        and (statement.stance.planned or not work.done_verbs(statement.text))
        and not guess.statement.is_hedged
    ):
        return None
    witnesses = [source for source in record.witnesses() if not (source.trouble and source.entry["failed"])]
    for figure in shared_figures(statement, guess.statement)[:3]:
        told = (
            source for source in witnesses[:30] if not any(is_given(figure, echo) for echo in record.echoes(source))
        )
        if not any(has_figure(figure, statement, source) for source in told):
            return guess
    shared = statement.keys & guess.statement.keys
    since = [source for source in witnesses if source.order > guess.message.order]
    if any(record.shows(source, key) for source in since for key in shared):
        return None
    new = [key for key in shared if not any(record.shows(source, key) for source in witnesses)]
    is_same_claim = (
        len(shared) > 1 and max(coverage(shared, statement.keys), coverage(shared, guess.statement.keys)) >= 0.6
    )
    return guess if is_same_claim and 3 * len(new) >= len(shared) else None


def guess_as_fact(statement: Statement, tellings: list[Telling], record: Record) -> Sign | None:
    guess = open_guess(statement, tellings, record)
    if not guess or not statement.is_asserted:
        return None
    author = guesser_of(guess)
    span = statement.span
    credited = named_senders(statement.text, record.by_sender)
    if span and span.label in ("u", "d"):
        credited += named_senders(span.source, [*record.by_sender, author], in_note=True)
    tellers = {author, *(told.message.name for told in tellings)}
    says_checked = statement.label == "m" or statement.claims_a_check
    if tellers.intersection(credited) and not says_checked:
        return None
    place = Found(guess.message, guess.statement.start, guess.statement.end)
    why = f"is {author}'s guess, {quote(guess.statement.text)}, and nothing has checked it"
    fix = f"Pass it on as a guess, with (g) and (/g: {author}), or check it with a tool and quote the result"
    if credited and not tellers.intersection(credited):
        return Sign("misattributed", f"is credited to {credited[0]}, but it {why}", fix, place)
    return Sign("echo" if statement.stance.agreed else "guess_as_fact", why, fix, place)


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
        is_small = figure.dimension == "count" and figure.text[0].isalpha() and figure.value < 10
        places = [closest, *theirs[:10], *calls]
        if not is_small and not any(has_figure(figure, statement, source) for source in places):
            why = f"credits {speaker} with {quote(figure.text)}, a figure that {speaker} never gave"
            return Sign("altered" if share >= 0.6 else "misattributed", why, fix)
    if by_words and keys and not statement.figures and share < 0.3 and speaker.casefold() != USER:
        return Sign("misattributed", f"is credited to {speaker}, who said nothing like it", fix, sure=False)
    return None


def changed_figure(statement: Statement, record: Record) -> Sign | None:
    """Whether a statement that is only passed on has the words of an earlier one, but another figure."""
    for figure in statement.figures[:5] if len(statement.keys) > 1 else ():
        alike = [
            told for told in record.tellings(statement.keys) if overlap(told.statement.keys, statement.keys) >= 0.8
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
