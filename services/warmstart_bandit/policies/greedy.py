from typing import Literal

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.lottery import LotteryPolicy, among_best


class Greedy(LotteryPolicy):
    """The arm of the largest mean reward. It never explores, so it keeps the first that pays."""

    kind: Literal["greedy"] = "greedy"

    def probabilities(self, counts: Counts) -> Floats:
        return among_best(counts.mean)
