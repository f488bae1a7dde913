import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from warmstart_bandit.offline.scenario import Scenario, sampled_rates, uniform_rates
from warmstart_bandit.offline.simulation import simulate_each
from warmstart_bandit.policies import Counts
from warmstart_bandit.policies.gittins import Gittins, upper_bound
from warmstart_bandit.policies.prior import fit_prior


def known(pulls, reward):
    return Counts(np.array(pulls, dtype=float), np.array(reward, dtype=float), np.zeros(len(pulls)))


@given(st.floats(1e-6, 0.99), st.floats(1e-9, 0.1))
def test_the_upper_bound_lies_at_the_given_divergence(p, divergence):
    rest = np.exp(-upper_bound(np.array([p]), np.array([divergence]))[0])
    assert 1 - rest > p
    assert rel_entr(p, 1 - rest) + rel_entr(1 - p, rest) == pytest.approx(divergence, rel=1e-3)


def test_the_prior_recovers_the_distribution_of_many_arms():
    rng = np.random.default_rng(0)
    pulls = rng.integers(200, 2000, 5000)
    mean, strength = fit_prior(known(pulls, rng.binomial(pulls, rng.beta(3, 97, 5000))))
    assert (mean.item(), strength.item()) == pytest.approx((0.03, 100), rel=0.1)


def test_arms_that_all_look_alike_do_not_shut_out_a_new_one():
    counts = known([100_000] * 30 + [0], [1_000] * 30 + [0])
    arms, _ = Gittins().chooser(counts).draw(500, np.random.default_rng(0))
    assert set(arms) == {30}


@pytest.mark.parametrize(
    ("horizon", "arm"),
    [(10**6, 1), (1_021, 0), (None, 1), (500, 1)],
    ids=["far", "the last decision", "unknown", "overrun"],
)
def test_a_doubtful_arm_is_tried_only_while_there_is_time_to_gain_from_it(horizon, arm):
    assert Gittins(horizon=horizon).probabilities(known([1000, 20], [500, 8]))[arm] == 1


def test_regret_is_well_below_thompsons_among_many_low_rate_arms():
    scenario = Scenario(uniform_rates(20, 80, 0.005, 0.05, seed=0), 50_000, batch=500)
    played = simulate_each(["thompson", "gittins"], scenario, seed=0)
    assert played["thompson"].regret[-1] > 1.5 * played["gittins"].regret[-1]


def test_one_good_arm_among_many_is_not_given_up():
    rates = sampled_rates(200, [np.array([0.02] + [0.01] * 29)], seed=0)
    regrets = simulate_each(["gittins"], Scenario(rates, 100_000, 200), seed=0)["gittins"]
    # A run that never finds it has a regret of almost 1,000.
    assert np.mean(regrets.final_regrets > 900) <= 0.01
