"""From tallies to what each policy may learn from.

A decision that still waits for its reward is not a failure. It counts as F(age) of a pull, where F
is the share of reward that has usually arrived by that age, and the rest of it is pending.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart_bandit.counting.tally import DELAY_RATIO, FINEST_SECONDS, POLICY_BITS, Bucket, Tally
from warmstart_bandit.experiments.experiment import SHARED, Experiment
from warmstart_bandit.policies import Counts

WITHIN_BUCKET = np.linspace(0.1, 0.9, 5)
PRIOR_DECISIONS = 50
"""A delay is judged as if so many more had gone without it, or one slow reward would set F."""


def totals(experiment: Experiment, tallies: Sequence[Tally], now: float) -> Floats:
    """[4, policy codes, arm codes]: pulls and reward, then the same two faded to `now`."""
    sums = np.zeros((len(experiment.policy_codes), len(experiment.arms), 4))
    halvings = experiment.halvings(now)
    for tally in tallies:
        if tally.cells:
            fade = 2 ** min(0, tally.faded_at - halvings)
            values = np.array(list(tally.cells.values())) * (1, 1, fade, fade)
            _add_at(sums, np.fromiter(tally.cells, int), values)
    return np.moveaxis(sums, -1, 0)


def evidence(experiment: Experiment, tallies: Sequence[Tally], now: float) -> dict[str, Counts]:
    """Each present policy's counts over all arm codes, from its own and the shared traffic."""
    ever, _, pulls, reward = totals(experiment, tallies, now)
    pending = _pending(experiment, tallies, now)
    counts = {}
    for name in experiment.design.policies:
        own = [SHARED, experiment.policy_codes[name]]
        made, earned = pulls[own].sum(axis=0), reward[own].sum(axis=0)
        known = np.maximum(made - pending[own].sum(axis=0), earned)
        faded_away = max(0.0, float(ever[own].sum() - made.sum()))
        counts[name] = Counts(known, earned, np.maximum(made - known, 0), faded_away)
    return counts


def _pending(experiment: Experiment, tallies: Sequence[Tally], now: float) -> Floats:
    pending = np.zeros((len(experiment.policy_codes), len(experiment.arms)))
    closed = now - experiment.design.reward_window
    buckets = [bucket for tally in tallies for bucket in tally.buckets if bucket.last > closed]
    if not buckets:
        return pending
    first, last = np.array([(bucket.first, bucket.last) for bucket in buckets]).T
    times = first[:, None] + (last - first)[:, None] * WITHIN_BUCKET  # [buckets, 5]
    # Ages run to the newest event counted, so that a worker's lag is not taken for silence.
    ages = max(tally.latest for tally in tallies) - times
    awaited = np.where(times > closed, 1 - _arrived_share(tallies, buckets, ages), 0).mean(axis=1)
    fade = 2 ** (np.array([experiment.halvings(time) for time in last]) - experiment.halvings(now))
    cells = np.fromiter(chain.from_iterable(bucket.pulls for bucket in buckets), int)
    pulls = np.fromiter(chain.from_iterable(bucket.pulls.values() for bucket in buckets), float)
    sizes = [len(bucket.pulls) for bucket in buckets]
    _add_at(pending, cells, pulls * np.repeat(awaited * np.minimum(fade, 1), sizes))
    return pending


def _arrived_share(tallies: Sequence[Tally], buckets: Sequence[Bucket], ages: Floats) -> Floats:
    """F(ages). A bin's rate is its reward over the decisions old enough to have had it."""
    delays = [entry for tally in tallies for entry in tally.delays.items() if entry[1]]
    if not delays:
        return np.zeros_like(ages)
    bins, amounts = zip(*delays, strict=True)
    reward = np.bincount(bins, amounts)
    ends = FINEST_SECONDS * DELAY_RATIO ** np.arange(len(reward))
    starts = np.append(0, ends[:-1])
    pulls = np.array([sum(bucket.pulls.values()) for bucket in buckets])
    unreached = np.clip((ends - ages[..., None]) / (ends - starts), 0, 1).mean(axis=1)
    exposed = sum(tally.decisions for tally in tallies) - pulls @ unreached
    rate = reward / (np.maximum(exposed, reward) + PRIOR_DECISIONS)
    share: Floats = np.interp(ages, np.append(0, ends), np.append(0, rate.cumsum() / rate.sum()))
    return share


def _add_at(table: Floats, cells: Ints, values: Floats) -> None:
    policy, arm = cells & (2**POLICY_BITS - 1), cells >> POLICY_BITS
    # Another process may already count under a newer design than the one that was read here.
    known = (policy < table.shape[0]) & (arm < table.shape[1])
    np.add.at(table, (policy[known], arm[known]), values[known])
