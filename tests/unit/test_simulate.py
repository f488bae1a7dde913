import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from warmstart.errors import InvalidInputError
from warmstart_bandit.offline.scenario import Scenario, sampled_rates, uniform_rates
from warmstart_bandit.offline.simulation import simulate_each
from warmstart_console.commands.simulate import command

# Mean regret on the testbed in 10,000 runs of an independent implementation.
REFERENCE = {
    "random": 4092,
    "greedy": 2529,
    "epsilon_greedy": 1243.5,
    "epsilon_decay": 473.8,
    "ucb": 353.5,
    "thompson": 46.35,
}


def run(*arguments):
    return CliRunner().invoke(command, [str(argument) for argument in arguments])


def play(kind, scenario):
    return simulate_each([kind], scenario, seed=0)[kind]


@pytest.mark.parametrize("kind", REFERENCE)
def test_the_classic_policies_have_their_known_regret(kind):
    summary = play(kind, Scenario(uniform_rates(150, 10, 0, 1, seed=0), 10_000)).summary()
    assert abs(summary["regret"] - REFERENCE[kind]) < 3 * summary["regret_error"]


@given(pulls=st.integers(1, 450), batch=st.integers(1, 500), delay=st.integers(0, 500))
def test_every_pull_is_counted_once_whatever_the_batch_and_delay(pulls, batch, delay):
    """With gaps of 0 and 1, each pull is either optimal or one unit of regret."""
    rates = [np.array([0, 1.0]), np.array([0, 1.0, 0]), np.array([1, 1, 0.0])]
    performance = play("random", Scenario(rates, pulls, batch, delay))
    assert performance.pulls[-1] == pulls
    optimal = performance.optimal_share * performance.pulls
    assert optimal + performance.regret == pytest.approx(performance.pulls)


@pytest.mark.parametrize(("batch", "delay"), [(100, 0), (20, 80)])
def test_nothing_is_learned_until_outcomes_arrive(batch, delay):
    scenario = Scenario([np.array([0, 1.0])] * 2000, 400, batch, delay)
    assert play("greedy", scenario).regret[-1] == pytest.approx(100 / 2, abs=0.5)


def test_real_tests_are_shuffled_and_all_used():
    rates = sampled_rates(40, [np.array([0.3, 0.2, 0.1]), np.array([0.9, 0.8])], seed=0)
    assert sorted(map(len, rates)) == [2] * 20 + [3] * 20
    assert {int(run.argmax()) for run in rates} == {0, 1, 2}


def test_a_seed_repeats_a_result_whatever_else_is_played():
    alone, together = (
        json.loads(run("--policies", kinds, "--pulls", 200, "--seed", 3, "--json").stdout)
        for kinds in ("thompson", "ucb, thompson")
    )
    assert alone["policies"]["thompson"] == together["policies"]["thompson"]
    assert {"optimal_share", "regret", "regret_p95"} <= set(alone["policies"]["thompson"])


def test_a_table_and_a_plot_come_from_a_file_of_rates(tmp_path):
    rates, picture = tmp_path / "rates.csv", tmp_path / "regret.png"
    rates.write_text("arm,impressions,clicks\na,100,5\nb,100,50\n")
    result = run("--rates", rates, "--pulls", 100, "--plot", picture)
    assert "epsilon_greedy" in result.stdout
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_learners_beat_random_on_upworthy_headlines(data):
    options = "--policies=random,gittins", "--pulls=20000", "--batch=500", "--runs=20", "--json"
    policies = json.loads(run("--rates", data / "upworthy/arms.csv", *options).stdout)["policies"]
    assert policies["gittins"]["regret"] < policies["random"]["regret"] / 2


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--rates", "0.5:0.1"),
        ("--rates", "nan:1"),
        ("--rates", "missing.csv"),
        ("--runs", "0"),
        ("--plot", "regret.docx"),
        ("--plot", "missing/regret.png"),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value):
    result = run(option, value)
    assert result.exit_code == 2
    assert option in result.stderr


def test_an_unknown_policy_is_refused_with_the_known_ones():
    error = run("--policies", "softmax").exception
    assert isinstance(error, InvalidInputError)
    assert "thompson" in str(error)
