import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from warmstart.errors import InvalidInputError, NotFoundError
from warmstart_bandit.offline.estimation import estimate
from warmstart_bandit.offline.replay import Log
from warmstart_bandit.offline.scenario import Scenario
from warmstart_bandit.offline.simulation import simulate
from warmstart_bandit.policies import default_policy
from warmstart_console.commands.estimate import command

RATES = np.array([0.2, 0.5, 0.3])


def generated_log(rows, chances, seed=0):
    rng = np.random.default_rng(seed)
    arm = rng.choice(3, rows, p=chances)
    return Log(arm, (rng.random(rows) < RATES[arm]).astype(float), np.array(chances)[arm])


def value(kind, log):
    return estimate(default_policy(kind), log, np.random.default_rng(1))


def run(*arguments):
    result = CliRunner().invoke(command, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def test_the_estimates_match_a_hand_calculation():
    # The weights are 0.625, 0.625 and 2.5.
    log = Log(np.array([0, 0, 1]), np.array([1, 0, 0.5]), np.array([0.8, 0.8, 0.2]))
    result = value("random", log)
    assert (result.ips, result.snips, result.effective_rows) == pytest.approx((0.625, 0.5, 2))
    assert any("worth only 2 rows" in warning for warning in result.warnings())


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1), st.floats(1e-9, 1)), min_size=1))
def test_the_interval_holds_the_estimate(rows):
    result = value("random", Log(*map(np.array, zip(*rows, strict=True))))
    assert 0 <= result.low <= result.snips <= result.high <= 1


def test_the_interval_covers_the_truth_from_a_lopsided_log():
    results = [value("random", generated_log(400, [0.85, 0.05, 0.1], seed)) for seed in range(200)]
    assert sum(result.low <= RATES.mean() <= result.high for result in results) >= 185


@pytest.mark.parametrize("kind", ["epsilon_greedy", "ucb", "thompson", "gittins"])
def test_replay_finds_what_a_learner_earns_live(kind):
    result = value(kind, generated_log(10_000, [0.5, 0.2, 0.3]))
    assert result.replayed == pytest.approx(10_000 * 0.2, rel=0.1)
    scenario = Scenario([RATES] * 30, result.replayed)
    live = simulate(default_policy(kind), scenario, np.random.default_rng(2))
    assert result.snips == pytest.approx(0.5 - live.regret[-1] / result.replayed, abs=0.03)
    assert not list(result.warnings())


def test_a_log_that_never_explores_is_called_out():
    log = Log(np.arange(3000) % 3, np.ones(3000), np.ones(3000))
    assert "weights average 0.333" in next(value("random", log).warnings())


def test_a_log_of_several_experiments_needs_a_choice(tmp_path):
    path = tmp_path / "decisions.jsonl"
    rows = [("home", "a", 1), ("mail", "x", 0), ("home", "b", 0), ("mail", "y", 0)]
    decisions = (
        {"id": f"d{n}", "experiment": name, "user": "u", "policy": "p", "arm": arm}
        | {"probability": 0.5, "time": 1_800_000_000 + n, "reward": reward}
        for n, (name, arm, reward) in enumerate(rows)
    )
    path.write_text("\n".join(map(json.dumps, decisions)))
    with pytest.raises(InvalidInputError, match=r"--experiment.*home, mail"):
        run(path, "--policy", "random")
    with pytest.raises(NotFoundError):
        run(path, "--policy", "random", "--experiment", "shop")
    result = run(path, "--policy", "random", "--experiment", "home")
    assert (result["rows"], result["arms"], result["ips"]) == (2, 2, 0.5)


def test_the_open_bandit_log_gives_its_known_values(data):
    result = run(data / "open-bandit/bts.csv", "--policy", "random")
    assert (result["ips"], result["snips"]) == pytest.approx((0.0023596, 0.0023337), abs=5e-8)
    # The random policy's own log has 38 clicks in 10,000 rows.
    assert result["low"] < 0.0038 < result["high"]


def test_the_open_bandit_log_is_too_lopsided_to_replay(data):
    result = run(data / "open-bandit/bts.csv", "--policy", "thompson")
    assert any("too few to learn" in warning for warning in result["warnings"])
