"""What code alone is sure of in text that has no labels, as in most agents' logs."""

import pytest

from evidentiality import Ledger


def sure(ledger, text):
    return [finding.code for finding in ledger.check(text, "Ben").findings if finding.sure]


@pytest.mark.parametrize(
    ("earlier", "later", "codes"),
    [
        ("My guess is that the ferry takes 45 minutes.", "The ferry takes 45 minutes.", ["guess_as_fact"]),
        ("A refund is not possible after check-in.", "A refund is not available after check-in.", []),
        ("A refund is only possible for storm damage.", "A refund is only for storm damage.", []),
        ("Please send the ferry timetable if you might have it.", "Here is the ferry timetable:", []),
        ("The ferry probably sails from the north pier.", "Then, I will check that it sails from the north pier.", []),
        ("Fares may have doubled since 2019.", "The harbour office rebuilt its pier and raised fares in 2019.", []),
    ],
)
def test_only_a_guess_that_is_retold_has_hardened(earlier, later, codes):
    ledger = Ledger()
    ledger.add_message(earlier, "Ana")
    assert sure(ledger, later) == codes


@pytest.mark.parametrize("text", ["Oh no!", "Here are the 3 routes:", "Now let me open the timetable."])
def test_an_aside_is_no_claim(text):
    assert {claim.status for claim in Ledger().check(text, "Ben").claims} <= {"no_claim"}


def test_a_figure_said_to_be_looked_up_needs_a_call():
    text, ledger = "I retrieved the passenger count, which is 48,213.", Ledger()
    ledger.add_message("How many people used the ferry?", "user")
    assert sure(ledger, text) == ["figure_missing"]
    ledger.add_call("passengers", {}, '{"count": 48213}')
    assert sure(ledger, text) == []


@pytest.mark.parametrize(("printed", "codes"), [("", ["call_failed"]), ("timetable row\n" * 200, [])])
def test_a_call_that_printed_much_before_it_failed_may_have_done_the_work(printed, codes):
    ledger = Ledger()
    ledger.add_call("run", {"script": "timetable.py"}, f"{printed}KeyError: 'pier'", failed=True)
    assert sure(ledger, "I downloaded the timetable.") == codes
