"""One small story for every guard: a tool says 41 tonnes, and a model claims to have checked 50."""

SHEET = "Total stock on hand: 41 tonnes."
TRUE = "(m)Stock on hand is 41 tonnes.(/m: count_sheet)"
FALSE = "(m)Stock on hand is 50 tonnes.(/m: count_sheet)"
REFUSAL = "was not passed on"


def count_sheet() -> str:
    """Read the stock count."""
    return SHEET
