from typing import Literal

import numpy as np
from pydantic import Field

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.index import Index, IndexPolicy
from warmstart_bandit.policies.prior import fit_prior

CROWD = 10
"""Beyond this many arms, they share the remaining decisions: each is less likely to be the best."""


class Gittins(IndexPolicy):
    """An approximate finite-horizon Gittins index: explores only while that can still pay back.

    The index is the largest u with m·KL(p, u) ≤ boldness × ln(1 + x / (4√max(1, ln x))). p is the
    arm's posterior mean under a prior fitted across the arms, m is its decisions plus the prior's
    strength, and x is the remaining decisions over m. The form is after Lattimore's approximation.
    """

    kind: Literal["gittins"] = "gittins"
    horizon: int | None = Field(
        default=None,
        ge=1,
        le=10**15,
        description="How many decisions this policy will make in all, if that is known.",
    )

    def ranking(self, counts: Counts) -> tuple[Floats, Floats, Index]:
        mean, strength = fit_prior(counts)
        remaining = self._remaining(counts) * min(1, CROWD / counts.pulls.shape[-1])

        def index(p: Floats, m: Floats) -> Floats:
            x = remaining / m
            allowance = np.log1p(x / (4 * np.sqrt(np.maximum(1, np.log(x)))))
            return upper_bound(p, boldness(p, m / strength, mean) * allowance / m)

        rate = (counts.reward + strength * mean) / (counts.pulls + strength)
        return np.minimum(rate, 1 - 1e-15), counts.made + strength, index

    def _remaining(self, counts: Counts) -> Floats:
        """With no horizon, or past it, expect to run twice as long again, after a fair start."""
        clock = counts.clock
        left = (self.horizon or 0) - clock
        return np.where(left >= 1, left, 2 * clock + 100 * counts.pulls.shape[-1])


def boldness(p: Floats, evidence: Floats, mean: Floats) -> Floats:
    """Tuned on simulated arms, for the least mean regret with a tail no worse than Thompson's.

    Where rates are high, exploring is dear. It is kept for arms that look good, and for those that
    have stayed in the running for long. `evidence` is in units of the prior's strength.
    """
    bold: Floats = 1.4 - 0.9 * mean + 0.8 * (p - mean) + 0.2 * mean * np.log(evidence)
    return bold.clip(0.25)


def upper_bound(p: Floats, divergence: Floats) -> Floats:
    """−ln(1 − u) for the u > p with KL(p, u) = `divergence`. Unlike u, it never rounds to 1.

    With q = 1 − p and u = 1 − q·exp(−δ), KL = qδ − p·ln(u / p) is convex in δ, so Newton's method
    descends to the root from a start above it.
    """
    q = 1 - p
    delta = (np.sqrt(2 * p * q * divergence) + divergence) / q
    for _ in range(2):
        gap = -q * np.expm1(-delta)
        delta -= (q * delta - p * np.log1p(gap / p) - divergence) * (p + gap) / gap
    bound: Floats = delta - np.log1p(-p)
    return bound
