import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidentiality.text.quotes import find_quote


@pytest.mark.parametrize(
    ("quote", "text", "found"),
    [
        ("87 passed in 4.09s", "=== 87 passed in 4.09s ===", "87 passed in 4.09s"),
        ("api 3/3 Running", "api   3/3\tRunning  0", "api   3/3\tRunning"),
        ('"ok": false', '{"ok":false}', '"ok":false'),
        ('"ok":false', '{\n  "ok": false\n}', '"ok": false'),
        ('he said "no"', r'"text": "he said \"no\""', r"he said \"no\""),
        (r"he said \"no\"", 'he said "no"', 'he said "no"'),
        ("first second", r'"first\nsecond"', r"first\nsecond"),
        ("second", r'"first\nsecond"', "second"),
        ("café 😀", json.dumps("café 😀"), r"caf\u00e9 \ud83d\ude00"),
        (r"caf\u00e9", "cafe\u0301", "cafe\u0301"),
        (r"C:\new\Users", json.dumps(r"C:\new\Users"), r"C:\\new\\Users"),
        ('it\'s -5 "now"...', "it’s −5 “now”…", "it’s −5 “now”…"),
        ("the office", "the o\ufb03ce", "the o\ufb03ce"),
        ("41 tonnes", "**41** tonnes", "41** tonnes"),
        ("shipment", "ship\u200bment", "ship\u200bment"),
        ("2 failed", "\x1b[31m2\x1b[0m failed", "2\x1b[0m failed"),
        ("a1b2c3", "commit a1b2c34d", "a1b2c3"),
        ("total: 12", "total: 12.00", "total: 12"),
        ("2 failed", "12 failed, then 2 failed", "2 failed"),
        ("库存", "仓库库存充足", "库存"),
        ("[]", '{"items": []}', "[]"),
    ],
)
def test_forgives_how_the_words_were_set_down(quote, text, found):
    assert text[slice(*find_quote(quote, text))] == found


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("", "anything"),
        (" \u200b", "anything"),
        ("Passed", "passed"),
        ("tests passed", "tests all passed"),
        ("tests ... passed", "tests all passed"),
        ("7 passed", "87 passed"),
        ("7 passed", "8\u200b7 passed"),
        ("stock: 4", "stock: 4\u200b1"),
        ("paid", "unpaid"),
        ("We can", "We can't"),
        ("harm", "harmless"),
        ("5 °C", "it is –5 °C"),
        ("5 °C", "it is 1.5 °C"),
        ("total 12", "total 12,500"),
        ("total 12", "total 12.5"),
        ("412", "4 12"),
        ("4 12", "412"),
        ("4.12", "4. 12"),
        ("4,1", "41"),
    ],
)
def test_forgives_nothing_else(quote, text):
    assert find_quote(quote, text) is None


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("abnu019\\\"'.,-é😀{", min_size=1, max_size=6), min_size=1, max_size=5))
def test_whole_words_are_found_in_their_own_text(words):
    quote = "x " + " ".join(words) + " x"
    assert find_quote(quote, f"before {quote} after") == (7, 7 + len(quote))
