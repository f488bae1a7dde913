"""Whether users reach the policies in the shares that the weights promise."""

from collections.abc import Mapping
from math import lgamma, log

FALSE_ALARMS = 0.001
"""The chance that a sound experiment is ever warned about."""
CONCENTRATION = 100
"""Faults are expected to move the shares about as much as chance does among this many users."""


def sample_ratio_warning(users: Mapping[str, float], weights: Mapping[str, float]) -> str | None:
    """A warning if the split of `users` is too uneven for chance.

    The Bayes factor of a Dirichlet mixture of shares against the promised ones is a martingale
    while those hold, so by Ville's inequality it may be checked continuously.
    """
    total_weight = sum(weights.values())
    shares = {name: weight / total_weight for name, weight in weights.items() if weight > 0}
    # Users stay on record with a policy that has since been switched off.
    seen = {name: users.get(name, 0) for name in shares}
    total = sum(seen.values())

    evidence = lgamma(CONCENTRATION) - lgamma(CONCENTRATION + total)
    for name, share in shares.items():
        prior = CONCENTRATION * share
        evidence += lgamma(prior + seen[name]) - lgamma(prior) - seen[name] * log(share)
    if evidence < -log(FALSE_ALARMS):
        return None

    split = ", ".join(
        f"{name} has {seen[name]:,.0f} (expected {share * total:,.0f})"
        for name, share in shares.items()
    )
    return (
        f"Users are not split as the weights say: {split}. Look for lost events, or for traffic "
        "that names its own policy, before you trust the comparison."
    )
