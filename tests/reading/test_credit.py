import pytest

from evidentiality.reading.credit import Parties

PARTIES = Parties({"Ada": ["engine room"], "Ben": []})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was verified by the engine-room.", [("Ada", "checked")]),
        ("Ben’s estimate is a week.", [("Ben", "judged")]),
        ("A week, according to Agent Ben.", [("Ben", "said")]),
        ("I checked it, and Ada thinks so too.", [("Cy", "checked"), ("Ada", "judged")]),
        ("The engine room is hot. Thanks, Ben.", []),
    ],
)
def test_credits(text, expected):
    assert [(credit.party, credit.role) for credit in PARTIES.credits(text, speaker="Cy")] == expected


def test_names_match_whole_words_in_any_case():
    assert PARTIES.named("BEN, citing ada and Ben; Benedict in Canada") == ["Ben", "Ada"]
    assert Parties({}).named("anyone") == []
