import pytest

from evidentiality.text.words import content_words, coverage, overlap, stem, words


@pytest.mark.parametrize(
    "family",
    ["donations donated donate", "supplies supply supplied", "ship shipped ships", "fell falls", "expires expiry"],
)
def test_inflections_share_a_stem(family):
    assert len(set(map(stem, family.split()))) == 1


def test_words_open_contractions_and_drop_accents():
    assert words("The café isn’t Ana's") == ["the", "cafe", "is", "not", "ana"]


def test_a_script_without_spaces_is_read_in_pairs():
    assert words("大米库存") == ["大米", "米库", "库存"]


def test_likeness_ignores_small_words_and_numbers():
    short, long = content_words("The 3 pumps failed"), content_words("A pump has failed its yearly test")
    assert (coverage(short, long), coverage(long, short), overlap(short, long)) == (1, 0.5, pytest.approx(2 / 3))
    assert coverage(frozenset(), long) == overlap(frozenset(), frozenset()) == 0
