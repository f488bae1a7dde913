"""The regret of Thompson sampling and of the Gittins policy, in six scenarios.

    python -m benchmarks.regret [--runs N] [--upworthy FILE] [SCENARIO]...

All rewards are generated. The `upworthy` scenario takes its rates from real headline tests.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

from warmstart_bandit.offline.scenario import Scenario, sampled_rates, uniform_rates
from warmstart_bandit.offline.simulation import simulate
from warmstart_bandit.policies.gittins import Gittins
from warmstart_bandit.policies.thompson import Thompson
from warmstart_console.reading import read_arm_rates
from warmstart_console.terminal import print_table


def scenarios(runs: int, seed: int, upworthy: Path | None) -> dict[str, Scenario]:
    live = partial(Scenario, pulls=100_000, batch=100)
    low_rates = partial(uniform_rates, runs, low=0.005, high=0.05, seed=seed)
    chosen = {
        "testbed": Scenario(uniform_rates(runs, 10, 0, 1, seed), pulls=10_000),
        "10-arms": live(low_rates(10)),
        "80-arms": live(low_rates(80)),
        "delay": live(low_rates(30), delay=5_000),
        "one-good-arm": live(sampled_rates(runs, [np.array([0.02] + [0.01] * 29)], seed)),
    }
    if upworthy:
        chosen["upworthy"] = live(sampled_rates(runs, read_arm_rates(upworthy), seed))
    return chosen


def measure(name: str, scenario: Scenario, seed: int) -> None:
    policies = {
        "thompson": Thompson(),
        "gittins": Gittins(horizon=scenario.pulls),
        "gittins, no horizon": Gittins(),
    }
    summaries = {
        label: simulate(policy, scenario, np.random.default_rng([seed, 1])).summary()
        for label, policy in policies.items()
    }
    print_table(
        f"{name}: {len(scenario.rates):,} runs",
        ("Policy", "Regret", "95th pct", "99th pct", "Thompson's ÷ this"),
        (
            (
                label,
                f"{summary['regret']:.1f} ± {summary['regret_error']:.1f}",
                f"{summary['regret_p95']:.0f}",
                f"{summary['regret_p99']:.0f}",
                f"{summaries['thompson']['regret'] / summary['regret']:.2f}",
            )
            for label, summary in summaries.items()
        ),
    )


@click.command(help=__doc__)
@click.argument("names", nargs=-1, metavar="[SCENARIO]...")
@click.option("--runs", type=click.IntRange(1), default=1_000)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option("--upworthy", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(names: tuple[str, ...], runs: int, seed: int, upworthy: Path | None) -> None:
    known = scenarios(runs, seed, upworthy)
    if not set(names) <= set(known):
        raise click.UsageError(f"the scenarios are {', '.join(known)}")
    for name in names or known:
        measure(name, known[name], seed)


if __name__ == "__main__":
    main()
