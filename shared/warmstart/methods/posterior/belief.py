"""A Gaussian belief about each user's taste z, which starts as N(0, I).

Each answer is one or two linear observations of z. Where a is the chance that a user who has
seen an item rates it when asked:

    rated or not  = a·(p + w·z) + noise of variance a·n
    rating        = μ + h·z     + noise of variance s²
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
    """A quantity that is linear in taste: base + loading·z, observed with some noise."""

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
    """[users, traits]"""
    covariance: Floats
    """[users, traits, traits]"""
    pull: Floats
    """[answer rows, traits]: each answer's term in the sum that is covariance⁻¹ · mean."""


@dataclass(frozen=True)
class TasteModel:
    seen: Readout
    """p, w and n."""
    rating: Readout
    """μ, h and s², in standard deviations from the mean rating."""
    answer_chance: float

    def believe(self, answers: Answers) -> Belief:
        """Bayes' rule in information form, which costs the same for each further answer."""
        seen, rating = self.seen.of(answers.item), self.rating.of(answers.item)
        rated = ~np.isnan(answers.rating)
        count = np.bincount(answers.user, rated & ~answers.asked, len(answers))
        share = np.minimum(count / self.seen.base.sum(), self.answer_chance)
        chance = answers.asked * (self.answer_chance - share[answers.user])
        all_precision, all_pull = self._silence

        pull = seen.loading * ((rated - chance * seen.base) / seen.noise)[:, None]
        pull -= np.outer(
            (rated & ~answers.asked) * (share / np.maximum(count, 1))[answers.user], all_pull
        )
        pull += (
            rating.loading * (np.nan_to_num(answers.rating - rating.base) / rating.noise)[:, None]
        )
        rows = np.stack(
            [
                seen.loading * np.sqrt(chance / seen.noise)[:, None],
                rating.loading * np.sqrt(rated / rating.noise)[:, None],
            ],
            axis=1,
        )
        traits = len(all_pull)
        precision = np.eye(traits) + share[:, None, None] * all_precision
        information = np.zeros((len(answers), traits))
        for user, (start, stop) in enumerate(pairwise(answers.starts.tolist())):
            own = rows[start:stop].reshape(-1, traits)
            precision[user] += own.T @ own
            information[user] = pull[start:stop].sum(axis=0)
        covariance = np.linalg.inv(precision)
        return Belief((covariance @ information[:, :, None])[:, :, 0], covariance, pull)

    @cached_property
    def _silence(self) -> tuple[Floats, Floats]:
        weighted = self.seen.loading.T / self.seen.noise
        return weighted @ self.seen.loading, weighted @ self.seen.base
