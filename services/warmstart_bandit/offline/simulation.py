"""Plays a policy against arms of known rates, in many runs at once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from warmstart.arrays import Flags, Floats, Ints
from warmstart_bandit.offline.scenario import Scenario
from warmstart_bandit.policies import Counts, Policy, default_policy
from warmstart_bandit.policies.gittins import Gittins

CURVE_POINTS = 200


@dataclass(frozen=True)
class Performance:
    """Regret is the reward that the best arm would be expected to earn beyond the arms pulled."""

    pulls: Ints
    """Where the curves were measured."""
    optimal_share: Floats
    """The share of the pulls so far that went to a best arm, averaged over the runs."""
    regret: Floats
    """The regret so far, averaged over the runs."""
    final_regrets: Floats
    """One for each run."""

    def summary(self) -> dict[str, float]:
        p95, p99 = np.percentile(self.final_regrets, [95, 99]).tolist()
        runs = len(self.final_regrets)
        return {
            "optimal_share": float(self.optimal_share[-1]),
            "regret": float(self.regret[-1]),
            "regret_error": float(self.final_regrets.std() / np.sqrt(max(runs - 1, 1))),
            "regret_p95": p95,
            "regret_p99": p99,
        }


def simulate_each(
    kinds: Sequence[str],
    scenario: Scenario,
    seed: int,
    report: Callable[[float, float], None] = lambda done, total: None,
) -> dict[str, Performance]:
    """Each kind with its defaults, told the horizon. Its result does not depend on the others."""
    policies = {kind: default_policy(kind) for kind in kinds}
    if "gittins" in policies:
        policies["gittins"] = Gittins(horizon=scenario.pulls)
    done = 0.0

    def advance(share: float) -> None:
        nonlocal done
        done += share
        report(done, len(policies))

    return {
        kind: simulate(policy, scenario, np.random.default_rng([seed, *kind.encode()]), advance)
        for kind, policy in policies.items()
    }


def simulate(
    policy: Policy,
    scenario: Scenario,
    rng: Generator,
    advance: Callable[[float], None] = lambda share: None,
) -> Performance:
    """`advance` is told each further share of the work as it is done."""
    runs = len(scenario.rates)
    stride = scenario.batch * -(-scenario.pulls // (scenario.batch * CURVE_POINTS))
    marks = np.append(np.arange(stride, scenario.pulls, stride), scenario.pulls)
    optimal, regret, final_regrets = np.zeros(len(marks)), np.zeros(len(marks)), []

    for rates in scenario.blocks():
        gaps = rates.max(axis=1, keepdims=True) - rates
        for point, made in enumerate(_play(policy, rates, scenario, marks, rng)):
            regrets = (made * gaps).sum(axis=1)
            regret[point] += regrets.sum()
            optimal[point] += made[gaps == 0].sum()
            advance(len(rates) / (runs * len(marks)))
        final_regrets.append(regrets)
    return Performance(marks, optimal / (runs * marks), regret / runs, np.hstack(final_regrets))


def _play(
    policy: Policy, rates: Floats, scenario: Scenario, marks: Ints, rng: Generator
) -> Iterator[Floats]:
    """Yields the decisions made for each arm, as [runs, arms], at each mark."""
    counts = Counts.zeros(*rates.shape)
    # Flat views, in which a cell is one arm of one run.
    pulls, reward, pending = counts.pulls.ravel(), counts.reward.ravel(), counts.pending.ravel()
    first_cells = np.arange(0, rates.size, rates.shape[1])[:, None]
    in_flight: deque[tuple[int, Ints, Flags]] = deque()
    now = 0
    for mark in marks.tolist():
        while now < mark:
            n = min(scenario.batch, mark - now)
            cells = (first_cells + policy.choose(counts, n, rng)).ravel()
            paid = rng.random(len(cells)) < rates.take(cells)
            np.add.at(pending, cells, 1.0)
            now += n
            in_flight.append((now + scenario.delay, cells, paid))

            while in_flight and in_flight[0][0] <= now:
                _, known, earned = in_flight.popleft()
                np.add.at(pending, known, -1.0)
                np.add.at(pulls, known, 1.0)
                np.add.at(reward, known[earned], 1.0)
        yield counts.made
