"""The job of every side in the decision benchmarks, and how one round of it is timed.

Arms pay 1 at rates from 1% to 10%. A player decides `batch` times from the same knowledge, and then
learns from those outcomes. Deciding and learning are both timed.
"""

import time
from collections.abc import Callable

import numpy as np

Step = Callable[[], int]
"""Decides and learns once, and says how many decisions it made."""


class Arms:
    def __init__(self, count: int) -> None:
        self.rng = np.random.default_rng(0)
        self.count = count
        self.rates = self.rng.uniform(0.01, 0.1, count)
        self._listed = self.rates.tolist()

    def pull(self, arm: int) -> int:
        return int(self.rng.random() < self._listed[arm])

    def pull_all(self, arms: np.ndarray) -> np.ndarray:
        return (self.rng.random(len(arms)) < self.rates[arms]).astype(int)

    def history(self) -> tuple[np.ndarray, np.ndarray]:
        """One pull of each arm, which every player has seen before it is timed."""
        arms = np.arange(self.count)
        return arms, self.pull_all(arms)


def rate(step: Step, seconds: float) -> float:
    """Decisions a CPU-second. The clock is read ever more rarely, as reading it takes time too."""
    began, decisions, steps = time.process_time(), 0, 1
    while (spent := time.process_time() - began) < seconds:
        decisions += sum(step() for _ in range(steps))
        steps += steps // 4 + (spent < seconds / 100)
    return decisions / spent
