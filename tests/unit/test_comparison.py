import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.coverage import DESIGNS, study
from warmstart_bandit.statistics import (
    Comparison,
    Outcomes,
    compare,
    sample_ratio_warning,
    verdict,
)


def clicks(users, rate):
    return Outcomes(users, users * rate, users * rate)


def sums(outcomes):
    return Outcomes(len(outcomes), sum(outcomes), sum(y * y for y in outcomes))


def width(a, b, **others):
    pair = compare({"a": a, "b": b, **others})[0]
    return pair.high - pair.low


def said(**outcomes):
    return verdict(compare(outcomes), outcomes)


any_outcomes = st.one_of(
    st.lists(st.floats(0, 1)).map(sums), st.builds(clicks, st.integers(0, 10**11), st.floats(0, 1))
)


def test_every_pair_is_compared_in_order():
    pairs = compare({"z": clicks(10, 0.5), "a": clicks(10, 0.2), "m": clicks(10, 0.9)})
    assert [(pair.a, pair.b) for pair in pairs] == [("z", "a"), ("z", "m"), ("a", "m")]
    assert [pair.difference for pair in pairs] == pytest.approx([-0.3, 0.4, 0.7])


def test_nothing_is_claimed_without_data():
    assert compare({"a": clicks(500, 0.5), "b": Outcomes()}) == [Comparison("a", "b", 0, -1, 1)]


@pytest.mark.filterwarnings("error")
@given(any_outcomes, any_outcomes)
def test_the_interval_holds_the_estimate_and_mirrors_when_the_policies_swap(a, b):
    [pair], [swapped] = compare({"a": a, "b": b}), compare({"b": b, "a": a})
    assert -1 <= pair.low <= pair.difference <= pair.high <= 1
    assert (swapped.low, swapped.high) == pytest.approx((-pair.high, -pair.low))


@pytest.mark.parametrize(("a", "b"), [(1e4, 1e4), (1e6, 1e4), (1e9, 1e9)])
def test_looking_at_will_costs_less_than_three_times_the_width_of_a_single_look(a, b):
    single_look = 2 * 1.96 * np.sqrt(0.1 * 0.9 * (1 / a + 1 / b))
    assert single_look < width(clicks(a, 0.1), clicks(b, 0.1)) < 3 * single_look


def test_steadier_outcomes_narrow_the_interval_and_more_policies_widen_it():
    coin, steady = clicks(10_000, 0.5), sums([0.4, 0.6] * 5_000)
    assert width(steady, steady) < width(coin, coin) / 3
    assert width(coin, coin, c=coin) > width(coin, coin)


def test_the_interval_follows_drifting_means_when_one_policy_reports_before_the_other():
    rng = np.random.default_rng(0)
    means = np.stack([np.linspace(0.1, 0.6, 3000), np.linspace(0.9, 0.3, 3000)])
    missed = 0
    for _ in range(100):
        a, b = (rng.random(means.shape) < means).cumsum(axis=1)
        for n in range(1, 3000, 100):
            [pair] = compare({"a": clicks(3000, a[-1] / 3000), "b": clicks(n, b[n - 1] / n)})
            if not pair.low <= means[1, :n].mean() - means[0].mean() <= pair.high:
                missed += 1
                break
    assert missed <= 5


@pytest.mark.parametrize("design", ["Thompson twice", "The same, 9:1", "Thompson thrice"])
def test_equal_learners_seldom_miss_where_a_z_test_finds_winners(design):
    shares = study(DESIGNS[design], tests=100, seed=1, periods=30)
    assert shares["Missed"] <= 0.05
    assert shares["Warned"] <= 0.01
    assert shares["z-test"] > 0.2


def test_thompson_is_found_ahead_of_random():
    assert study(DESIGNS["Random, Thompson"], tests=50, seed=1)["b ahead"] >= 0.9


def test_the_verdict_names_the_leader_against_each_other_policy():
    words = said(B=clicks(9000, 0.3), A=clicks(9000, 0.1), C=clicks(9000, 0.299), D=Outcomes())
    assert words.startswith("B earned more than A in this test, by 0.1")
    assert "No clear difference yet between B and C" in words
    assert words.endswith("No outcomes yet for D.")


def test_the_verdict_says_when_there_is_nothing_to_compare():
    assert "Every user gets A" in said(A=clicks(10, 0.5))
    assert said(A=Outcomes(), B=Outcomes()).startswith("No outcomes yet")


def test_a_policy_without_traffic_is_warned_about():
    warning = sample_ratio_warning({"b": 500, "c": 500}, dict.fromkeys("abc", 1))
    assert "a has 0 (expected 333)" in warning


def test_a_loss_of_two_percent_shows_among_a_million_users():
    assert sample_ratio_warning({"a": 490_000, "b": 500_000}, {"a": 1, "b": 1})


@given(st.lists(st.integers(0, 9), min_size=1, max_size=20), st.integers(0, 10**8))
def test_a_split_that_follows_the_weights_is_not_warned_about(weights, scale):
    weights = {str(k): weight for k, weight in enumerate(weights)}
    users = {name: weight * scale for name, weight in weights.items()}
    assert sample_ratio_warning(users, weights) is None
