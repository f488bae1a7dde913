"""The rules that choose an arm. Each is a pure function of counts, and holds only parameters.

>>> import numpy as np
>>> policy = default_policy("epsilon_greedy")
>>> counts = Counts(pulls=np.full(2, 10.0), reward=np.array([2.0, 6.0]), pending=np.zeros(2))
>>> policy.chooser(counts).draw(3, np.random.default_rng(0))
([1, 1, 0], [0.85, 0.85, 0.15])
"""

from typing import Annotated, TypeAlias, get_args

from pydantic import Field

from warmstart.errors import InvalidInputError
from warmstart_bandit.policies.base import Chooser
from warmstart_bandit.policies.counts import Counts
from warmstart_bandit.policies.epsilon_decay import EpsilonDecay
from warmstart_bandit.policies.epsilon_greedy import EpsilonGreedy
from warmstart_bandit.policies.gittins import Gittins
from warmstart_bandit.policies.greedy import Greedy
from warmstart_bandit.policies.thompson import Thompson
from warmstart_bandit.policies.ucb import Ucb
from warmstart_bandit.policies.uniform import Uniform

__all__ = ["KINDS", "Chooser", "Counts", "Policy", "default_policy"]

_AnyKind: TypeAlias = Uniform | Greedy | EpsilonGreedy | EpsilonDecay | Ucb | Thompson | Gittins
Policy: TypeAlias = Annotated[_AnyKind, Field(discriminator="kind")]

_DEFAULTS: dict[str, Policy] = {model().kind: model() for model in get_args(_AnyKind)}
KINDS = tuple(_DEFAULTS)


def default_policy(kind: str) -> Policy:
    if kind not in _DEFAULTS:
        raise InvalidInputError(f"there is no policy {kind!r}; choose from {', '.join(KINDS)}")
    return _DEFAULTS[kind]
