"""What a policy would have earned per decision, from another policy's log.

With rewards r and weights w = π / p, IPS is the mean of w·r, and self-normalised IPS (SNIPS) is
Σw·r / Σw. The weights are worth (Σw)² / Σw² equal rows: the effective sample size.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from warmstart.arrays import Floats
from warmstart_bandit.offline.replay import Log, replay
from warmstart_bandit.policies import Policy

Z = NormalDist().inv_cdf(0.975)

LEAST_EFFECTIVE_ROWS = 100
LEAST_EFFECTIVE_REWARD = 5
LEAST_REPLAYED_PER_ARM = 10
MEAN_WEIGHT_TOLERANCE = 0.1


@dataclass(frozen=True)
class Estimate:
    rows: int
    arms: int
    logged: float
    """The mean reward of the log itself."""
    ips: float
    ips_low: float
    ips_high: float
    snips: float
    low: float
    high: float
    """`low` to `high` is the 95% interval around `snips`."""
    effective_rows: float
    mean_weight: float
    replayed: int | None
    """How many decisions a learning policy got to make. The estimate is of that many."""

    def warnings(self) -> Iterator[str]:
        """The reasons why the log cannot support this estimate."""
        if abs(self.mean_weight - 1) > MEAN_WEIGHT_TOLERANCE:
            yield (
                f"The weights average {self.mean_weight:.3g}, not 1: the log seldom or never tries "
                "arms that this policy would choose, or its probabilities are wrong."
            )
        if self.effective_rows < LEAST_EFFECTIVE_ROWS:
            yield f"For this policy, the log is worth only {self.effective_rows:.0f} rows."
        elif (reward := self.snips * self.effective_rows) < LEAST_EFFECTIVE_REWARD:
            yield (
                f"Rewards are too rare: the {self.effective_rows:,.0f} rows that the log is worth "
                f"for this policy hold a total reward of about {reward:.1f}."
            )
        if self.replayed is not None and self.replayed < LEAST_REPLAYED_PER_ARM * self.arms:
            yield (
                f"The replay kept {self.replayed:,} decisions, too few to learn about "
                f"{self.arms:,} arms. A log from the random policy keeps the most."
            )


def estimate(
    policy: Policy,
    log: Log,
    rng: Generator,
    report: Callable[[float, float], None] = lambda done, total: None,
) -> Estimate:
    weights, replayed = replay(policy, log, rng, report)
    # The first row has a weight above 0, as every policy begins with any arm.
    earned = weights * log.reward
    ips, ips_error = float(earned.mean()), float(earned.std()) / math.sqrt(len(earned))
    shares = weights / weights.sum()
    snips = min(float(shares @ log.reward), 1.0)
    effective_rows = 1 / float(shares @ shares)
    low, high = _wilson(snips, min(effective_rows, _rows_by_variance(snips, shares, log.reward)))
    return Estimate(
        rows=len(weights),
        arms=log.arms,
        logged=float(log.reward.mean()),
        ips=ips,
        ips_low=max(ips - Z * ips_error, 0.0),
        ips_high=ips + Z * ips_error,
        snips=snips,
        low=low,
        high=high,
        effective_rows=effective_rows,
        mean_weight=float(weights.mean()),
        replayed=None if policy.kind == "random" else replayed,
    )


def _rows_by_variance(mean: float, shares: Floats, reward: Floats) -> float:
    """How many coin flips would give the weighted mean the variance that it shows."""
    variance = float(np.square(shares * (reward - mean)).sum())
    return mean * (1 - mean) / variance if variance > 0 and mean < 1 else math.inf


def _wilson(mean: float, n: float) -> tuple[float, float]:
    """Unlike mean ± Z errors, it stays wide when the heavy rows happen to have earned nothing."""
    centre = (n * mean + Z**2 / 2) / (n + Z**2)
    radius = Z * math.sqrt(n * mean * (1 - mean) + Z**2 / 4) / (n + Z**2)
    return max(min(centre - radius, mean), 0.0), min(max(centre + radius, mean), 1.0)
