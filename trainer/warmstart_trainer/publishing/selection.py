"""Which of a version's methods new users get."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from warmstart.arrays import Ints
from warmstart_trainer.evaluation.metrics import Scores, bootstrap
from warmstart_trainer.publishing.promotion import FEWEST_USERS

NDCG_WEIGHT = 0.25
"""A 4% gain in nDCG is worth 1% of RMSE, which varies that much less between methods."""


def best_method(scores: Mapping[str, Scores]) -> str | None:
    """The first, unless others beat it beyond chance. On few users, any could win by luck."""
    if not scores:
        return None
    first, usual = next(iter(scores.items()))
    users = len(usual.rmse.total)
    if users < FEWEST_USERS:
        return first

    def lead(rival: Scores, among: Ints) -> float:
        """Each figure counts relative to the first method's."""
        error = usual.rmse.among(among) - rival.rmse.among(among)
        ranking = np.nan_to_num(rival.ndcg.among(among) - usual.ndcg.among(among))
        ndcg = max(0.01, np.nan_to_num(usual.ndcg.value))
        return float(error / (usual.rmse.value or 1) + NDCG_WEIGHT * ranking / ndcg)

    leads = {
        name: bootstrap(partial(lead, each), users, np.random.default_rng(0))
        for name, each in scores.items()
        if name != first
    }
    ahead = {name: each.value for name, each in leads.items() if each.low > 0}
    return max(ahead, key=ahead.__getitem__, default=first)
