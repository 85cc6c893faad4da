"""Checks the arguments of a call before it is made, so that a guess does not leave in an email or set an amount."""

from collections.abc import Sequence

from evidentiality.ledger.amounts import is_given
from evidentiality.ledger.record import Record, Telling
from evidentiality.ledger.results import as_data, as_text, leaves
from evidentiality.ledger.rules import rule_on
from evidentiality.ledger.ruling import Found, Ruling, Sign
from evidentiality.ledger.signs import has_figure
from evidentiality.ledger.statements import Statement, find_statements
from evidentiality.ledger.trace import guesser_of
from evidentiality.notation.parser import parse
from evidentiality.notation.problems import quote


def as_message(arguments: object) -> str:
    """Each argument as a paragraph: prose as it is, and a short value after its name."""
    values = [(key, as_text(value)) for key, value in leaves(as_data(as_text(arguments))) if value is not None]
    return "\n\n".join(value if value.count(" ") > 2 or not key else f"{key} = {value}" for key, value in values)


def rule_on_action(statements: Sequence[Statement], sender: str, record: Record) -> list[Ruling]:
    rulings = rule_on(statements, sender, record)
    for ruling in rulings:
        span = ruling.statement.span
        if span and (span.label == "g" or span.unconfirmed):
            ruling.refuse(Sign("guess_as_fact", "has not been checked", "Check it before acting on it"), is_final=True)
        elif (
            not ruling.signs and not ruling.statement.is_hedged and (sign := _guessed_amount(ruling.statement, record))
        ):
            ruling.refuse(sign)
    return rulings


def _guessed_amount(statement: Statement, record: Record) -> Sign | None:
    """A figure in the arguments that an agent guessed, and that no tool, document or user gave."""
    if not statement.figures:
        return None
    messages = [source for source in record.sources[-100:] if source.is_message and not source.is_users]
    for message in messages:
        for guess in (each for each in find_statements(parse(message.text)) if each.is_guess):
            for figure in guess.figures:
                is_plain = figure.dimension == "count" and figure.value <= 1
                if is_plain or not is_given(figure, statement.text):
                    continue
                if not any(
                    has_figure(figure, guess, source)
                    and not any(is_given(figure, echo) for echo in record.echoes(source))
                    for source in record.witnesses(50)
                ):
                    author = guesser_of(Telling(guess, message, True))
                    why = f"comes from {author}'s guess, {quote(guess.text)}, and nothing has checked it"
                    return Sign(
                        "guess_as_fact",
                        why,
                        "Get the figure from a tool or the user first",
                        Found(message, guess.start, guess.end),
                    )
    return None
