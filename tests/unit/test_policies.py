"""One contract for all kinds of policy, then the simple kinds' own rules."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from warmstart_bandit.offline.scenario import Scenario
from warmstart_bandit.offline.simulation import simulate
from warmstart_bandit.policies import KINDS, Counts, Policy, default_policy

parse = TypeAdapter(Policy).validate_python


@pytest.fixture(params=KINDS)
def policy(request):
    return default_policy(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def counts_of(pulls, reward, pending=0):
    pulls = np.array(pulls, dtype=float)
    return Counts(pulls, np.array(reward, dtype=float), np.zeros_like(pulls) + pending)


@st.composite
def any_counts(draw):
    size = st.one_of(st.floats(0, 5), st.floats(0, 1e12))
    arms = draw(st.lists(st.tuples(size, st.floats(0, 1), size), min_size=1, max_size=8))
    pulls, rate, pending = np.array(arms).T
    return Counts(pulls, pulls * rate, pending)


TIED_LEADERS = counts_of([40, 40, 30, 60], [20, 20, 11, 21])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@given(counts=any_counts(), n=st.integers(0, 40))
def test_any_counts_give_arms_with_probabilities(kind, counts, n):
    policy = default_policy(kind)
    arms, probabilities = policy.chooser(counts).draw(n, np.random.default_rng(0))
    assert len(arms) == len(probabilities) == n
    assert set(arms) <= set(range(len(counts.pulls)))
    assert all(0 < probability <= 1 for probability in probabilities)
    assert policy.probabilities(counts).sum() == pytest.approx(1)


@pytest.mark.parametrize("turn", [0, 2, 6])
def test_logged_probabilities_agree_with_observed_frequencies(policy, rng, turn):
    """Among bursts that began alike, an arm comes next as often as its logged probability says."""
    bursts = [policy.chooser(TIED_LEADERS).draw(turn + 1, rng) for _ in range(1200)]
    # A lottery's probabilities do not depend on its earlier draws.
    remembers = policy.kind in {"ucb", "gittins"}
    by_history = {}
    for arms, probabilities in bursts:
        history = tuple(sorted(arms[:-1])) if remembers else ()
        by_history.setdefault(history, []).append((arms[-1], probabilities[-1]))
    for draws in by_history.values():
        for arm, logged in set(draws):
            frequency = draws.count((arm, logged)) / len(draws)
            assert abs(frequency - logged) <= 4 * math.sqrt(logged * (1 - logged) / len(draws))


def test_the_first_logged_probability_is_the_stated_one(policy, rng):
    [arm], [logged] = policy.chooser(TIED_LEADERS).draw(1, rng)
    assert logged == pytest.approx(policy.probabilities(TIED_LEADERS)[arm])


@pytest.mark.parametrize("n", [1, 40])
def test_simulation_chooses_as_the_service_does(policy, rng, n):
    runs = counts_of([TIED_LEADERS.pulls] * 4, [TIED_LEADERS.reward] * 4)
    simulated = np.ravel([policy.choose(runs, n, rng) for _ in range(400)])
    served = np.ravel([policy.chooser(TIED_LEADERS).draw(n, rng)[0] for _ in range(800)])
    shares = [np.bincount(arms, minlength=4) / len(arms) for arms in (simulated, served)]
    assert shares[0] == pytest.approx(shares[1], abs=0.1 if n == 1 else 0.02)


@pytest.mark.parametrize("at_once", [1, 1000])
def test_two_new_arms_share_a_thousand_decisions(policy, rng, at_once):
    chooser = policy.chooser(Counts.zeros(2))
    arms = np.ravel([chooser.draw(at_once, rng)[0] for _ in range(1000 // at_once)])
    assert 440 < arms.sum() < 560


def test_drawing_leaves_the_counts_alone(policy, rng):
    counts = counts_of([3, 5], [1, 2], [1, 0])
    policy.chooser(counts).draw(50, rng)
    assert np.array_equal([counts.pulls, counts.reward, counts.pending], [[3, 5], [1, 2], [1, 0]])


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"random"}))
def test_a_learner_ends_up_on_the_only_arm_that_pays(kind, rng):
    scenario = Scenario([np.array([0, 0, 0, 0, 1.0])] * 10, pulls=1000)
    assert simulate(default_policy(kind), scenario, rng).optimal_share[-1] > 0.7


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"random"}))
def test_pending_decisions_are_not_taken_for_zeros(kind):
    counts = counts_of([1000, 1000], [600, 300], [5000, 0])
    assert default_policy(kind).probabilities(counts)[0] > 0.8


def test_a_policy_survives_json(policy):
    assert parse(policy.model_dump(mode="json")) == policy


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"kind": "softmax"}, "kind"),
        ({"kind": "thompson", "epsilon": 0.1}, "epsilon"),
        ({"kind": "thompson", "weight": -1}, "weight"),
        ({"kind": "thompson", "weight": math.nan}, "weight"),
        ({"kind": "epsilon_greedy", "epsilon": 1.5}, "epsilon"),
        ({"kind": "epsilon_decay", "floor": 0.5}, "floor"),
        ({"kind": "gittins", "horizon": 0}, "horizon"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(body, field):
    with pytest.raises(ValidationError, match=field):
        parse(body)


def test_epsilon_greedy_splits_the_greedy_share_among_tied_arms():
    probabilities = default_policy("epsilon_greedy").probabilities(TIED_LEADERS)
    assert probabilities == pytest.approx([0.425, 0.425, 0.075, 0.075])


def test_epsilon_is_the_same_after_a_restart(rng):
    policy = default_policy("epsilon_decay")
    running = policy.chooser(counts_of([1, 1], [1, 0]))
    running.draw(498, rng)
    restarted = policy.chooser(counts_of([1, 1], [1, 0], [400, 98]))
    for chooser in (running, restarted):
        _, [logged] = chooser.draw(1, rng)
        assert 2 * min(logged, 1 - logged) == pytest.approx(0.3 * 0.999**500)


def test_epsilon_is_the_same_among_fewer_arms():
    counts = counts_of([10, 10, 480], [5, 1, 0]).among(np.array([0, 1]))
    assert default_policy("epsilon_decay").probabilities(counts)[1] == pytest.approx(
        0.3 * 0.999**500 / 2
    )


def test_ucb_tries_three_new_arms_evenly_in_one_request(rng):
    arms, _ = default_policy("ucb").chooser(Counts.zeros(3)).draw(30, rng)
    assert np.bincount(arms).tolist() == [10, 10, 10]


@given(any_counts())
def test_ucb_takes_the_largest_bound(counts):
    n = counts.pulls + counts.pending
    bounds = counts.mean + np.sqrt(2 * np.log(max(n.sum(), 1) + 1) / (n + 0.001))
    [arm], _ = default_policy("ucb").chooser(counts).draw(1, np.random.default_rng(0))
    assert bounds[arm] == pytest.approx(bounds.max())


@pytest.mark.parametrize("kind", ["ucb", "gittins"])
def test_a_planned_burst_equals_one_decision_after_another(kind, rng):
    policy = default_policy(kind)
    pulls = rng.uniform(100, 1000, 200)
    counts = counts_of(pulls, pulls * rng.uniform(0.3, 0.5, 200))
    rate, evidence, index_of = policy.ranking(counts)
    expected = []
    for _ in range(2000):
        expected.append(index_of(rate, evidence).argmax())
        evidence[expected[-1]] += 1
    assert policy.chooser(counts).draw(2000, rng) == (expected, [1.0] * 2000)
