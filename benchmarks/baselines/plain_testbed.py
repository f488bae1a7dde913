"""The six classic policies as a textbook gives them: a Python loop, with numpy for each pull."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

Rule = Callable[[np.ndarray, np.ndarray, np.ndarray, int, Generator], int]
"""An arm, from each arm's pulls, reward and mean, and the number of pulls so far."""


def _best(scores: np.ndarray, rng: Generator) -> int:
    tied = np.flatnonzero(scores == scores.max())
    return tied[0] if len(tied) == 1 else tied[rng.integers(len(tied))]


def _exploring(epsilon: float, mean: np.ndarray, rng: Generator) -> int:
    return rng.integers(len(mean)) if rng.random() < epsilon else _best(mean, rng)


RULES: dict[str, Rule] = {
    "random": lambda n, won, q, t, rng: rng.integers(len(n)),
    "greedy": lambda n, won, q, t, rng: _best(q, rng),
    "epsilon_greedy": lambda n, won, q, t, rng: _exploring(0.3, q, rng),
    "epsilon_decay": lambda n, won, q, t, rng: _exploring(max(0.3 * 0.999**t, 0.1), q, rng),
    "ucb": lambda n, won, q, t, rng: _best(q + np.sqrt(2 * math.log(t + 1) / (n + 0.001)), rng),
    "thompson": lambda n, won, q, t, rng: rng.beta(1 + won, 1 + n - won).argmax(),
}


def regret(rule: Rule, rates: np.ndarray, pulls: int, rng: Generator) -> float:
    n, won, q = np.zeros((3, len(rates)))
    for t in range(pulls):
        arm = rule(n, won, q, t, rng)
        n[arm] += 1
        if rng.random() < rates[arm]:
            won[arm] += 1
        q[arm] = won[arm] / n[arm]
    return float(n @ (rates.max() - rates))
