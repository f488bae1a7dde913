"""Picking the best items that are not barred, for questions and recommendations alike."""

from collections.abc import Iterator

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.methods.interface import Answers

CELLS_AT_ONCE = 500_000


def best(score: Floats, barred: Flags, count: int) -> list[Ints]:
    """Each user's `count` highest scores, best first. `score` is [users, items] or [items].

    >>> best(np.array([0.1, 0.9, 0.5]), np.array([[False, True, False]]), 3)
    [array([2, 0])]
    """
    cost = np.where(barred, np.inf, -score)
    count = min(count, cost.shape[1])
    if not count:
        return [np.empty(0, np.intp)] * len(cost)
    users = np.arange(len(cost))[:, None]
    top = np.sort(np.argpartition(cost, count - 1, axis=1)[:, :count], axis=1)
    top = top[users, np.argsort(cost[users, top], axis=1, kind="stable")]
    allowed = count - barred[users, top].sum(axis=1)
    return [items[:size] for items, size in zip(top, allowed.tolist(), strict=True)]


def answered(answers: Answers, items: int) -> Flags:
    """[users, items]: what may not be asked again."""
    barred = np.zeros((len(answers), items), dtype=bool)
    barred[answers.user, answers.item] = True
    return barred


def rated(answers: Answers, items: int) -> Flags:
    """[users, items]: what may not be recommended. An item that was "not seen" may be."""
    barred = np.zeros((len(answers), items), dtype=bool)
    barred[answers.user, answers.item] = ~np.isnan(answers.rating)
    return barred


def batches(users: int, items: int) -> Iterator[slice]:
    """Slices of the users, each small enough that its [users, items] arrays stay cheap."""
    size = max(1, CELLS_AT_ONCE // max(1, items))
    return (slice(start, start + size) for start in range(0, users, size))
