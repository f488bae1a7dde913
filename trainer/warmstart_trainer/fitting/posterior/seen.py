"""Who sees what: factor analysis of which items each user rated, fitted by EM.

    rated[u, i] = p[i] + w[i]·φ[u] + noise of variance n[i],    φ ~ N(0, I)

It reads the ratings as they would have been unprompted, so that items which are asked together do
not seem to be seen together.
"""

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Floats
from warmstart.methods.posterior.belief import Readout
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.exposure import USUAL_CHANCE

RANK = 40
SWEEPS = 12
RIDGE = 10.0
LEAST_NOISE = 0.02
"""Without it, the Gaussian takes one rating of a rarely seen item for overwhelming evidence."""


def fit_seen(corpus: Corpus, rng: np.random.Generator) -> tuple[Readout, Floats]:
    """The items' p, w and n, and the users' habits φ as [users, RANK]."""
    active = np.diff(corpus.unprompted.indptr) > 0
    rated = corpus.unprompted[active]
    p = rated.sum(axis=0) / max(1, rated.shape[0])
    spread = np.sqrt(p * (1 - p) / 4 / RANK)
    loading: Floats = rng.standard_normal((corpus.items, RANK)) * spread[:, None]
    habits = np.zeros((corpus.users, RANK))
    for _ in range(SWEEPS):
        loading, habits[active] = _sweep(rated, _readout(p, loading, USUAL_CHANCE))
    # Popularity may count seeing that went unreported, whose habits are known less well.
    loading *= np.sqrt(corpus.popularity.sum() / (p.sum() or 1))
    return _readout(corpus.popularity, loading, corpus.exposure.answer_chance), habits


def _readout(p: Floats, loading: Floats, a: float) -> Readout:
    """n = a·ψ + (1 − a)·p, where ψ is the variance of having seen that habits leave unexplained."""
    unexplained = np.maximum(p * (1 - p) - np.vecdot(loading, loading), 0)
    return Readout(p, loading, a * unexplained + (1 - a) * p + LEAST_NOISE)


def _sweep(rated: csr_array, seen: Readout) -> tuple[Floats, Floats]:
    """One step of EM: the users' habits given the loadings, then the loadings given those."""
    weighted = seen.loading / seen.noise[:, None]
    covariance = np.linalg.inv(np.eye(RANK) + seen.loading.T @ weighted)
    habits = (rated @ weighted - seen.base @ weighted) @ covariance
    moment = habits.T @ habits + len(habits) * covariance

    # Each item's w is a ridge regression on φ.
    target = rated.T @ habits - np.outer(seen.base, habits.sum(axis=0))
    loading = target @ np.linalg.inv(RIDGE * np.eye(RANK) + moment)

    # Rescaling φ to unit variance leaves the fit as it is, and saves EM many sweeps.
    root = np.linalg.cholesky(habits.T @ habits / max(1, len(habits)) + covariance)
    return loading @ root, habits @ np.linalg.inv(root).T
