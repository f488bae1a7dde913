"""The order of recommendations: the chance of seeing and liking an item that is not yet rated.

The belief gives a chance q of having seen an item, and a chance ℓ of liking it if seen. The peers
vote s for seen and l for seen and liked, and get a trust m:

    seen  = q + m·(s − q)
    score = (seen·ℓ + ½·m·(l − s·ℓ)) / (1 − a·seen)
"""

import numpy as np

from warmstart.arrays import Floats
from warmstart.methods.posterior.peers import Vote

LEAST_LIFT, MOST_SEEN = 0.1, 0.95
STEEPNESS = 1.5
"""A logistic curve of this slope is close to a normal one a little wider than the noise."""
LIKES_TRUST = 0.5
"""The belief knows more about liking than about seeing, so the peers count for less there."""
NO_VOTE = Vote(*np.zeros((3, 1)))


def score(q: Floats, like: Floats, answer_chance: float, vote: Vote = NO_VOTE) -> Floats:
    seen = q + vote.trust * (vote.seen - q)
    liked = seen * like + LIKES_TRUST * vote.trust * (vote.liked - vote.seen * like)
    return liked / (1 - answer_chance * seen)


def like_chance(margin: Floats) -> Floats:
    """ℓ, for a rating expected `margin` deviations above the threshold. tanh cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * STEEPNESS * margin))


def seen_chance(popularity: Floats, linear: Floats) -> Floats:
    """q. The linear estimate can pass zero, where the order of popularity is the best guide."""
    return np.clip(linear, LEAST_LIFT * popularity + 1e-9, MOST_SEEN)
