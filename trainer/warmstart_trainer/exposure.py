"""Telling how widely an item is seen from how often a questionnaire asked about it.

A user who has seen an item reports it with a chance that depends on the channel:

    E[reports of item i through channel c] = occasions[c, i] × chance[c] × seen rate[i]

The channels are the histories of users who were never asked anything, what interviewed users
volunteer, and their answers. Asking more people adds occasions as well as reports, so it makes
an item's seen rate more certain but no higher.
"""

import numpy as np

from warmstart.arrays import Floats

HISTORY, VOLUNTEERED, ASKED = CHANNELS = range(3)
USUAL_CHANCE = np.array([1.0, 0.0, 0.75])
"""What is assumed of a channel that has had no occasions."""
ROUNDS = 200
FEWEST_OCCASIONS = 20
"""An item is judged as if on this many at least, so one lucky answer cannot make it a hit."""


def report_chance(reports: Floats, occasions: Floats) -> Floats:
    """Each channel's chance, by iterative proportional fitting of the [channels, items] counts.

    The counts fix only the ratios of the chances, so the best channel is taken to miss nothing.

    >>> reports = np.array([[40.0, 20.0], [0.0, 0.0], [10.0, 0.0]])
    >>> occasions = np.array([[100.0, 100.0], [0.0, 50.0], [50.0, 0.0]])
    >>> report_chance(reports, occasions).round(2)
    array([1. , 0. , 0.5])
    """
    used = occasions.any(axis=1)
    chance = used.astype(float)
    for _ in range(ROUNDS):
        rate = _ratio(reports.sum(axis=0), chance @ occasions)
        chance = _ratio(reports.sum(axis=1), occasions @ rate)
        chance = _ratio(chance, chance.max())
    return np.where(used, chance, USUAL_CHANCE)


def seen_rate(reports: Floats, occasions: Floats, chance: Floats) -> Floats:
    """[items]: the share of users who have seen each item."""
    fewest = np.minimum(occasions.sum(axis=0), FEWEST_OCCASIONS)
    return np.minimum(_ratio(reports.sum(axis=0), np.maximum(chance @ occasions, fewest)), 1.0)


def _ratio(count: Floats, expected: Floats) -> Floats:
    return count / np.maximum(expected, 1e-12)
