"""How users rate what they see: variational Bayes matrix factorisation.

    standardised rating = b[u] + c[i] + θ[u]·v[i] + noise of variance s²[i]

A user's (b, θ) has a Gaussian prior around a regression on their habits φ, and an item's (c, v)
around a regression on its audience and popularity. Each sweep refits both priors and the noise,
so the data set the strength of the regularisation.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Flags, Floats
from warmstart.methods.posterior.belief import Readout
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.posterior.moments import blocks, outer, pack, times, unpack

RANK = 16
SWEEPS = 10
USER_RIDGE, ITEM_RIDGE = 60.0, 20.0
NOISE_PRIOR = 100
"""An item's noise is drawn to the overall noise as if by this many ratings."""
LEAST_NOISE = 0.01
POWER_STEPS = 6
FEW = 5
"""The start damps each mean as if by this many average ratings."""

# Moments are of (1, bias, factors). A row's own (bias, factors) multiply the other side's (1,
# factors), and the other side's bias is an offset.
OFFSET, REGRESSORS = 1, np.r_[0, 2 : RANK + 2]


class Prior(NamedTuple):
    features: Floats
    """[rows, features]; the last is constant."""
    weights: Floats
    """[features, 1 + RANK]"""
    covariance: Floats


class Side(NamedTuple):
    """The posterior of every user, or of every item."""

    mean: Floats
    """[rows, 1 + RANK]: the bias and the factors."""
    moments: Floats
    """[rows, packed]: E[xxᵀ] for x = (1, bias, factors)."""


def fit_opinions(
    corpus: Corpus, seen: Readout, habits: Floats, rng: np.random.Generator
) -> Readout:
    """The items' μ, h and s², for a taste z = (ε, φ) such that (b, θ) = mean + Lε + Bᵀφ."""
    centre, spread = corpus.ratings.data.mean(), corpus.ratings.data.std()
    by_user = corpus.holding((corpus.ratings.data - centre) / spread)
    by_item = by_user.T.tocsr()
    counts, raters = np.diff(by_item.indptr), np.diff(by_user.indptr) > 0

    audience = seen.loading / (np.linalg.norm(seen.loading, axis=1, keepdims=True) + 1e-12)
    fame = np.log1p(corpus.users * corpus.popularity)
    user_prior = _vague_prior(habits, 0.3)
    item_prior = _vague_prior(np.column_stack([audience, fame - fame[counts > 0].mean()]), 0.04)
    items = _start(corpus, by_user, rng)
    noise = np.full(corpus.items, 0.6)
    alike = np.ones(corpus.users)
    for _ in range(SWEEPS):
        users, doubt, _ = _update(by_user, user_prior, alike, items, 1 / noise)
        user_prior = _refit(user_prior, users.mean, doubt, raters, USER_RIDGE)
        items, doubt, error = _update(by_item, item_prior, 1 / noise, users, alike)
        item_prior = _refit(item_prior, items.mean, doubt, counts > 0, ITEM_RIDGE)
        overall = max(error.sum() / counts.sum(), LEAST_NOISE)
        noise = (error + NOISE_PRIOR * overall) / (counts + NOISE_PRIOR)
        average_moments = users.moments.mean(axis=0)
        del users  # The largest array of the fit, which the next sweep would otherwise hold twice.

    # Doubt about the item itself, for an average user, adds to the noise of its ratings.
    average_user = unpack(average_moments[None])[0][np.ix_(REGRESSORS, REGRESSORS)]
    for block in blocks(corpus.items):
        covariance = unpack(items.moments[block])[:, 1:, 1:] - outer(items.mean[block])
        noise[block] += (covariance * average_user).sum(axis=(1, 2))

    root = np.linalg.cholesky(user_prior.covariance)
    regressors = _regressors(items)
    return Readout(
        centre + spread * (items.mean[:, 0] + regressors @ user_prior.weights[-1]),
        spread * regressors @ np.hstack([root, user_prior.weights[:-1].T]),
        spread**2 * noise,
    )


