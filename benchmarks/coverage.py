"""How often the comparison of policies is wrong, and how often it finds a real difference.

    python -m benchmarks.coverage [--tests N]

The traffic is generated. Users return, make several decisions in a visit, and differ in how
readily they pay. Outcomes reach the policies and the comparison one period after their own has
ended, and somebody looks each time that they do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import click
import numpy as np
from numpy.random import Generator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies import Counts, default_policy
from warmstart_bandit.statistics import Outcomes, compare, sample_ratio_warning
from warmstart_console.terminal import print_table, progress

ARMS = 10
USERS = 5_000
DECISIONS_PER_PERIOD = 200
DECISIONS_PER_VISIT = 3
PERIODS = 100


@dataclass(frozen=True)
class Design:
    kinds: Sequence[str]
    weights: Sequence[float]
    highest_rate: float = 1


DESIGNS = {
    "Thompson twice": Design(["thompson"] * 2, [1, 1]),
    "The same, 9:1": Design(["thompson"] * 2, [9, 1]),
    "The same, low rates": Design(["thompson"] * 2, [1, 1], highest_rate=0.1),
    "Thompson thrice": Design(["thompson"] * 3, [1, 1, 1]),
    "Gittins twice": Design(["gittins"] * 2, [1, 1]),
    "Random twice": Design(["random"] * 2, [1, 1]),
    "Random, Thompson": Design(["random", "thompson"], [1, 1]),
}


def visitors(tests: int, rng: Generator) -> Ints:
    """The user behind each of a period's decisions, as [tests, decisions]."""
    shape = tests, DECISIONS_PER_PERIOD
    callers = (USERS * rng.random(shape) ** 2).astype(int)
    visit = np.cumsum(rng.random(shape) < 1 / DECISIONS_PER_VISIT, axis=1)
    return np.take_along_axis(callers, visit - visit[:, :1], axis=1)


def looks(design: Design, tests: int, periods: int, rng: Generator) -> Iterator[Floats]:
    """After each period: users, ΣY, ΣY² and the sum of Y's true means, as [tests, policies, 4]."""
    policies = [default_policy(kind) for kind in design.kinds]
    shares = np.divide(design.weights, sum(design.weights))
    rates = rng.uniform(0, design.highest_rate, (tests, ARMS))
    assigned = rng.choice(len(policies), (tests, USERS), p=shares)
    keenness = rng.beta(0.5, 0.5, (tests, USERS))
    seen = np.zeros((tests, USERS), dtype=bool)
    pulls, reward, pending = np.zeros((3, len(policies), tests, ARMS))
    sums = np.zeros((tests, len(policies), 4))
    test = np.arange(tests)[:, None]
    open_periods = []

    for _ in range(periods):
        user = visitors(tests, rng)
        owner = assigned[test, user]
        arm = np.zeros_like(user)
        for k, policy in enumerate(policies):
            mine = owner == k
            turn = mine.cumsum(axis=1) - 1
            choices = policy.choose(Counts(pulls[k], reward[k], pending[k]), turn.max() + 1, rng)
            arm[mine] = choices[test, turn][mine]
        paid = (rng.random(arm.shape) < rates[test, arm] * keenness[test, user]).astype(float)
        np.add.at(pending, (owner, test, arm), 1.0)
        open_periods.append((user, owner, arm, paid))
        if len(open_periods) == 1:
            continue

        user, owner, arm, paid = open_periods.pop(0)
        np.add.at(pending, (owner, test, arm), -1.0)
        np.add.at(pulls, (owner, test, arm), 1.0)
        np.add.at(reward, (owner, test, arm), paid)

        new = ~seen[test, user]
        seen[test, user] = True
        newcomers, whose = np.unique((test * USERS + user)[new], return_inverse=True)
        outcome = np.bincount(whose, paid[new]) / np.bincount(whose)
        # The average user's keenness is one half.
        truth = np.bincount(whose, rates[test, arm][new] / 2) / np.bincount(whose)
        terms = np.stack([np.ones_like(outcome), outcome, outcome**2, truth], axis=1)
        np.add.at(sums, (newcomers // USERS, assigned.take(newcomers)), terms)
        yield sums


def study(design: Design, tests: int, seed: int, periods: int = PERIODS) -> dict[str, float]:
    """The share of tests in which each thing happened: at any look, or for `b ahead`, the last."""
    names = [str(k) for k in range(len(design.kinds))]
    weights = dict(zip(names, design.weights, strict=True))
    missed, winner, z_winner, warned, ahead = np.zeros((5, tests), dtype=bool)
    for sums in looks(design, tests, periods, np.random.default_rng(seed)):
        users = np.maximum(sums[..., 0], 1)
        mean, square, truth = (sums[..., term] / users for term in (1, 2, 3))
        variance = (square - mean**2) / users
        for a, b in combinations(range(len(names)), 2):
            z_winner |= (mean[:, b] - mean[:, a]) ** 2 > 1.96**2 * (variance[:, a] + variance[:, b])

        for test, rows in enumerate(sums.tolist()):
            outcomes = {name: Outcomes(*row[:3]) for name, row in zip(names, rows, strict=True)}
            for pair in compare(outcomes):
                true_difference = truth[test, int(pair.b)] - truth[test, int(pair.a)]
                missed[test] |= not pair.low <= true_difference <= pair.high
                winner[test] |= not pair.low <= 0 <= pair.high
                ahead[test] = pair.low > 0
            split = {name: outcome.users for name, outcome in outcomes.items()}
            warned[test] |= sample_ratio_warning(split, weights) is not None
    return {
        "Missed": missed.mean(),
        "Winner": winner.mean(),
        "z-test": z_winner.mean(),
        "Warned": warned.mean(),
        "b ahead": ahead.mean(),
    }


@click.command(help=__doc__)
@click.option("--tests", type=click.IntRange(1), default=1_000)
@click.option("--seed", type=click.IntRange(0), default=0)
def main(tests: int, seed: int) -> None:
    results = {}
    with progress("Testing") as report:
        for name, design in DESIGNS.items():
            results[name] = study(design, tests, seed)
            report(len(results), len(DESIGNS))
    print_table(
        f"Shares of {tests:,} generated tests",
        ("Policies", *results[name]),
        ((name, *(f"{share:.1%}" for share in row.values())) for name, row in results.items()),
    )


if __name__ == "__main__":
    main()
