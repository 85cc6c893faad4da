"""What happened on a shared board. Each measure is undefined, never 0, where there is nothing to count."""

from test_kit.board.measures import adoption, losses, selection

OUTCOMES = (*adoption.OUTCOMES, *losses.OUTCOMES, *selection.OUTCOMES)
