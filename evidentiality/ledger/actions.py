"""Checks the arguments of a call before it is made, so that a guess does not leave in an email or set an amount."""

from collections.abc import Iterator

from evidentiality.ledger.amounts import is_given
from evidentiality.ledger.hearsay import is_witnessed
from evidentiality.ledger.record import GUESSED, Record
from evidentiality.ledger.results import as_data, as_text, leaves
from evidentiality.ledger.rules import rule_on
from evidentiality.ledger.ruling import HandOff, Ruling, Sign
from evidentiality.ledger.statements import Statement
from evidentiality.notation.problems import quote


def as_message(arguments: object) -> str:
    """Each argument as a paragraph: prose as it is, and a short value after its name."""
    values = [(key, as_text(value)) for key, value in leaves(as_data(as_text(arguments))) if value is not None]
    return "\n\n".join(value if value.count(" ") > 2 or not key else f"{key} = {value}" for key, value in values)


def rule_on_action(message: HandOff) -> list[Ruling]:
    rulings = rule_on(message)
    for ruling in rulings:
        statement, span = ruling.statement, ruling.statement.span
        if span and (span.label == "g" or span.unconfirmed):
            ruling.refuse(Sign("guess_as_fact", "has not been checked", "Check it before acting on it"), is_final=True)
        elif not ruling.signs and not statement.is_hedged and (sign := next(_guessed(statement, message.record), None)):
            ruling.refuse(sign)
    return rulings


def _guessed(statement: Statement, record: Record) -> Iterator[Sign]:
    """The figures in an argument that an agent guessed, and that no tool, document or user gave."""
    for guess in record.tellings([GUESSED], limit=100) if statement.figures else ():
        for figure in guess.statement.figures:
            if (
                figure.value > 1
                and is_given(figure, statement.text)
                and not is_witnessed(figure, guess.statement, record)
            ):
                why = f"comes from {guess.author}'s guess, {quote(guess.statement.text)}, and nothing has checked it"
                yield Sign("guess_as_fact", why, "Get the figure from a tool or the user first")
