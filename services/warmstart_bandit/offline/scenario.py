"""The conditions of a simulation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from warmstart.arrays import Floats


@dataclass(frozen=True)
class Scenario:
    rates: Sequence[Floats]
    """For each run, the chance that each of its arms pays 1. Runs may differ in their arms."""
    pulls: int
    batch: int = 1
    """The policy decides this many pulls from the same counts."""
    delay: int = 0
    """A batch's outcomes arrive once this many further pulls have been made."""

    def blocks(self) -> list[Floats]:
        """The runs as [runs, arms] arrays, each small enough to be simulated at once."""
        by_arms = defaultdict(list)
        for rates in self.rates:
            by_arms[len(rates)].append(rates)
        in_flight = min(self.batch + self.delay, self.pulls)
        blocks = []
        for arms, runs in by_arms.items():
            size = max(1, min(40_000 // arms, 5_000_000 // in_flight))
            blocks += [np.array(runs[start : start + size]) for start in range(0, len(runs), size)]
        return blocks


def uniform_rates(runs: int, arms: int, low: float, high: float, seed: int) -> list[Floats]:
    return list(np.random.default_rng(seed).uniform(low, high, (runs, arms)))


def sampled_rates(runs: int, tests: Sequence[Floats], seed: int) -> list[Floats]:
    """One test a run, none repeated until all are used. Files often list the best arm first, so
    the arms are shuffled."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(tests)).tolist()
    return [rng.permutation(tests[order[run % len(tests)]]) for run in range(runs)]
