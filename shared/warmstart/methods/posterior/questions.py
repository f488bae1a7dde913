"""Choosing the questions that are expected to shrink a belief most.

The doubt that matters is tr(M·S), where M holds the stakes of each direction of taste. Observing
a row x with unit noise lowers it by

    gain(x) = xᵀSMSx / (xᵀSx + 1)

A question always gives its seen row, and gives its rating row with chance P = a·(p + w·ẑ), so it
is worth gain(seen row) + P·gain(rating row). After each pick S shrinks as it is expected to,
which keeps a stage from asking the same thing twice.
"""

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.methods.posterior.belief import Belief, TasteModel

LEAST_SEEN = 0.01


def most_informative(
    model: TasteModel, stakes: Floats, belief: Belief, candidates: Ints, barred: Flags, count: int
) -> list[Ints]:
    """Up to `count` of the candidates for each user. `barred` is [users, candidates]."""
    seen, rating = model.seen.of(candidates), model.rating.of(candidates)
    rows = np.concatenate(
        [
            seen.loading * np.sqrt(model.answer_chance / seen.noise)[:, None],
            rating.loading / np.sqrt(rating.noise)[:, None],
        ]
    )
    rated = model.answer_chance * np.clip(seen.at(belief.mean), LEAST_SEEN, 1)
    chance = np.hstack([np.ones_like(rated), rated])  # [users, rows], as are the next two
    covariance = belief.covariance.copy()
    variance = _quadratic(rows, covariance) + 1
    benefit = _quadratic(rows, covariance @ stakes @ covariance)

    users, closed = np.arange(len(barred)), barred.copy()
    picks = np.empty((len(barred), min(count, len(candidates))), dtype=np.intp)
    for pick in picks.T:
        from_seen, from_rating = np.hsplit(chance * benefit / variance, 2)
        # Single precision, so that rounding, which varies with the batch, does not break ties.
        worth = (from_seen + from_rating).astype(np.float32)
        pick[:] = np.where(closed, -np.inf, worth).argmax(axis=1)
        closed[users, pick] = True
        for row in (pick, pick + len(candidates)):
            # S loses step·stepᵀ, and both quadratic forms follow without being worked out anew.
            step = (rows[row, None] @ covariance)[:, 0]
            step *= np.sqrt(chance[users, row] / variance[users, row])[:, None]
            staked = step @ stakes
            overlap = step @ rows.T
            cross = (staked[:, None] @ covariance)[:, 0] @ rows.T
            benefit += overlap * (overlap * np.vecdot(step, staked)[:, None] - 2 * cross)
            variance -= overlap**2
            covariance -= step[:, :, None] * step[:, None, :]
    return [candidates[own[:left]] for own, left in zip(picks, (~barred).sum(axis=1), strict=True)]


def _quadratic(rows: Floats, matrices: Floats) -> Floats:
    """[users, rows]: xᵀAx. One user at a time stays in the cache."""
    forms = [np.vecdot(rows @ matrix, rows) for matrix in matrices]
    return np.reshape(forms, (len(matrices), len(rows)))
