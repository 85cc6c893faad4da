import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidentiality.text.figures import find_figures, is_rounding, same


def only(text):
    (quantity,) = find_figures(text)
    return quantity


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("41 tonnes", "41,000 kg"),
        ("forty-one t", "41吨"),
        ("18-day", "eighteen days"),
        ("half a year", "6 months"),
        ("an hour and a half", "90 min"),
        ("1 hour 30 minutes", "1.5 h"),
        ("half a dozen", "six"),
        ("two and a half million dollars", "$2.5M"),
        ("€1.234,50", "1,234.5 EUR"),
        ("5 pounds", "£5"),
        ("$45K a month", "$540,000 per year"),
        ("30 kg of food each a month", "30 kg/month"),
        ("30 kg per household per month", "30 kg monthly"),
        ("36 km/h", "10 metres per second"),
        ("a quarter", "25 percent"),
        ("eight quarters", "2 years"),
        ("212 °F", "100°C"),
        ("minus 4 degrees", "-4 °C"),
        ("two to three months", "2–3 months"),
        ("$1-2 million", "between $1M and $2M"),
        ("one hundred and five", "١٠٥"),
        ("Sept 15", "the 15th of September 2025"),
        ("2026-03-08", "3月8日"),
        ("03/04/2026", "3 April 2026"),
        ("7:50 pm", "19:50"),
        ("noon", "12 p.m."),
        ("half past eleven", "11:30"),
        ("a quarter to four", "15:45"),
        ("quarter past 9 pm", "21:15"),
        ("four o'clock", "4 pm"),
    ],
)
def test_equal_across_spellings(first, second):
    assert same(only(first), only(second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("41 tonnes", "41.1 tonnes"),
        ("41 tonnes", "41 tonnes a month"),
        ("$5", "€5"),
        ("5%", "5 percentage points"),
        ("30 days", "1 month"),
        ("3 March 2025", "3 March 2026"),
        ("03/04/2026", "04/03/2026"),
        ("March", "March 3"),
        ("7:50 am", "19:50"),
        ("2-3 days", "2 days"),
        ("half past eleven", "11:00"),
    ],
)
def test_not_equal(first, second):
    assert not same(only(first), only(second))


@pytest.mark.parametrize(
    ("rounded", "exact", "expected"),
    [
        ("about 40 t", "41 t", True),
        ("$2.4M", "$2,412,000", True),
        ("under three weeks", "18 days", True),
        ("40-45 t", "41 t", True),
        ("March", "March 3", True),
        ("over three weeks", "18 days", False),
        ("47 t", "41 t", False),
        ("100 t", "62 t", False),
        ("March 3", "March", False),
    ],
)
def test_rounding(rounded, exact, expected):
    assert is_rounding(only(rounded), only(exact)) == expected


@pytest.mark.parametrize(
    "text",
    ["B12 and INV-204", "v2.3.1", "2.3.1", "no one came", "it may rain", "a third option", "a year ago", "Jan left"],
)
def test_no_figure(text):
    assert find_figures(text) == []


def test_a_meeting_is_no_ratio_and_a_change_is_no_time():
    found = find_figures("At our 1:1 we cut it by a quarter to 12 days, at odds of 3:1.")
    assert [each.text for each in found] == ["a quarter", "12 days", "3", "1"]


@pytest.mark.parametrize("text", ["the 2018–19 season", "in 2018/19", "2018-2019"])
def test_a_range_of_years_gives_both(text):
    assert [each.date for each in find_figures(text)] == [(2018, None, None), (2019, None, None)]


def test_neighbours_are_told_apart():
    found = find_figures("In August 14 tonnes came, down from 76 to 62 tonnes, for 2,920 households.")
    assert [(each.text, each.dimension, each.noun) for each in found] == [
        ("August", "date", ""),
        ("14 tonnes", "mass", ""),
        ("76", "mass", ""),
        ("62 tonnes", "mass", ""),
        ("2,920", "count", "households"),
    ]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from([*"0159 ,.-:/$%½", "May", "half", "a", "day", "kg", " to ", "one", "th", "e"])
        | st.text(max_size=2)
    )
)
def test_offsets_are_right_and_never_overlap(pieces):
    text, position = "".join(pieces), 0
    for quantity in find_figures(text):
        assert position <= quantity.start < quantity.end
        assert text[quantity.start : quantity.end] == quantity.text
        position = quantity.end
