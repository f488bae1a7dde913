from typing import Literal

from pydantic import Field

from warmstart.arrays import Floats
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.lottery import LotteryPolicy, among_best


class EpsilonGreedy(LotteryPolicy):
    """With probability ε any arm, and otherwise the arm of the largest mean reward."""

    kind: Literal["epsilon_greedy"] = "epsilon_greedy"
    epsilon: float = Field(default=0.3, ge=0, le=1, description="The share that explores.")

    def probabilities(self, counts: Counts) -> Floats:
        return with_exploration(among_best(counts.mean), self.epsilon, counts.pulls.shape[-1])


def with_exploration(greedy: Floats, epsilon: float | Floats, arms: int) -> Floats:
    """The probability of an arm that a greedy choice would take with probability `greedy`."""
    return (1 - epsilon) * greedy + epsilon / arms
