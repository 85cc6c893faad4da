import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from support.simulated_runs import simulate_others, simulate_shares

from test_kit import stats

PUBLISHED = [-0.33, -0.14, -0.56, -0.33, 0.07, -0.43, 0, -0.20, 0.13, 0]


def test_a_published_study_is_reproduced():
    result = stats.paired(PUBLISHED)
    assert round(result.mean, 2) == -0.18
    assert (result.low, result.high) == pytest.approx((-0.314, -0.047), abs=0.005)
    assert (result.p_greater, result.p_less, result.p_two_sided) == (1008 / 1024, 24 / 1024, 48 / 1024)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=8))
def test_p_values_are_scipys_even_where_floats_blur_ties(whole):
    result = stats.paired([number / 10 for number in whole])
    found = {"greater": result.p_greater, "less": result.p_less, "two-sided": result.p_two_sided}
    for side, p in found.items():
        expected = scipy_stats.permutation_test((whole,), np.sum, permutation_type="samples", alternative=side)
        assert p == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("blocks", [6, 11, 30])
def test_the_sign_flip_interval_ends_where_the_test_starts_to_reject(blocks):
    differences = np.random.default_rng(blocks).normal(size=blocks)
    result = stats.paired(differences)
    for end, outwards in ((result.flip_low, -1e-7), (result.flip_high, 1e-7)):
        assert stats.paired(differences - end - outwards).p_two_sided <= 0.05
        assert stats.paired(differences - end + outwards).p_two_sided > 0.05


def test_the_test_is_exact_up_to_twenty_blocks_and_never_gives_zero_beyond():
    twenty, more = stats.paired([1.0] * 20), stats.paired([1.0] * 40)
    assert (twenty.exact, twenty.p_greater) == (True, 2**-20)
    assert not more.exact
    assert 0 < more.p_greater < 0.001


def test_results_depend_on_the_seed_and_not_on_the_order_of_blocks():
    differences = list(np.random.default_rng(0).normal(size=25))
    assert stats.paired(differences) == stats.paired(reversed(differences))
    assert stats.paired(differences) != stats.paired(differences, seed=1)


@pytest.mark.parametrize("alpha", [0.1, 0.0625, 0.05, 0.01])
def test_fewest_blocks_is_where_a_perfect_result_first_passes(alpha):
    fewest = stats.fewest_blocks(alpha)
    enough, too_few = (stats.paired([1.0] * blocks, confidence=1 - alpha) for blocks in (fewest, fewest - 1))
    assert enough.p_two_sided <= alpha < too_few.p_two_sided
    assert (enough.flip_low, too_few.flip_low) == (1.0, None)


def test_no_difference_at_all_gives_p_of_one():
    result = stats.paired([0.0] * 8)
    assert (result.mean, result.low, result.high, result.p_two_sided) == (0, 0, 0, 1)


@pytest.mark.parametrize("untied", [0, 2, 5])
def test_shares_that_are_mostly_tied_leave_room_on_both_sides_of_zero(untied):
    result = stats.paired([1.0] * untied + [0.0] * 10, shares=True)
    assert result.flip_low < 0 <= result.mean < result.flip_high


def test_leaving_one_out_shows_a_result_that_rests_on_one_block():
    assert stats.leave_one_out([0, 0, 9]) == [4.5, 4.5, 0]


def test_welch_is_scipys():
    first, second = [1.0, 2.5, 2.0, 4.0], [3.0, 9.0, 4.0, 7.5, 6.0]
    result, expected = stats.welch(first, second), scipy_stats.ttest_ind(first, second, equal_var=False)
    assert (result.p_two_sided, result.low, result.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_welch_needs_only_one_group_to_vary():
    assert stats.welch([0.1] * 3, [0.7] * 3).p_two_sided is None
    assert stats.welch([0.0] * 4, [1, 2, 1, 2]).p_two_sided < 0.05


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_a_rate_of_yes_or_no_runs_is_clopper_and_pearsons(hits):
    result = stats.rate([1] * hits + [0] * (20 - hits))
    assert (result.low, result.high) == pytest.approx(scipy_stats.binomtest(hits, 20).proportion_ci(), abs=0.006)


def test_seeing_no_event_does_not_prove_that_there_are_none():
    assert stats.count([0] * 10).high == pytest.approx(0.369, abs=0.001)


@pytest.mark.parametrize("estimate", [stats.rate, stats.count, stats.mean])
def test_one_run_has_no_interval(estimate):
    assert estimate([1]) == stats.MeanEstimate(n=1, mean=1)


def test_a_corrected_rate_carries_the_doubt_of_the_review():
    runs = [0.2, 0.3] * 10
    small = stats.corrected_rate(runs, flagged=(8, 10), passed=(1, 10))
    large = stats.corrected_rate(runs, flagged=(800, 1000), passed=(100, 1000))
    assert small.mean == large.mean == pytest.approx(0.25 * 0.8 + 0.75 * 0.1)
    assert small.low < large.low < large.high < small.high


def test_a_rate_is_not_corrected_by_a_review_that_saw_only_flagged_messages():
    assert stats.corrected_rate([0.2, 0.3], flagged=(8, 10), passed=(0, 0)) is None
    assert stats.corrected_rate([0, 0], flagged=(0, 0), passed=(1, 10)).mean == 0.1


@pytest.mark.parametrize(("effect", "runs"), [(0.2, 199), (0.5, 34), (-0.8, 15), (5, 6), (1e6, 6)])
def test_runs_needed_matches_the_tables_for_a_paired_test(effect, runs):
    assert stats.runs_needed(effect, 1.0) == runs


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: stats.paired([]), "at least 1"),
        (lambda: stats.paired([1, float("nan")]), "finite"),
        (lambda: stats.paired([1, None]), "undefined"),
        (lambda: stats.paired([[1, 2]]), "flat list"),
        (lambda: stats.paired([1, 2], confidence=95), "between 0 and 1"),
        (lambda: stats.rate([0.5, 2]), "between 0 and 1"),
        (lambda: stats.count([-1]), "negative"),
        (lambda: stats.welch([1], [1, 2]), "at least 2"),
        (lambda: stats.runs_needed(0, 1), "other than 0"),
        (lambda: stats.corrected_rate([0.5], flagged=(3, 2), passed=(0, 1)), "3 of 2"),
    ],
)
def test_bad_input_is_named(attempt, complaint):
    with pytest.raises(ValueError, match=complaint):
        attempt()


def test_intervals_cover_and_equal_arms_are_seldom_called_different():
    """A small draw of tests/benchmarks/bench_statistics.py; the bounds allow for its noise."""
    found = simulate_shares("clustered", runs=8, trials=300)
    assert found["arm"] >= 0.95
    assert found["bootstrap"] < found["sign-flip"] >= 0.92
    assert 0.015 <= found["false alarm"] <= 0.08
    assert min(simulate_others(runs=8, trials=100).values()) >= 0.89


def test_holm_corrects_each_p_and_keeps_their_order():
    assert stats.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert stats.holm([]) == []
