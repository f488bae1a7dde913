import numpy as np
from .moments import *

RANK = 20
SWEEPS = 20
RIDGE = 1.0
RIDGE_I = 1.0
NOISE_PRIOR = 50.0


def half(mask, R, other_mean, other_mom, prior_mean, prior_cov, w_own):
    N = unpack(mask @ other_mom)
    k = prior_cov.shape[0]
    f = np.r_[0, 2 : k + 1]
    F = other_mean.copy()
    F[:, 0] = 1
    A = N[:, f][:, :, f]
    b = R @ F - N[:, f, 1]
    P = np.linalg.inv(prior_cov)
    cov = np.linalg.inv(P + A * w_own[:, None, None])
    mean = times(cov, prior_mean @ P + b * w_own[:, None])
    m2 = cov + outer(mean)
    sse = (
        R.power(2).sum(1)
        - 2 * R @ other_mean[:, 0]
        + N[:, 1, 1]
        - 2 * (mean * b).sum(1)
        + (A * m2).sum((1, 2))
    )
    return mean, cov, sse


def mom(mean, cov):
    m = outer(np.c_[np.ones(len(mean)), mean])
    m[:, 1:, 1:] += cov
    return pack(m)


def reg(X, mean, cov, ridge):
    B = np.linalg.solve(X.T @ X + ridge * np.eye(X.shape[1]), X.T @ mean)
    e = mean - X @ B
    return B, e.T @ e / len(e) + cov.mean(0)


def fit_taste(corpus, seen, phi, rng):
    r = corpus.ratings.data
    mu, sd = r.mean(), r.std()
    R = corpus.holding((r - mu) / sd)
    M = corpus.seen
    Rt = R.T.tocsr()
    Mt = M.T.tocsr()
    cnt = M.sum(0)
    lp = np.log(cnt + 1.0)
    k = RANK + 1
    W = seen.loading
    Xi = np.c_[
        W / (np.linalg.norm(W, axis=1, keepdims=True) + 1e-12),
        (lp - lp.mean()) / (lp.std() + 1e-9),
        np.ones(len(W)),
    ]
    Xu = np.c_[phi, np.ones(len(phi))]
    c = R.sum(0) / (cnt + 5)
    e = R.data - c[R.indices]
    b = np.bincount(corpus.user, e, corpus.users) / (M.sum(1) + 5)
    E = corpus.holding(e - b[corpus.user])
    V = rng.standard_normal((corpus.items, RANK))
    for _ in range(6):
        V = np.linalg.qr(E.T @ (E @ V))[0]
    V = V / np.sqrt(cnt + 5)[:, None]
    V *= 0.2 / np.sqrt(cnt @ V**2 / cnt.sum())
    im = np.c_[c, V]
    ic = np.zeros((len(W), k, k))
    B = np.zeros((Xu.shape[1], k))
    G = np.zeros((Xi.shape[1], k))
    Su = np.eye(k) * 0.3
    Sv = np.eye(k) * 0.04
    Sv[0, 0] = 0.2
    s2 = np.full(len(W), 0.6)
    act = cnt > 0
    for s in range(SWEEPS):
        wt = 1 / s2[R.indices]
        um, uc, _ = half(
            corpus.holding(wt),
            corpus.holding(wt * R.data),
            im,
            mom(im, ic),
            Xu @ B,
            Su,
            np.ones(corpus.users),
        )
        B, Su = reg(Xu, um, uc, RIDGE)
        im, ic, sse = half(Mt, Rt, um, mom(um, uc), Xi @ G, Sv, 1 / s2)
        G, Sv = reg(Xi[act], im[act], ic[act], RIDGE_I)
        s2 = (sse + NOISE_PRIOR * sse.sum() / cnt.sum()) / (cnt + NOISE_PRIOR)
    F = im.copy()
    F[:, 0] = 1
    m = um.mean(0)
    tm = np.c_[np.ones(len(um)), um[:, 1:]]
    T = tm.T @ tm / len(um)
    T[1:, 1:] += uc.mean(0)[1:, 1:]
    from warmstart.methods.posterior.belief import Readout

    L = np.linalg.cholesky(Su)
    return Readout(
        mu + sd * (im[:, 0] + F @ B[-1]),
        sd * np.c_[F @ L, F @ B[:-1].T],
        sd**2 * (s2 + (ic * T).sum((1, 2))),
    ), np.c_[np.linalg.solve(L, (um - Xu @ B).T).T, phi]
