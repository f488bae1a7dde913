"""What policies learn from while rewards are still on their way."""

from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart_bandit.counting.evidence import evidence
from warmstart_bandit.counting.tally import Tally, cell
from warmstart_bandit.experiments.experiment import Design, Experiment
from warmstart_bandit.snapshot import Snapshot


def experiment(arms="ab", **design):
    design = Design(arms=list(arms), policies={"ts": {"kind": "thompson"}}, **design)
    return Experiment("home", 0, 0, design).revised(design, 0)


def test_pending_decisions_are_not_failures_until_their_window_closes():
    home, tally = experiment(reward_window=60), Tally()
    tally.add_decisions(home, [(100.0, cell(1, 0))] * 50)
    early, late = (evidence(home, [tally], now)["ts"] for now in (159, 161))
    assert (early.pulls[0], early.pending[0]) == (0, 50)
    assert (late.pulls[0], late.pending[0]) == (50, 0)


def test_a_pull_counts_once_it_is_as_old_as_rewards_usually_are():
    home, decided, rewarded = experiment(), Tally(), Tally()
    decided.add_decisions(home, [(100.0, cell(1, 0))] * 50 + [(128.0, cell(1, 1))] * 30)
    rewarded.add(cell(1, 0), 0, 5, 0)
    rewarded.add_delay(5, decided=100, arrived=110)
    counts = evidence(home, [decided, rewarded], 130)["ts"]
    assert counts.pulls.tolist() == [50, 0]
    assert counts.pending.tolist() == [0, 30]


def test_reported_zeros_are_known_at_once_while_nothing_has_been_earned():
    home, decided, rewarded = experiment(), Tally(), Tally()
    decided.add_decisions(home, [(100.0, cell(1, 0))] * 50 + [(101.0, cell(1, 1))])
    for _ in range(50):
        rewarded.add_delay(0, decided=100, arrived=100.1)
    assert evidence(home, [decided, rewarded], 101)["ts"].pulls.tolist() == [50, 0]


def test_one_slow_reward_does_not_hold_back_the_quick_ones():
    home, decided, rewarded = experiment(), Tally(), Tally()
    decided.add_decisions(home, [(0.0, cell(1, 0)), *[(20.0, cell(1, 1))] * 1000, (21, cell(1, 0))])
    rewarded.add_delay(1, decided=0, arrived=18)
    rewarded.add(cell(1, 1), 0, 500, 0)
    rewarded.add_delay(500, decided=20, arrived=20.1)
    assert evidence(home, [decided, rewarded], 21)["ts"].mean[1] == pytest.approx(0.5, abs=0.03)


def test_a_tally_knows_the_time_of_its_newest_decision():
    tally = Tally()
    tally.add_decisions(experiment(), [(at, cell(1, 0)) for at in (100.001, 100.003, 100.002)])
    assert tally.latest == 100.003


def test_a_longer_window_reopens_no_decision():
    home = experiment(reward_window=10).revised(experiment(reward_window=1000).design, 100)
    assert home.is_late(decided=80, earned=110, arrived=110)
    assert not home.is_late(decided=95, earned=500, arrived=500)


def test_a_pull_loses_half_its_weight_in_each_half_life():
    home, tally = experiment(half_life=10), Tally()
    for time in 0, 1000, 1010:
        tally.add(cell(1, 0), 8, 4, home.halvings(time))
    counts = evidence(home, [tally], 1020)["ts"]
    assert (counts.pulls[0], counts.reward[0]) == pytest.approx((2 + 4, 1 + 2))
    assert counts.clock == pytest.approx(24)


@given(st.lists(st.lists(st.floats(0, 3000), min_size=1, max_size=40), min_size=1, max_size=20))
def test_buckets_hold_every_open_decision_in_any_order(batches):
    home, tally = experiment(), Tally()
    for times in batches:
        tally.add_decisions(home, [(time, cell(1, 0)) for time in times])
    assert sum(sum(each.pulls.values()) for each in tally.buckets) == sum(map(len, batches))


def test_buckets_stay_few_under_steady_traffic():
    home, tally = experiment(), Tally()
    for step in range(20_000):
        tally.add_decisions(home, [(step * 0.2, cell(1, 0))])
    assert len(tally.buckets) < 60


def test_a_better_arm_added_late_takes_over_although_rewards_lag():
    rng, rates, due = np.random.default_rng(0), [0.05, 0.1, 0.2], deque()
    home, decided, rewarded, to_new_arm = experiment(), Tally(), Tally(), 0
    for step in range(400):  # 100 decisions a second, and rewards come after 2,000 more.
        if step == 200:
            home = home.revised(experiment("abc").design, step)
        snapshot = Snapshot(home, evidence(home, [decided, rewarded], step), [])
        arms, _ = snapshot.draw("ts", None, 100, step, rng)
        decided.add_decisions(home, [(step, cell(1, arm)) for arm in arms])
        due.append([arm for arm in arms if rng.random() < rates[arm]])
        for arm in due.popleft() if step >= 20 else ():
            rewarded.add(cell(1, arm), 0, 1, 0)
            rewarded.add_delay(1, step - 20, step)
        to_new_arm += arms.count(2)
    assert to_new_arm >= 0.9 * 20_000
