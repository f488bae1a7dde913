from typing import Literal

import numpy as np
from numpy.random import Generator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.lottery import LotteryPolicy, sample
from warmstart_bandit.policies.quadrature import chance_of_being_largest

# Up to this many decisions from the same counts, drawing is cheaper than integrating.
FEW = 16
# Integrating more arms at once spills out of the processor's cache.
ARMS_IN_CACHE = 500


class Thompson(LotteryPolicy):
    """The largest draw from each arm's posterior, Beta(1 + reward, 1 + pulls − reward)."""

    kind: Literal["thompson"] = "thompson"

    def probabilities(self, counts: Counts) -> Floats:
        return chance_of_being_largest(*_posterior(counts))

    def choose(self, counts: Counts, n: int, rng: Generator) -> Ints:
        a, b = _posterior(counts)
        if n <= FEW:
            arms: Ints = rng.beta(a, b, size=(n, *a.shape)).argmax(axis=-1).T
            return arms
        parts = min(len(a), 1 + a.size // ARMS_IN_CACHE)
        chances = map(chance_of_being_largest, np.array_split(a, parts), np.array_split(b, parts))
        return sample(np.vstack(list(chances)), n, rng)


def _posterior(counts: Counts) -> tuple[Floats, Floats]:
    return 1 + counts.reward, 1 + (counts.pulls - counts.reward)
