from typing import Literal

import numpy as np
from pydantic import Field

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.index import IndexPolicy


class Gittins(IndexPolicy):
    """The largest u with m·KL(p, u) ≤ ln(1 + x / (4√max(1, ln x)))."""

    kind: Literal["gittins"] = "gittins"
    horizon: int | None = Field(
        default=None,
        ge=1,
        le=10**15,
        description="How many decisions this policy will make in all, if that is known.",
    )

    def terms(self, counts: Counts) -> tuple[Floats, Floats, Floats]:
        clock = counts.clock
        left = (self.horizon or 0) - clock
        remaining = np.where(left > 0, left, clock + 100)
        return (counts.reward + 1) / (counts.pulls + 2), counts.made + 2, remaining

    def index(self, rate: Floats, evidence: Floats, time: Floats) -> Floats:
        x = time / evidence
        allowance = np.log1p(x / (4 * np.sqrt(np.maximum(1, np.log(x)))))
        return upper_bound(rate, allowance / evidence)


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
