"""All that a policy knows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from warmstart.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Counts:
    """Sums for each arm, as [arms], or as [runs, arms] in a simulation. All may be fractional."""

    pulls: Floats
    """Decisions whose outcome is known."""
    reward: Floats
    """The sum of those outcomes, from 0 to `pulls`."""
    pending: Floats
    """Decisions whose outcome is not known yet. They say nothing about an arm's rate."""
    omitted: float = 0.0
    """Decisions that were made but are in no array: for other arms, or forgotten with age."""

    @classmethod
    def zeros(cls, *shape: int) -> Self:
        return cls(np.zeros(shape), np.zeros(shape), np.zeros(shape))

    @property
    def mean(self) -> Floats:
        """Each arm's mean reward, or 0 before any pull."""
        return self.reward / np.maximum(self.pulls, 1e-300)

    @property
    def made(self) -> Floats:
        """Each arm's decisions, known or pending."""
        return self.pulls + self.pending

    @property
    def clock(self) -> Floats:
        """How many decisions the policy has ever made, as [1] or [runs, 1]."""
        clock: Floats = self.made.sum(axis=-1, keepdims=True) + self.omitted
        return clock

    def among(self, arms: Ints) -> "Counts":
        """The counts of some arms only, with the clock unchanged."""
        pulls, pending = self.pulls[arms], self.pending[arms]
        omitted = self.clock.item() - float((pulls + pending).sum())
        return Counts(pulls, self.reward[arms], pending, omitted)
