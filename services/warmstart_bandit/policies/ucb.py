from typing import Literal

import numpy as np
from pydantic import Field

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.index import Index, IndexPolicy


class Ucb(IndexPolicy):
    """The largest q + √(exploration × ln(N + 1) / (n + 0.001)): UCB1.

    q is the arm's mean reward, n its decisions, and N the decisions of all arms.
    """

    kind: Literal["ucb"] = "ucb"
    exploration: float = Field(
        default=2, gt=0, le=100, description="The weight of uncertainty. Low rates want less."
    )

    def ranking(self, counts: Counts) -> tuple[Floats, Floats, Index]:
        made = counts.made
        # At N = 0 the bonus would vanish, and with it the spreading of a first batch.
        doubt = self.exploration * np.log1p(np.maximum(made.sum(axis=-1, keepdims=True), 1))
        return counts.mean, made, lambda q, n: q + np.sqrt(doubt / (n + 0.001))
