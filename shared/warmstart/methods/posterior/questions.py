"""Choosing the questions that are expected to shrink a belief most.

The doubt that matters is tr(M·S), where M holds the stakes of each direction of taste. Observing
a row x with unit noise lowers it by

    gain(x) = xᵀSMSx / (xᵀSx + 1)

A question always gives its seen row, and gives its rating row with chance P = a·(p + w·ẑ), so it
is worth gain(seen row) + P·gain(rating row). After each pick S shrinks as it is expected to,
which keeps a stage from asking the same thing twice.
"""

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.methods.posterior.belief import Belief, TasteModel

LEAST_SEEN = 0.01
USERS_IN_CACHE = 32


def most_informative(
    model: TasteModel, stakes: Floats, belief: Belief, candidates: Ints, barred: Flags, count: int
) -> list[Ints]:
    """Up to `count` of the candidates for each user. `barred` is [users, candidates]."""
    seen, rating = model.seen.of(candidates), model.rating.of(candidates)
    rows = np.concatenate(
        [
            seen.loading * np.sqrt(model.answer_chance / seen.noise)[:, None],
            rating.loading / np.sqrt(rating.noise)[:, None],
        ]
    )
    rated = model.answer_chance * np.clip(seen.at(belief.mean), LEAST_SEEN, 1)
    chance = np.hstack([np.ones_like(rated), rated])
    lists = []
    for start in range(0, len(barred), USERS_IN_CACHE):
        some = slice(start, start + USERS_IN_CACHE)
        doubt, closed = _Doubt(belief.covariance[some], stakes, rows, chance[some]), barred[some]
        picks = _greedy(doubt, closed.copy(), min(count, len(candidates)))
        lists += [candidates[own[:n]] for own, n in zip(picks, (~closed).sum(axis=1), strict=True)]
    return lists


class _Doubt:
    """Some users' S as it shrinks, and what each row is worth. `chance` is [users, rows]."""

    def __init__(self, covariance: Floats, stakes: Floats, rows: Floats, chance: Floats) -> None:
        self._covariance, self._stakes, self._rows, self._chance = covariance, stakes, rows, chance
        self._steps = np.empty((len(chance), 0, len(stakes)))
        """S is the covariance less Σ step·stepᵀ."""
        single = covariance.astype(np.float32)
        self._variance = _quadratic(rows, single) + 1
        self._benefit = _quadratic(rows, single @ stakes.astype(np.float32) @ single)

    def gains(self) -> Floats:
        return self._chance * self._benefit / self._variance

    def observe(self, row: Ints) -> None:
        """Both quadratic forms follow the step without being worked out anew."""
        own = np.arange(len(row)), row
        size = np.sqrt(self._chance[own] / self._variance[own])
        step = self._times(self._rows[row]) * size[:, None]
        staked = step @ self._stakes
        change = step * np.vecdot(step, staked)[:, None] - 2 * self._times(staked)
        overlap = step @ self._rows.T
        self._benefit += overlap * (change @ self._rows.T)
        self._variance -= overlap**2
        self._steps = np.concatenate([self._steps, step[:, None]], axis=1)

    def _times(self, vectors: Floats) -> Floats:
        """Each user's S times their vector."""
        each = vectors[:, None]
        return (each @ self._covariance - each @ self._steps.mT @ self._steps)[:, 0]


def _greedy(doubt: _Doubt, closed: Flags, count: int) -> Ints:
    """[users, count]"""
    users, candidates = closed.shape
    picks = np.empty((users, count), dtype=np.intp)
    for left, pick in zip(reversed(range(count)), picks.T, strict=True):
        # Single precision, so that rounding, which varies with the batch, does not break ties.
        worth = doubt.gains().reshape(users, 2, candidates).sum(axis=1).astype(np.float32)
        pick[:] = np.where(closed, -np.inf, worth).argmax(axis=1)
        closed[np.arange(users), pick] = True
        if left:
            doubt.observe(pick)
            doubt.observe(pick + candidates)
    return picks


def _quadratic(rows: Floats, matrices: Floats) -> Floats:
    """[users, rows]: xᵀAx. One user at a time stays in the cache, and rounds alike in any batch."""
    rows = rows.astype(matrices.dtype)
    return np.array([np.vecdot(rows @ matrix, rows) for matrix in matrices], dtype=float)
