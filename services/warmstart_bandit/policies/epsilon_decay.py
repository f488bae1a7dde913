from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies.base import BasePolicy, Chooser
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.epsilon_greedy import with_exploration
from warmstart_bandit.policies.lottery import among_best, sample


class EpsilonDecay(BasePolicy):
    """ε-greedy with ε = max(epsilon × decay^t, floor) after t decisions.

    t comes from the counts, so a restart keeps it.
    """

    kind: Literal["epsilon_decay"] = "epsilon_decay"
    epsilon: float = Field(default=0.3, ge=0, le=1, description="The share that explores at first.")
    decay: float = Field(default=0.999, gt=0, le=1, description="The factor for each decision.")
    floor: float = Field(default=0.1, ge=0, le=1, description="The least share that explores.")

    @model_validator(mode="after")
    def _starts_above_its_floor(self) -> Self:
        if self.floor > self.epsilon:
            raise ValueError(f"floor ({self.floor}) must not be above epsilon ({self.epsilon})")
        return self

    def exploration(self, t: Floats) -> Floats:
        epsilon: Floats = np.maximum(self.epsilon * np.exp(t * np.log(self.decay)), self.floor)
        return epsilon

    def probabilities(self, counts: Counts) -> Floats:
        epsilon = self.exploration(counts.clock)
        return with_exploration(among_best(counts.mean), epsilon, counts.pulls.shape[-1])

    def chooser(self, counts: Counts) -> Chooser:
        return _Decaying(self, counts)

    def choose(self, counts: Counts, n: int, rng: Generator) -> Ints:
        epsilon = self.exploration(counts.clock + np.arange(n))
        return _explore_or_exploit(among_best(counts.mean), epsilon, rng)


class _Decaying(Chooser):
    def __init__(self, policy: EpsilonDecay, counts: Counts) -> None:
        super().__init__()
        self._policy = policy
        self._clock = counts.clock
        self._greedy = among_best(counts.mean)

    def _plan(self, size: int, rng: Generator) -> tuple[Ints, Floats]:
        epsilon = self._policy.exploration(self._clock + self._planned + np.arange(size))
        arms = _explore_or_exploit(self._greedy, epsilon, rng)
        return arms, with_exploration(self._greedy[arms], epsilon, len(self._greedy))


def _explore_or_exploit(greedy: Floats, epsilon: Floats, rng: Generator) -> Ints:
    """One arm for each ε in `epsilon` [..., n], given the greedy probabilities [..., arms]."""
    explores = rng.random(epsilon.shape) < epsilon
    any_arm = rng.integers(greedy.shape[-1], size=epsilon.shape)
    return np.where(explores, any_arm, sample(greedy, epsilon.shape[-1], rng))
