import numpy as np
from warmstart.methods.posterior.belief import Readout
from warmstart_trainer.exposure import ASKED

RANK = 32
SWEEPS = 12
FLOOR = 0.001
RIDGE = 0.0
A = 0.75
POW = 1.0


def fit_seen(corpus, rng):
    p = corpus.popularity
    U = corpus.users
    Y = corpus.seen
    k = RANK
    W = rng.standard_normal((corpus.items, k)) * np.sqrt(p * (1 - p) / k / 4)[:, None]
    for s in range(SWEEPS):
        n = A * np.maximum(p * (1 - p) - (W**2).sum(1), 0) + (1 - A) * p + FLOOR
        Wn = W / n[:, None]
        S = np.linalg.inv(np.eye(k) + W.T @ Wn)
        phi = (Y @ Wn - p @ Wn) @ S
        C = phi.T @ phi / U + S
        W = (Y.T @ phi - np.outer(p, phi.sum(0))) @ np.linalg.inv(C * U + RIDGE * np.eye(k))
        L = np.linalg.cholesky(C)
        W = W @ L
        phi = phi @ np.linalg.inv(L).T
    n = A * np.maximum(p * (1 - p) - (W**2).sum(1), 0) + (1 - A) * p + FLOOR
    return Readout(p, W, n), phi
