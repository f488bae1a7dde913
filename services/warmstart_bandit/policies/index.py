"""Policies that take the arm of the largest index.

An arm's index falls with each decision for it, known or pending. That is what spreads a burst,
which would otherwise go to one arm entirely.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies.base import BasePolicy, Chooser
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.lottery import among_best

Index: TypeAlias = Callable[[Floats, Floats], Floats]
"""From rates and evidence to indices, element by element. It must fall as the evidence grows."""


class IndexPolicy(BasePolicy):
    @abstractmethod
    def ranking(self, counts: Counts) -> tuple[Floats, Floats, Index]:
        """Each arm's estimated rate, each arm's evidence in pulls, and the index as of now."""

    def probabilities(self, counts: Counts) -> Floats:
        rate, evidence, index_of = self.ranking(counts)
        return among_best(index_of(rate, evidence))

    def chooser(self, counts: Counts) -> Chooser:
        return _Rounds(self, counts)

    def choose(self, counts: Counts, n: int, rng: Generator) -> Ints:
        rate, evidence, index_of = self.ranking(counts)
        # argmax takes the first of equals, so shuffling the arms breaks ties at random.
        shuffled = rng.permutation(rate.shape[1])
        rate, evidence = rate.take(shuffled, axis=1), evidence.take(shuffled, axis=1)
        index = index_of(rate, evidence)
        first_cells = np.arange(0, index.size, index.shape[1])[:, None]
        arms = [index.argmax(axis=1, keepdims=True)]
        for _ in range(n - 1):
            chosen = first_cells + arms[-1]
            more_evidence = evidence.take(chosen) + 1
            evidence.put(chosen, more_evidence)
            index.put(chosen, index_of(rate.take(chosen), more_evidence))
            arms.append(index.argmax(axis=1, keepdims=True))
        return shuffled.take(np.concatenate(arms, axis=1))


class _Rounds(Chooser):
    """Plans a round at once: its decisions are the largest of the indices that the arms would have
    after 0, 1, 2… more decisions each. Time stands still within a round."""

    def __init__(self, policy: IndexPolicy, counts: Counts) -> None:
        super().__init__()
        self._policy = policy
        self._counts = counts

    def _plan(self, size: int, rng: Generator) -> tuple[Ints, Floats]:
        counts = self._counts
        # A round at most doubles the decisions so far, which bounds how stale its time gets.
        size = min(size, max(1, int(counts.made.sum())))
        arms, evidence, index = self._contenders(size)

        # Of equal indices, the one on less evidence goes first, so no arm ever ties with itself.
        order = np.lexsort((rng.random(len(arms)), evidence, -index))
        differs = (np.diff(index[order]) != 0) | (np.diff(evidence[order]) != 0)
        tie_ends = np.append(np.flatnonzero(differs) + 1, len(order))
        turns = np.arange(size)
        tied = tie_ends[tie_ends.searchsorted(turns, side="right")] - turns

        arms = arms[order[:size]]
        pending = counts.pending + np.bincount(arms, minlength=len(counts.pending))
        self._counts = replace(counts, pending=pending)
        return arms, 1 / tied

    def _contenders(self, size: int) -> tuple[Ints, Floats, Floats]:
        """Arm, evidence and index of the `size` largest indices, and of any that tie with them."""
        rate, start, index_of = self._policy.ranking(self._counts)
        arms, evidence, index = np.empty(0, dtype=int), np.empty(0), np.empty(0)
        rising = np.arange(len(rate))
        depth = 0
        while len(rising) and depth < size:
            steps = np.arange(depth, min(size, depth + 2 * size // len(rising) + 1))
            more_evidence = start[rising, None] + steps
            more_index = index_of(rate[rising, None], more_evidence)
            arms = np.append(arms, rising.repeat(len(steps)))
            evidence = np.append(evidence, more_evidence)
            index = np.append(index, more_index)

            bar = np.partition(index, -size)[-size]
            kept = index >= bar
            arms, evidence, index = arms[kept], evidence[kept], index[kept]
            rising = rising[more_index[:, -1] >= bar]
            depth += len(steps)
        return arms, evidence, index
