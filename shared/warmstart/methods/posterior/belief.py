"""A Gaussian belief about each user's taste z, which starts as N(0, I).

What a user says about an item is one or two linear observations of z:

    rated or not = c·(p + w·z) + noise of variance c·n     the seen row
    rating       = μ + h·z     + noise of variance s²      the rating row

c is the chance that the user would rate the item, having seen it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.methods.interface import Answers


class Readout(NamedTuple):
    """A quantity that is linear in taste, base + loading·z, and is observed with noise."""

    base: Floats
    """[items]"""
    loading: Floats
    """[items, traits]"""
    noise: Floats
    """[items], a variance."""

    def of(self, items: Ints) -> Readout:
        return Readout(self.base[items], self.loading[items], self.noise[items])

    def at(self, taste: Floats) -> Floats:
        """[users, items], from [users, traits]."""
        return self.base + taste @ self.loading.T


class Belief(NamedTuple):
    mean: Floats
    """[users, traits]: ẑ."""
    covariance: Floats
    """[users, traits, traits]: S."""
    pull: Floats
    """[answer rows, traits]: each answer's part in the mean, ẑ = S · Σ pull."""


@dataclass(frozen=True)
class TasteModel:
    seen: Readout
    """p, w and n."""
    rating: Readout
    """μ, h and s²."""
    answer_chance: float
    """a, which is c for an item that was asked."""

    def believe(self, answers: Answers) -> Belief:
        """Bayes' rule in information form: S⁻¹ = I + Σ c·wwᵀ/n + Σ hhᵀ/s².

        Volunteered ratings are a sample of what the user has seen, so they give a seen row for
        every item that was not asked. Its c is the sum of their `history_share`.
        """
        seen, rating = self.seen.of(answers.item), self.rating.of(answers.item)
        rated = ~np.isnan(answers.rating)
        own_share = self.history_share(answers)
        asked = answers.asked | ~rated
        share = np.bincount(answers.user, own_share, len(answers))

        # Every item's seen row is first counted as silence at c = share, then put right if asked.
        silence_precision, silence_pull = self._silence
        extra = asked * (self.answer_chance - share[answers.user])
        surprise = np.where(rated, answers.rating - rating.base, 0)
        pull = (
            seen.loading * ((rated - extra * seen.base) / seen.noise)[:, None]
            + rating.loading * (surprise / rating.noise)[:, None]
            + np.outer(own_share, silence_pull)
        )
        rows = np.stack([seen.loading, rating.loading], axis=1)
        weighted = rows * np.column_stack([extra / seen.noise, rated / rating.noise])[:, :, None]

        traits = len(silence_pull)
        precision = np.eye(traits) + share[:, None, None] * silence_precision
        total_pull = np.zeros((len(answers), traits, 1))
        # A loop, because padding would make one long history cost as much for the whole batch.
        for user, (start, stop) in enumerate(pairwise(answers.starts.tolist())):
            own = slice(start, stop)
            precision[user] += weighted[own].reshape(-1, traits).T @ rows[own].reshape(-1, traits)
            total_pull[user, :, 0] = pull[own].sum(axis=0)
        covariance = np.linalg.inv(precision)
        return Belief((covariance @ total_pull)[:, :, 0], covariance, pull)

    def history_share(self, answers: Answers) -> Floats:
        """[answer rows]: the share of an average history that each volunteered rating amounts to.

        So one rating says little about the other items. A user's shares add up to 1 at most.
        """
        volunteered = ~answers.asked & ~np.isnan(answers.rating)
        count = np.bincount(answers.user, volunteered, len(answers))
        return np.asarray(volunteered / np.maximum(count, self.seen.base.sum())[answers.user])

    @cached_property
    def by_popularity(self) -> Ints:
        return np.argsort(-self.seen.base, kind="stable")

    @cached_property
    def _silence(self) -> tuple[Floats, Floats]:
        """The precision and the pull of rating no item at all, at c = 1."""
        weighted = self.seen.loading.T / self.seen.noise
        return weighted @ self.seen.loading, -weighted @ self.seen.base
