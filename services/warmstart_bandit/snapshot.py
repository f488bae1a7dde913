"""Deciding from one experiment's counts as they stood at one moment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from warmstart.errors import ConflictError, InvalidInputError
from warmstart_bandit.experiments.experiment import Experiment
from warmstart_bandit.policies import Chooser, Counts

Eligible: TypeAlias = tuple[int, ...] | None
"""Arm codes in order, or None for all the arms of the design."""


class Draw(NamedTuple):
    time: float
    policy: str
    arms: list[int]


class Snapshot:
    def __init__(
        self, experiment: Experiment, counts: Mapping[str, Counts], uncounted: list[Draw]
    ) -> None:
        self.experiment = experiment
        self.uncounted = uncounted
        """This process's decisions that Redis has not counted. `counts` hold those given here."""
        self._counts = dict(counts)
        self._folded = len(uncounted)
        self._offered = {arm: experiment.arm_codes[arm] for arm in experiment.design.arms}
        self._choosers: dict[tuple[str, Eligible], tuple[Chooser, Sequence[int]]] = {}

    def eligible(self, arms: Sequence[str] | None) -> Eligible:
        """Retired arms are passed over, so that callers need not change at the same moment."""
        experiment = self.experiment
        if experiment.design.paused:
            raise ConflictError(f"experiment: {experiment.name!r} is paused")
        if arms is None:
            return None
        if unknown := set(arms) - experiment.arm_codes.keys():
            raise InvalidInputError(f"arms: {experiment.name!r} has no arm {min(unknown)!r}")
        if not (codes := {self._offered[arm] for arm in arms if arm in self._offered}):
            raise InvalidInputError("arms: all of these are retired")
        return tuple(sorted(codes))

    def draw(
        self, policy: str, eligible: Eligible, count: int, now: float, rng: np.random.Generator
    ) -> tuple[list[int], list[float]]:
        """Arm codes, and the probability with which each was chosen."""
        if (policy, eligible) not in self._choosers:
            self._fold_uncounted()
            codes = eligible or tuple(self._offered.values())
            counts = self._counts[policy].among(np.array(codes))
            chooser = self.experiment.design.policies[policy].chooser(counts)
            self._choosers[policy, eligible] = chooser, codes
        chooser, offered = self._choosers[policy, eligible]
        places, probabilities = chooser.draw(count, rng)
        arms = [offered[place] for place in places]
        self.uncounted.append(Draw(now, policy, arms))
        return arms, probabilities

    def _fold_uncounted(self) -> None:
        drawn: dict[str, list[int]] = defaultdict(list)
        for _, policy, arms in self.uncounted[self._folded :]:
            drawn[policy] += arms
        self._folded = len(self.uncounted)
        for policy in drawn.keys() & self._counts.keys():
            counts = self._counts[policy]
            more = np.bincount(drawn[policy], minlength=len(counts.pending))
            self._counts[policy] = replace(counts, pending=counts.pending + more)
