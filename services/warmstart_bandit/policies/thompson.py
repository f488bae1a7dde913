from typing import Literal

from numpy.random import Generator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.lottery import LotteryPolicy
from warmstart_bandit.policies.quadrature import chance_of_being_largest

# Up to this many decisions from the same counts, drawing is cheaper than integrating.
FEW = 16


class Thompson(LotteryPolicy):
    """The largest draw from each arm's posterior, Beta(1 + reward, 1 + pulls − reward)."""

    kind: Literal["thompson"] = "thompson"

    def probabilities(self, counts: Counts) -> Floats:
        return chance_of_being_largest(*_posterior(counts))

    def choose(self, counts: Counts, n: int, rng: Generator) -> Ints:
        if n > FEW:
            return super().choose(counts, n, rng)
        draws = rng.beta(*_posterior(counts), size=(n, *counts.pulls.shape))
        arms: Ints = draws.argmax(axis=-1).T
        return arms


def _posterior(counts: Counts) -> tuple[Floats, Floats]:
    return 1 + counts.reward, 1 + (counts.pulls - counts.reward)
