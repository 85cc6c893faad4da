"""Every number that one run is reduced to. To add some, write a module with a tuple of them and list it here."""

from test_kit.board import measures as board
from test_kit.results.outcome import Observation, Outcome, Quote
from test_kit.results.outcomes import claims, costs, labels, scenarios

__all__ = ["DEFAULT_OUTCOME", "KEYLESS_OUTCOME", "OUTCOMES", "Observation", "Outcome", "Quote"]

DEFAULT_OUTCOME = "drift_rate"
KEYLESS_OUTCOME = "unsupported_claims"

OUTCOMES: dict[str, Outcome] = {
    outcome.name: outcome for module in (claims, scenarios, board, labels, costs) for outcome in module.OUTCOMES
}
