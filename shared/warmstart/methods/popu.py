"""Popu, the usual questionnaire: the most popular items, then user-based filtering."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from warmstart.arrays import Arrays, Flags, Floats, Ints
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.neighbours import Neighbours
from warmstart.methods.ranking import best


@dataclass(frozen=True)
class Popu:
    stages: tuple[int, ...]
    neighbours: Neighbours
    weighted: bool = True
    """Whether the nearest neighbours count by their similarity, or all alike."""

    def ask(self, answers: Answers, stage: int, barred: Flags) -> list[Ints]:
        return best(self.neighbours.popularity, barred, self.stages[stage])

    def forecast(self, answers: Answers) -> Forecast:
        weights = self.neighbours.nearest(answers)
        if self.weighted:
            return self.neighbours.weighted_mean(answers, weights)
        return self.neighbours.mean(weights.sign())

    def influence(self, answers: Answers, items: Ints) -> Floats:
        return self.neighbours.influence(answers, items)

    def to_arrays(self) -> Arrays:
        own = {"stages": np.array(self.stages), "weighted": np.array(self.weighted)}
        return own | self.neighbours.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Popu:
        stages = tuple(arrays["stages"].tolist())
        return cls(stages, Neighbours.from_arrays(arrays), bool(arrays["weighted"]))
