"""A Beta prior on the arms' rates, fitted across the arms by moments (empirical Bayes).

A fitted prior can confirm itself. Arms are dropped after bad luck, so their means run low; a
strong prior around that mean then keeps them from ever being tried again. So this one is capped
in strength, and errs upwards.
"""

import numpy as np

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts

HALF_VOICE_REWARD = 2
"""An arm has half a voice in the fit once its pulls would usually have earned this much."""
WIDE_VOICES = 3
"""So many imagined arms vouch for a wide spread, which matters while real ones are few."""
MOST_REWARD = 5
"""The prior never counts for more pulls than would earn this much."""
OPTIMISM = 2
"""The odds of the mean are raised by this share, over the root of the voices."""


def fit_prior(counts: Counts) -> tuple[Floats, Floats]:
    """The prior's mean, and its strength in pulls, each as [1] or [runs, 1]."""
    pooled = (_total(counts.reward) + 1) / (_total(counts.pulls) + 2)
    per_pull = 1 / (counts.pulls + HALF_VOICE_REWARD / pooled)
    voice = counts.pulls * per_pull
    # The pooled rate has one voice too.
    voices = _total(voice) + 1
    mean = (_total(counts.reward * per_pull) + pooled) / voices

    # The variance of the true rates: that of the arms' means, less what chance explains.
    noise = mean * (1 - mean)
    excess = _total((counts.reward * per_pull - voice * mean) ** 2 - noise * voice * per_pull)
    spread = (np.maximum(excess, 0) + WIDE_VOICES * noise**2) / (_total(voice**2) + WIDE_VOICES)
    strength = np.minimum(np.maximum(noise / spread - 1, 2), MOST_REWARD / mean)

    raised = OPTIMISM / np.sqrt(voices)
    return mean * (1 + raised) / (1 + mean * raised), strength


def _total(values: Floats) -> Floats:
    total: Floats = values.sum(axis=-1, keepdims=True)
    return total
