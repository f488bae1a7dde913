import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from warmstart_bandit.policies import Counts
from warmstart_bandit.policies.quadrature import chance_of_being_largest
from warmstart_bandit.policies.thompson import Thompson


@given(st.lists(st.floats(1, 1e6), min_size=2, max_size=8))
def test_arms_that_always_paid_win_in_proportion_to_their_evidence(a):
    """Beta(a, 1) is the largest of `a` uniform draws."""
    a = np.array(a)
    assert chance_of_being_largest(a, np.ones_like(a)) == pytest.approx(a / a.sum(), abs=1e-3)


@pytest.mark.parametrize("pulls", [1e6, 1e9, 1e12])
@pytest.mark.parametrize("rate", [0.001, 0.5, 0.99])
def test_huge_counts_follow_the_normal_limit(pulls, rate):
    error = np.sqrt(2 * rate * (1 - rate) / pulls)
    rates = np.array([rate - error / 2, rate + error / 2])
    chances = chance_of_being_largest(pulls * rates, pulls * (1 - rates))
    assert chances[1] == pytest.approx(stats.norm.cdf(1), abs=5e-4)


def test_a_new_arm_beats_a_well_known_one_as_often_as_a_uniform_draw_would():
    counts = Counts(np.array([5e9, 0]), np.array([1.5e9, 0]), np.zeros(2))
    assert Thompson().probabilities(counts) == pytest.approx([0.3, 0.7], abs=5e-4)


@pytest.mark.parametrize("seed", range(12))
def test_unequal_and_fractional_counts_agree_with_posterior_draws(seed):
    rng = np.random.default_rng(seed)
    pulls = 10 ** rng.uniform(-1, [2, 5, 10][seed % 3], 6)
    rate = [0.001, 0.05, 0.5, 0.98][seed % 4]
    reward = np.clip(rng.normal(pulls * rate, np.sqrt(pulls * rate * (1 - rate))), 0, pulls)
    winners = rng.beta(1 + reward, 1 + pulls - reward, (200_000, 6)).argmax(axis=1)
    assert Thompson().probabilities(Counts(pulls, reward, np.zeros(6))) == pytest.approx(
        np.bincount(winners, minlength=6) / 200_000, abs=0.004
    )


def test_runs_do_not_disturb_each_other():
    a, b = np.array([[1, 2, 3], [1e9, 4, 1.0]]), np.array([[3, 2, 1], [1e9, 4, 900.0]])
    apart = np.array([chance_of_being_largest(*run) for run in zip(a, b, strict=True)])
    assert chance_of_being_largest(a, b) == pytest.approx(apart, abs=5e-4)


def test_a_better_arm_added_late_takes_the_traffic_despite_delayed_rewards():
    rng = np.random.default_rng(0)
    rates = np.array([0.05, 0.04, 0.1])
    counts = Counts(np.array([20_000.0, 5_000, 0]), np.array([1_000.0, 200, 0]), np.zeros(3))
    batches = []
    for _ in range(200):
        batches.append(np.bincount(Thompson().chooser(counts).draw(100, rng)[0], minlength=3))
        known = batches[-21] if len(batches) > 20 else np.zeros(3, dtype=int)
        reward = counts.reward + rng.binomial(known, rates)
        counts = Counts(counts.pulls + known, reward, counts.pending + batches[-1] - known)
    assert sum(batches)[2] >= 0.9 * 20_000
