"""Policies that give each arm a probability, and draw from the very numbers that are logged."""

import numpy as np
from numpy.random import Generator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies.base import BasePolicy, Chooser
from warmstart_bandit.policies.counts import Counts


class LotteryPolicy(BasePolicy):
    def chooser(self, counts: Counts) -> Chooser:
        return _Lottery(self.probabilities(counts))

    def choose(self, counts: Counts, n: int, rng: Generator) -> Ints:
        return sample(self.probabilities(counts), n, rng)


class _Lottery(Chooser):
    def __init__(self, probabilities: Floats) -> None:
        super().__init__()
        self._chances = probabilities

    def _plan(self, size: int, rng: Generator) -> tuple[Ints, Floats]:
        arms = sample(self._chances, size, rng)
        return arms, self._chances[arms]


def sample(weights: Floats, n: int, rng: Generator) -> Ints:
    """Draw [..., n] arms in proportion to `weights` [..., arms]. One of weight 0 is never drawn."""
    *runs, arms = weights.shape
    # The runs are laid end to end, so that one search serves them all.
    edges = weights.cumsum()
    ends = edges[arms - 1 :: arms, None]
    starts = np.concatenate([[[0.0]], ends[:-1]])
    points = starts + (ends - starts) * rng.random((len(ends), n))
    # Rounding could put a point on its run's very end, which belongs to the next run.
    cells = edges.searchsorted(np.minimum(points, np.nextafter(ends, 0)), side="right")
    drawn: Ints = (cells % arms).reshape(*runs, n)
    return drawn


def among_best(scores: Floats) -> Floats:
    """Equal probabilities for the arms of the largest score, and 0 for the rest."""
    best = scores == scores.max(axis=-1, keepdims=True)
    probabilities: Floats = best / best.sum(axis=-1, keepdims=True)
    return probabilities
