"""What serves before any model exists: the most rated items, and each item's mean rating."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from warmstart.arrays import Arrays, Flags, Floats, Ints
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.ranking import best

FALLBACK = "fallback"
PRIOR_RATINGS = 5


@dataclass(frozen=True)
class Fallback:
    """An item's rating is its mean, drawn towards the mean of all as if by five more ratings."""

    counts: Floats
    sums: Floats
    stages: tuple[int, ...] = (4, 3, 3)

    def ask(self, answers: Answers, stage: int, barred: Flags) -> list[Ints]:
        return best(self.counts, barred, self.stages[stage])

    def forecast(self, answers: Answers) -> Forecast:
        overall = self.sums.sum() / self.counts.sum() if self.counts.any() else np.nan
        rating = (self.sums + PRIOR_RATINGS * overall) / (self.counts + PRIOR_RATINGS)
        shape = len(answers), len(rating)
        return Forecast(
            np.broadcast_to(np.nan_to_num(rating), shape), np.broadcast_to(rating, shape)
        )

    def influence(self, answers: Answers, items: Ints) -> Floats:
        return np.zeros((len(answers.item), items.shape[1]))

    def to_arrays(self) -> Arrays:
        return {"counts": self.counts, "sums": self.sums}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Fallback:
        return cls(arrays["counts"], arrays["sums"])
