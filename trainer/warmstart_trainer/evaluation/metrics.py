"""How good a method's forecasts are, kept user by user so that methods compare in pairs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.methods.interface import Answers, Method
from warmstart.methods.ranking import best, rated
from warmstart_trainer.evaluation.protocol import Panel, as_table, of_users

TOP = 10
RESAMPLES = 1000


class Estimate(NamedTuple):
    """A figure and its 95% interval. All are NaN where no user has what the figure needs."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    """(Σ total / Σ weight) ^ power, over the panel's users."""

    total: Floats
    weight: Floats
    power: float = 1.0

    @property
    def value(self) -> float:
        return self.among(slice(None))

    def among(self, users: Ints | slice) -> float:
        weight = self.weight[users].sum()
        return float((self.total[users].sum() / weight) ** self.power) if weight else np.nan

    def estimate(self, rng: np.random.Generator) -> Estimate:
        return bootstrap(self.among, len(self.total), rng)

    def minus(self, other: Measure, rng: np.random.Generator) -> Estimate:
        """The difference from another method's measure of the same panel, user paired with user."""
        return bootstrap(lambda users: self.among(users) - other.among(users), len(self.total), rng)


@dataclass(frozen=True)
class Scores:
    rmse: Measure
    """Pooled over the targets."""
    ndcg: Measure
    """At `TOP`, with liked targets as relevant, averaged over the users who have one."""
    precision: Measure
    """At `TOP`, over the same users."""
    answered: Measure
    """The share of questions that got a rating."""
    coverage: float
    """The share of the catalogue that is in somebody's `TOP`."""


def score(method: Method, panel: Panel, answers: Answers) -> Scores:
    """Judge the forecasts made from `answers`, ranking the whole catalogue less each pool."""
    squared_error = np.zeros(len(panel))
    hits = np.zeros((len(panel), TOP))
    recommended = np.zeros(panel.items, dtype=bool)
    for users, batch in panel.in_batches():
        forecast = method.forecast(of_users(answers, users))
        targets = as_table(batch.targets, panel.items)
        error = np.where(np.isnan(targets), 0, forecast.rating - targets)
        squared_error[users] = (error**2).sum(axis=1)
        lists = best(forecast.score, rated(batch.pool, panel.items) | panel.unknown, TOP)
        for own, target, items in zip(hits[users], targets, lists, strict=True):
            own[: len(items)] = target[items] >= panel.scale.liked
            recommended[items] = True

    def count(rows: Answers, which: Flags) -> Floats:
        return np.bincount(rows.user, which, len(panel)).astype(float)

    likes = count(panel.targets, panel.targets.rating >= panel.scale.liked)
    discount = 1 / np.log2(np.arange(TOP) + 2)
    ideal = discount.cumsum()[np.clip(likes.astype(int), 1, TOP) - 1]
    judged = np.minimum(likes, 1)
    return Scores(
        rmse=Measure(squared_error, np.diff(panel.targets.starts).astype(float), power=0.5),
        ndcg=Measure(hits @ discount / ideal, judged),
        precision=Measure(hits.mean(axis=1), judged),
        answered=Measure(
            count(answers, answers.asked & ~np.isnan(answers.rating)), count(answers, answers.asked)
        ),
        coverage=float(recommended[~panel.unknown].mean()),
    )


def bootstrap(figure: Callable[[Ints], float], users: int, rng: np.random.Generator) -> Estimate:
    """The percentile interval from resampling whole users, whose ratings are not independent."""
    value = figure(np.arange(users))
    if np.isnan(value):
        return Estimate(value, value, value)
    resampled = [figure(rng.integers(users, size=users)) for _ in range(RESAMPLES)]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(value, float(low), float(high))
