"""The chance that each of several Beta variables is the largest.

With F_i the distribution functions and G = ΠF_i that of the maximum, it is ∫ G d(ln F_i).

The integral runs over θ = arcsin √x. There every Beta(a, b) is a bell of deviation about
1 / (2√(a + b)), however close to 0 or 1 it lies. The maximum is above the highest of the bells'
lower ends, so a narrow bell matters only if it lies close to that point. A grid that is fine there
and widens geometrically thus resolves an arm of a billion pulls beside one of none.
"""

import numpy as np
from scipy.special import betainc

from warmstart.arrays import Floats

REACH = 6.0
"""A bell ends this many deviations from its peak."""
WIDENING = 0.018
"""Each cell of the grid is wider than the last by about this share."""


def chance_of_being_largest(a: Floats, b: Floats) -> Floats:
    """For Beta(a, b) with a, b ≥ 1, both as [..., arms].

    >>> chance_of_being_largest(np.array([1.0, 2.0]), np.array([1.0, 1.0])).round(3).tolist()
    [0.333, 0.667]
    """
    peak = np.arctan(np.sqrt((a - 0.5) / (b - 0.5)))
    reach = REACH / (2 * np.sqrt(a + b - 1))
    start = np.maximum((peak - reach).max(axis=-1, keepdims=True), 0)
    ends = np.minimum(peak + reach, np.pi / 2)
    contends = (ends > start).reshape(-1, a.shape[-1]).any(axis=0)

    finest = np.where(ends > start, reach, np.inf).min(axis=-1, keepdims=True)
    edges = _grid(start, ends.max(axis=-1, keepdims=True), np.minimum(finest, 1))
    log_cdf = _log_cdf(a[..., contends], b[..., contends], edges)

    # Each cell's share of the maximum is divided among the arms as their ln F grew across it.
    log_maximum = log_cdf.sum(axis=-2)
    per_growth = np.diff(np.exp(log_maximum)) / np.maximum(np.diff(log_maximum), 1e-300)
    growth = np.diff(log_cdf)
    chances = np.zeros(a.shape)
    chances[..., contends] = np.maximum(np.einsum("...ac,...c->...a", growth, per_growth), 0)
    chances /= chances.sum(axis=-1, keepdims=True)
    return chances


def _grid(start: Floats, end: Floats, scale: Floats) -> Floats:
    """Edges [..., cells + 1] whose cells are `scale` × WIDENING wide at the start."""
    span = np.log1p((end - start) / scale)
    cells = int(span.max() / WIDENING) + 1
    edges: Floats = start + scale * np.expm1(span * (np.arange(cells + 1) / cells))
    return edges


def _log_cdf(a: Floats, b: Floats, edges: Floats) -> Floats:
    """ln F at each edge, as [..., arms, cells + 1].

    The incomplete beta function is slow, so it gives only the mass below the grid. The rest is
    spread over the cells by the density, sin(θ)^(2a − 1) · cos(θ)^(2b − 1).
    """
    middles = (edges[..., 1:] + edges[..., :-1]) / 2
    logs = np.log(np.stack([np.sin(middles), np.cos(middles), np.diff(edges)], axis=-2))
    mass = np.stack([2 * a - 1, 2 * b - 1, np.ones_like(a)], axis=-1) @ logs
    mass -= mass.max(axis=-1, keepdims=True)
    # exp is many times slower where it underflows.
    np.exp(np.maximum(mass, -100, out=mass), out=mass)

    below = betainc(a, b, np.sin(edges[..., :1]) ** 2)[..., None]
    cdf = np.zeros((*a.shape, edges.shape[-1]))
    np.cumsum(mass, axis=-1, out=cdf[..., 1:])
    cdf *= (1 - below) / cdf[..., -1:]
    cdf += below + 1e-30
    return np.log(cdf, out=cdf)
