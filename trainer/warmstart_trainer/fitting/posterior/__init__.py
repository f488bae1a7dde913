from dataclasses import replace
import numpy as np
from warmstart.errors import TooLittleDataError
from warmstart.methods.interface import Answers
from warmstart.methods.posterior import Posterior
from warmstart.methods.posterior.belief import TasteModel
from .seen import fit_seen
from .taste import fit_taste

MIX = 0.5


def stakes_of(corpus, rating, z):
    p = corpus.popularity
    M1 = rating.loading.T @ (rating.loading * p[:, None])
    l = corpus.liked.sum(0) / corpus.users
    g = np.linalg.solve(
        z.T @ z + 0.01 * len(z) * np.eye(z.shape[1]), (corpus.liked.T @ (z - z.mean(0))).T
    ).T
    M2 = g.T @ (g * l[:, None])
    return (1 - MIX) * M1 / np.trace(M1) + MIX * M2 / (np.trace(M2) + 1e-12)


def fit(corpus, stages, rng):
    if corpus.ratings.nnz < 50 or not corpus.ratings.data.std():
        raise TooLittleDataError("the posterior method needs 50 ratings that differ")
    seen, phi = fit_seen(corpus, rng)
    rating, z = fit_taste(corpus, seen, phi, rng)
    seen = seen._replace(
        loading=np.c_[np.zeros((corpus.items, z.shape[1] - phi.shape[1])), seen.loading]
    )
    m = Posterior(
        stages,
        corpus.scale,
        TasteModel(seen, rating, 0.75),
        stakes_of(corpus, rating, z),
        np.empty(0, int),
    )
    return replace(m, opening=m.ask(Answers.of([[]]), 0, np.zeros((1, corpus.items), bool))[0])
