"""Rejection replay: lets a policy learn from a log that another policy wrote.

A row whose arm was logged with probability p is kept with probability c·π / p, where π is the
replayed policy's probability of that arm and c is the log's least p. The kept rows are then
distributed as if the replayed policy had chosen them, and it learns from those alone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies import Counts, Policy

STALENESS = 0.002
"""The policy is asked again once its history has grown by this share, or by one row."""


@dataclass(frozen=True)
class Log:
    """Decisions in time order, as [rows]. Arms are numbered from 0."""

    arm: Ints
    reward: Floats
    probability: Floats

    @property
    def arms(self) -> int:
        return int(self.arm.max()) + 1


def replay(
    policy: Policy, log: Log, rng: Generator, report: Callable[[float, float], None]
) -> tuple[Floats, int]:
    """Each row's weight π / p, with π learned from the rows before it, and how many were kept."""
    rows, least = len(log.arm), float(log.probability.min())
    bars = rng.random(rows) / least
    weights = np.empty(rows)
    counts = Counts.zeros(log.arms)
    start = replayed = 0
    while start < rows:
        wanted = max(1, int(STALENESS * replayed))
        ahead = slice(start, start + math.ceil(min(2 * wanted / least, rows)))
        weights[ahead] = policy.probabilities(counts)[log.arm[ahead]] / log.probability[ahead]
        kept = start + np.flatnonzero(weights[ahead] > bars[ahead])[:wanted]
        np.add.at(counts.pulls, log.arm[kept], 1.0)
        np.add.at(counts.reward, log.arm[kept], log.reward[kept])
        replayed += len(kept)
        start = int(kept[-1]) + 1 if len(kept) == wanted else ahead.stop
        report(min(start, rows), rows)
    return weights, replayed
