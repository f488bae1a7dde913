"""A confidence sequence for the difference between two policies' mean outcome per user.

Take outcomes Y in [0, 1], each with mean μ given those before it, and ψ(λ) = −ln(1 − λ) − λ. For
every λ in (0, 1) and centre m in [0, 1], and for either sign,

    exp(±λ Σ(Y − μ) − ψ(λ) Σ(Y − m)²)

is a supermartingale: the empirical-Bernstein one. So is the product of policy a's and policy b's,
in whatever order their outcomes come. Mix that product over m and over log-uniform λ_a and λ_b. By
Ville's inequality, the mixture ever passes 2 / α with a chance of α / 2 at most.

Until it does, so stays its part in any two windows of λ. Put the windows where λ_a·n_a and λ_b·n_b
both average κ. Jensen's inequality then leaves κ times the error of the difference, and

    κ · error ≤ ln(2 / α) − 2 ln(a window's share of the mixture)
                − ln mean over m of exp(−ψ̄_a Σ(Y_a − m)² − ψ̄_b Σ(Y_b − m)²)

with ψ̄ the mean of ψ in a window. This holds for all κ at once, so the best may be taken.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from warmstart.arrays import Floats

ALPHA = 0.05
"""The chance that any interval of an experiment ever misses."""

LEAST_BET = 1e-6
"""λ is mixed from here to 1."""
# A window runs from its top bet down to 1 / e of it.
WINDOW_SHARE = 1 / -math.log(LEAST_BET)
WINDOW_MEAN = 1 - math.exp(-1)
WINDOW_MEAN_SQUARE = (1 - math.exp(-2)) / 2

TOP_BETS = 1 / (1 + np.geomspace(0.02, 1 / LEAST_BET, 96))
# Closer together near 0 and 1, where outcomes vary least.
CENTRES = np.sin(np.linspace(0, np.pi / 2, 33)) ** 2


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Sums over one policy's users, each of whom has one outcome in [0, 1]."""

    users: float = 0
    total: float = 0
    squares: float = 0

    @property
    def mean(self) -> float:
        return self.total / self.users if self.users else 0.0


@dataclass(frozen=True, slots=True)
class Comparison:
    """Policy b's mean outcome less policy a's, with its interval."""

    a: str
    b: str
    difference: float
    low: float
    high: float


def compare(outcomes: Mapping[str, Outcomes]) -> list[Comparison]:
    """Every pair of policies, in the mapping's order. The pairs share ALPHA equally.

    >>> [pair] = compare({"a": Outcomes(4000, 400, 400), "b": Outcomes(4000, 600, 600)})
    >>> round(pair.difference, 3), pair.low > 0
    (0.05, True)
    """
    pairs = list(combinations(outcomes, 2))
    comparisons = []
    for a, b in pairs:
        if min(outcomes[a].users, outcomes[b].users) <= 0:
            comparisons.append(Comparison(a, b, 0.0, -1.0, 1.0))
            continue
        difference = outcomes[b].mean - outcomes[a].mean
        radius = _radius(outcomes[a], outcomes[b], ALPHA / len(pairs))
        low, high = max(difference - radius, -1.0), min(difference + radius, 1.0)
        comparisons.append(Comparison(a, b, difference, low, high))
    return comparisons


def _radius(a: Outcomes, b: Outcomes, alpha: float) -> float:
    stakes = min(a.users, b.users) * TOP_BETS
    # The larger policy bets less, and its window too must lie within the mixture.
    stakes = stakes[stakes / max(a.users, b.users) >= math.e * LEAST_BET]
    if not len(stakes):
        return math.inf
    cost = _variance_cost(a, stakes / a.users) + _variance_cost(b, stakes / b.users)
    least = cost.min(axis=1)
    mixed = least - np.log(np.exp(least[:, None] - cost).mean(axis=1))
    bound = math.log(2 / alpha) - 2 * math.log(WINDOW_SHARE) + mixed
    return float((bound / (WINDOW_MEAN * stakes)).min())


def _variance_cost(outcomes: Outcomes, top_bets: Floats) -> Floats:
    """At least ψ̄ Σ(Y − m)², as [windows, centres]: ψ(λ) / λ² is largest at a window's top."""
    psi = WINDOW_MEAN_SQUARE * (-np.log1p(-top_bets) - top_bets)
    scatter = outcomes.squares - 2 * CENTRES * outcomes.total + outcomes.users * CENTRES**2
    return np.outer(psi, np.maximum(scatter, 0))
