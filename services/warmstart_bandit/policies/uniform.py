from typing import Literal

import numpy as np

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.lottery import LotteryPolicy


class Uniform(LotteryPolicy):
    """Any arm, with equal probability: the control group, and the best log to estimate from."""

    kind: Literal["random"] = "random"

    def probabilities(self, counts: Counts) -> Floats:
        return np.full(counts.pulls.shape, 1 / counts.pulls.shape[-1])
