"""Who sees what: factor analysis of which items each user rated, fitted by EM.

    rated[u, i] = c[u, i]·(p[i] + w[i]·φ[u]) + noise of variance c[u, i]·n[i],    φ ~ N(0, I)

c is the report chance of the cell's channel (see `exposure`), so that neither asking about an
item nor leaving it out is mistaken for a habit. c is constant along a row but for the questions,
so every sum over all cells is a shared term plus a sparse one.
"""

import numpy as np

from warmstart.arrays import Floats
from warmstart.methods.posterior.belief import Readout
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.exposure import ASKED, HISTORY, VOLUNTEERED
from warmstart_trainer.fitting.posterior.moments import blocks, outer, pack, times, unpack

RANK = 40
SWEEPS = 12
RIDGE = 10.0
LEAST_NOISE = 0.02
"""Without it, the Gaussian takes one rating of a rarely seen item for overwhelming evidence."""


def fit_seen(corpus: Corpus, rng: np.random.Generator) -> tuple[Readout, Floats]:
    """The items' p, w and n, and the users' habits φ as [users, RANK]."""
    p = corpus.popularity
    spread = np.sqrt(p * (1 - p) / 4 / RANK)
    loading: Floats = rng.standard_normal((corpus.items, RANK)) * spread[:, None]
    for _ in range(SWEEPS):
        loading, habits = _sweep(corpus, _readout(corpus, loading))
    return _readout(corpus, loading), habits


def _readout(corpus: Corpus, loading: Floats) -> Readout:
    """n = a·ψ + (1 − a)·p, where ψ is the variance of having seen that habits leave unexplained."""
    p, a = corpus.popularity, corpus.report_chance[ASKED]
    unexplained = np.maximum(p * (1 - p) - np.vecdot(loading, loading), 0)
    return Readout(p, loading, a * unexplained + (1 - a) * p + LEAST_NOISE)


def _sweep(corpus: Corpus, seen: Readout) -> tuple[Floats, Floats]:
    """One step of EM: the users' habits given the loadings, then the loadings given those."""
    chance = corpus.report_chance
    usual = np.where(corpus.interviewed, chance[VOLUNTEERED], chance[HISTORY])
    extra = chance[ASKED] - chance[VOLUNTEERED]
    weighted = seen.loading / seen.noise[:, None]
    expected = weighted * seen.base[:, None]
    pull = corpus.seen @ weighted
    pull -= np.outer(usual, expected.sum(axis=0)) + extra * (corpus.asked @ expected)
    precision = seen.loading.T @ weighted

    # Users who were never asked anything share one covariance.
    covariance = np.linalg.inv(np.eye(RANK) + chance[HISTORY] * precision)
    habits = pull @ covariance
    history = habits[~corpus.interviewed]
    history_moment = history.T @ history + len(history) * covariance

    interviewed = np.flatnonzero(corpus.interviewed)
    questions = np.unique(corpus.asked.indices)
    asked = corpus.asked[interviewed][:, questions]
    question_precision = pack(outer(seen.loading[questions])) / seen.noise[questions, None]
    question_moment = np.zeros_like(question_precision)
    interviewed_moment = np.zeros((RANK, RANK))
    for block in blocks(len(interviewed)):
        users = interviewed[block]
        own_precision = extra * unpack(asked[block] @ question_precision)
        covariance = np.linalg.inv(np.eye(RANK) + chance[VOLUNTEERED] * precision + own_precision)
        habits[users] = times(covariance, pull[users])
        moment = covariance + outer(habits[users])
        question_moment += asked[block].T @ pack(moment)
        interviewed_moment += moment.sum(axis=0)

    # Each item's w is a ridge regression on φ. Items that were never asked share its matrix.
    exposed = usual @ habits + extra * (corpus.asked.T @ habits)
    target = corpus.seen.T @ habits - seen.base[:, None] * exposed
    gram = RIDGE * np.eye(RANK) + chance[HISTORY] * history_moment
    gram += chance[VOLUNTEERED] * interviewed_moment
    loading = target @ np.linalg.inv(gram)
    own_gram = gram + extra * unpack(question_moment)
    loading[questions] = times(np.linalg.inv(own_gram), target[questions])

    # Rescaling φ to unit variance leaves the fit as it is, and saves EM many sweeps.
    root = np.linalg.cholesky((history_moment + interviewed_moment) / corpus.users)
    return loading @ root, habits @ np.linalg.inv(root).T
