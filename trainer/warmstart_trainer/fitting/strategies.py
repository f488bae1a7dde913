"""ADL's three ways to rank the items within a group of users."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from warmstart.arrays import Floats, Ints
from warmstart_trainer.corpus import Corpus

LEVELS = 11
"""Ratings are rounded to this many for their entropy, which keeps stars and half stars apart."""


@dataclass(frozen=True)
class Opinions:
    """What a group makes of each item."""

    popularity: Floats
    """How many members have seen it."""
    variance: Floats
    entropy: Floats
    """−Σ P(r)·log P(r) over the rating levels."""

    @classmethod
    def of(cls, corpus: Corpus, members: Ints, trend: Floats) -> Opinions:
        ratings = corpus.ratings[members]
        item, scale = ratings.indices, corpus.scale
        rating = ((ratings.data - scale.low) / (scale.high - scale.low)).clip(0, 1)
        level = np.rint(rating * (LEVELS - 1)).astype(np.intp)
        counts = np.bincount(item * LEVELS + level, minlength=corpus.items * LEVELS)
        raters = np.bincount(item, minlength=corpus.items).clip(1)
        mean = np.bincount(item, rating, corpus.items) / raters
        return cls(
            popularity=np.bincount(item, minlength=corpus.items) * corpus.worth * trend,
            variance=np.bincount(item, rating**2, corpus.items) / raters - mean**2,
            entropy=entr(counts.reshape(-1, LEVELS) / raters[:, None]).sum(axis=1),
        )


def trend(corpus: Corpus, half_life: float) -> Floats:
    """[items]: the factor that fading with age puts on each item's popularity.

    A rating's weight halves in `half_life` times the span of the log. Answers are left out, or an
    item would look fresh because it is being asked.
    """
    if corpus.time is None:
        return np.ones(corpus.items)
    dated = ~np.isnan(corpus.time) & ~corpus.prompted
    time, item = corpus.time[dated], corpus.ratings.indices[dated]
    if not len(time) or not np.ptp(time):
        return np.ones(corpus.items)
    weight = 0.5 ** ((time.max() - time) / np.ptp(time) / half_life)
    faded = np.bincount(item, weight / weight.mean(), corpus.items)
    return (faded + 1) / (np.bincount(item, minlength=corpus.items) + 1)


Strategy = Callable[[Opinions], Floats]


def popularity(opinions: Opinions) -> Floats:
    """Strategy A."""
    return opinions.popularity


def variance(opinions: Opinions) -> Floats:
    """Strategy B. It favours items that two people rated and disagreed about."""
    return opinions.variance


def total_variance(opinions: Opinions) -> Floats:
    """Strategy B as it is served: popularity × variance, so that its questions get answers."""
    return opinions.popularity * opinions.variance


def popular_entropy(opinions: Opinions) -> Floats:
    """Strategy C: log(popularity) × entropy."""
    return np.log(np.maximum(opinions.popularity, 1)) * opinions.entropy
