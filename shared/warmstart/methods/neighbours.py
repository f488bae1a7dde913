"""User-based collaborative filtering: the predictor of ADL, D-Tree and Popu."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Arrays, Floats, Ints
from warmstart.methods.interface import Answers, Forecast

NEAREST = 150
BIAS_WEIGHT = 2.0
"""How much it adds to a similarity that both users are generous, or both harsh."""
EXPLAINED = 0.5
"""Neighbours are picked for matching the answers, so only this share of the match is believed."""
# How much evidence it takes to move each estimate halfway from its prior.
BIAS_PRIOR = 4.0
RATING_PRIOR = 6.0
LIKES_PRIOR = 800.0
# Both keep the working arrays small, whatever the batch.
ITEMS_AT_ONCE = 512
RATINGS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Neighbours:
    """Training users v, whose ratings are held as r = μᵢ + σ·(bᵥ + eᵥᵢ)."""

    bounds: Floats
    """The scale's two ends."""
    spread: Floats
    """σ, a scalar."""
    item_mean: Floats
    """μ [items]."""
    popularity: Floats
    """p [items]: the share of users who have seen the item."""
    answer_rate: Floats
    """[items]: the share who rate it when they are asked."""
    like_share: Floats
    """[items]: its share of all likes."""
    exposure: Floats
    """[items]: the factor that undoes the extra ratings that an item got by being asked."""
    bias: Floats
    """b [neighbours]."""
    starts: Ints
    """Neighbour v owns `starts[v]:starts[v + 1]` of `column` and `residual`."""
    column: Ints
    """2i for a rating of item i, or 2i + 1 for a like, so that one pass counts both."""
    residual: Floats
    """e."""

    def __len__(self) -> int:
        return len(self.bias)

    def nearest(self, answers: Answers, affinity: Floats | None = None) -> csr_array:
        """w [users, neighbours]: the root of each similarity's lead over the `NEAREST`-th.

        A weight fades to zero at the edge, so ties there change nothing. A user's weights add up
        to the effective number of neighbours, (Σw)² / Σw². `affinity` scales the similarities.
        """
        weight = self._similarity(answers)
        if affinity is not None:
            weight *= affinity
        if len(self) > NEAREST:
            weight -= np.partition(weight, -NEAREST, axis=1)[:, -NEAREST, None].clip(0)
        user, neighbour = np.divmod(np.flatnonzero(weight > 0), len(self))
        near = np.sqrt(weight[user, neighbour], dtype=float)
        near *= np.bincount(user, near)[user] / np.bincount(user, near**2)[user]
        starts = np.searchsorted(user, np.arange(len(answers) + 1))
        return csr_array((near.astype(np.float32), neighbour, starts), shape=weight.shape)

    def weighted_mean(self, answers: Answers, weights: csr_array) -> Forecast:
        """r̂ = μᵢ + σ·(bᵤ + tᵢ), with taste tᵢ = Σ wᵥ·eᵥᵢ / (Σ wᵥ + prior) over i's raters.

        The user's bias bᵤ comes from what taste leaves unexplained in the answers.
        """
        raters, likes, residuals = self._totals(weights)
        taste = residuals / (raters + RATING_PRIOR)
        explained = EXPLAINED * self.spread * taste[answers.user, answers.item]
        bias, _, _ = self._evidence(replace(answers, rating=answers.rating - explained))
        return self._forecast(likes, bias[:, None] + taste)

    def mean(self, members: csr_array) -> Forecast:
        """The mean rating by each row's members, drawn towards μᵢ where few of them rated i."""
        raters, likes, residuals = self._totals(members)
        biases, _, _ = self._totals(members.multiply(self.bias).tocsr())
        return self._forecast(likes, (biases + residuals) / (raters + RATING_PRIOR))

    def influence(self, answers: Answers, items: Ints) -> Floats:
        """The covariance, over neighbours, of an answer's term in their similarity and a like."""
        _, surprise, familiarity = self._evidence(answers)
        influence = np.zeros((len(answers.item), items.shape[1]))
        for user, (start, end) in enumerate(pairwise(answers.starts)):
            own = answers.item[start:end]
            liked = self._likers[items[user]].toarray().T
            pull = (liked - liked.mean(axis=0)) / self._length[:, None] / len(self)
            residual = self._raters[own]
            seen = _pattern(residual) @ pull - np.outer(self.popularity[own], pull.sum(axis=0))
            influence[start:end] = surprise[start:end, None] * (residual @ pull)
            influence[start:end] += familiarity[start:end, None] * seen
        return influence

    def to_arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Neighbours:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def _evidence(self, answers: Answers) -> tuple[Floats, Floats, Floats]:
        """Each user's bias bᵤ, and for each answer its residual eᵤᵢ and `rated − answer rate`."""
        rated = ~np.isnan(answers.rating)
        excess = np.where(rated, answers.rating - self.item_mean[answers.item], 0) / self.spread
        count = np.bincount(answers.user, rated, len(answers))
        bias = np.bincount(answers.user, excess, len(answers)) / (count + BIAS_PRIOR)
        surprise = excess - rated * bias[answers.user]
        return bias.astype(np.float32), surprise, rated - self.answer_rate[answers.item]

    def _similarity(self, answers: Answers) -> Floats:
        """[users, neighbours]: the product of two users' (b, e, seen − p), over v's length."""
        bias, surprise, familiarity = self._evidence(answers)
        items, place = np.unique(answers.item, return_inverse=True)
        evidence = np.zeros((len(answers), 2, len(items)), np.float32)
        evidence[answers.user, :, place] = np.column_stack([surprise, familiarity])
        product = np.outer(BIAS_WEIGHT * bias, self.bias / self._length)
        for start in range(0, len(items), ITEMS_AT_ONCE):
            part = slice(start, start + ITEMS_AT_ONCE)
            residual = self._raters[items[part]]
            seen = _pattern(residual).toarray() - self.popularity[items[part], None]
            profiles = np.vstack([residual.toarray(), seen])
            product += evidence[:, :, part].reshape(len(answers), -1) @ (profiles / self._length)
        return product

    def _totals(self, weights: csr_array) -> tuple[Floats, Floats, Floats]:
        """[rows, items] sums of w over the raters, of w over those who liked it, and of w·e."""
        rows, items = weights.shape[0], len(self.item_mean)
        counts, residuals = np.empty((2, rows, 2 * items), np.float32)
        ratings = int(np.diff(self.starts)[weights.indices].sum())
        step = max(1, rows * RATINGS_AT_ONCE // max(1, ratings))
        for start in range(0, rows, step):
            owners = weights.indptr[start : start + step + 1]
            near = slice(owners[0], owners[-1])
            profiles = self._profiles[weights.indices[near]]
            weight = np.repeat(weights.data[near], np.diff(profiles.indptr))
            # A row's profiles are laid end to end, and `toarray` adds up the repeated columns.
            layout = profiles.indices, profiles.indptr[owners - owners[0]]
            for total, terms in (counts, weight), (residuals, weight * profiles.data):
                out = total[start : start + step]
                csr_array((terms, *layout), shape=out.shape).toarray(out=out)
        likes = counts[:, 1::2]
        return counts[:, ::2] + likes, likes, residuals[:, ::2] + residuals[:, 1::2]

    def _forecast(self, likes: Floats, excess: Floats) -> Forecast:
        """Items rank by the neighbours' likes, which everybody's likes outweigh when few."""
        score = likes * self.exposure + LIKES_PRIOR * self.like_share
        score /= score.sum(axis=1, keepdims=True)
        rating = self.item_mean + self.spread * excess
        return Forecast(score, rating.clip(*self.bounds, out=rating))

    @cached_property
    def _profiles(self) -> csr_array:
        shape = len(self), 2 * len(self.item_mean)
        return csr_array((self.residual, self.column, self.starts), shape=shape)

    @cached_property
    def _raters(self) -> csr_array:
        """e [items, neighbours]."""
        shape = len(self), len(self.item_mean)
        return csr_array((self.residual, self.column // 2, self.starts), shape=shape).T.tocsr()

    @cached_property
    def _likers(self) -> csr_array:
        """[items, neighbours]: a one for each like."""
        return _pattern(self._profiles[:, 1::2].T.tocsr())

    @cached_property
    def _length(self) -> Floats:
        """[neighbours]: the norm of (e, seen − p) over all items."""
        owner = np.repeat(np.arange(len(self)), np.diff(self.starts))
        terms = self.residual**2 + 1 - 2 * self.popularity[self.column // 2]
        squared = np.bincount(owner, terms, len(self)) + self.popularity @ self.popularity
        return np.sqrt(np.maximum(squared, 1)).astype(np.float32)


def _pattern(matrix: csr_array) -> csr_array:
    """A one wherever the matrix stores a value, even a zero."""
    return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