def _start(corpus: Corpus, ratings: csr_array, rng: np.random.Generator) -> Side:
    """Damped item means, and the leading singular vectors of what the means leave."""
    counts = corpus.seen.sum(axis=0)
    bias = ratings.sum(axis=0) / (counts + FEW)
    rest = ratings.data - bias[ratings.indices]
    rest -= (corpus.holding(rest).sum(axis=1) / (np.diff(ratings.indptr) + FEW))[corpus.user]
    residuals = corpus.holding(rest)
    factors = rng.standard_normal((corpus.items, RANK))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(residuals.T @ (residuals @ factors)).Q
        factors[:, : basis.shape[1]] = basis
    factors /= np.sqrt(counts + FEW)[:, None]
    factors *= 0.2 / np.sqrt(counts @ factors**2 / counts.sum() + 1e-12)
    mean = np.column_stack([bias, factors])
    return Side(mean, np.vstack([_moments(mean[block], 0) for block in blocks(len(mean))]))


def _update(
    ratings: csr_array, prior: Prior, row_weight: Floats, other: Side, column_weight: Floats
) -> tuple[Side, Floats, Floats]:
    """Each row's Bayesian regression on the other side. A rating's precision is its two weights'.

    Also gives the mean posterior covariance of the rows that have ratings, and each row's
    expected sum of squared errors, weighted by column.
    """
    rows = ratings.shape[0]
    side = Side(np.empty((rows, 1 + RANK)), np.empty((rows, other.moments.shape[1])))
    doubt, error = np.zeros_like(prior.covariance), np.empty(rows)
    active = np.diff(ratings.indptr) > 0
    prior_precision = np.linalg.inv(prior.covariance)
    regressors, offset = _regressors(other), other.mean[:, 0].copy()
    for block in blocks(rows, ratings.nnz):
        own = ratings[block]
        layout, weight = (own.indices, own.indptr), column_weight[own.indices]
        weights = csr_array((weight, *layout), shape=own.shape)
        weighted = csr_array((weight * own.data, *layout), shape=own.shape)
        sums = unpack(np.asarray(weights @ other.moments))
        gram = sums[:, REGRESSORS[:, None], REGRESSORS]
        target = weighted @ regressors - sums[:, OFFSET, REGRESSORS]

        covariance = np.linalg.inv(prior_precision + row_weight[block, None, None] * gram)
        prior_pull = prior.features[block] @ prior.weights @ prior_precision
        mean = side.mean[block] = times(covariance, prior_pull + row_weight[block, None] * target)
        side.moments[block] = _moments(mean, covariance)
        doubt += np.tensordot(active[block], covariance, 1)

        squares = csr_array((weight * own.data**2, *layout), shape=own.shape).sum(axis=1)
        error[block] = (
            squares
            - 2 * (weighted @ offset)
            + sums[:, OFFSET, OFFSET]
            + np.vecdot(mean, times(gram, mean) - 2 * target)
            + np.einsum("rjk,rjk->r", gram, covariance)
        )
    return side, doubt / active.sum(), error


def _vague_prior(features: Floats, variance: float) -> Prior:
    features = np.column_stack([features, np.ones(len(features))])
    covariance = np.diag([0.3, *[variance] * RANK])
    return Prior(features, np.zeros((features.shape[1], 1 + RANK)), covariance)


def _refit(prior: Prior, mean: Floats, doubt: Floats, active: Flags, ridge: float) -> Prior:
    """Ridge regression of the rows on their features. The covariance is what that leaves."""
    features, mean = prior.features[active], mean[active]
    gram = features.T @ features + ridge * np.eye(features.shape[1])
    weights = np.linalg.solve(gram, features.T @ mean)
    rest = mean - features @ weights
    return Prior(prior.features, weights, rest.T @ rest / len(rest) + doubt)


def _regressors(side: Side) -> Floats:
    return np.column_stack([np.ones(len(side.mean)), side.mean[:, 1:]])


def _moments(mean: Floats, covariance: Floats | float) -> Floats:
    moments = outer(np.column_stack([np.ones(len(mean)), mean]))
    moments[:, 1:, 1:] += covariance
    return pack(moments)
