"""Choosing the questions that are expected to shrink a belief most.

Observing a row h with noise n lowers tr(M·S), the doubt that matters, by

    gain(h, n) = hᵀSMSh / (hᵀSh + n)

A question always shows whether the item was seen, and gives a rating with chance P, so it is
worth gain(seen row) + P·gain(rating row). After each pick S shrinks as it is expected to, which
keeps one stage from asking the same thing twice.
"""

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.methods.posterior.belief import Belief, TasteModel


def most_informative(
    model: TasteModel, stakes: Floats, belief: Belief, candidates: Ints, barred: Flags, count: int
) -> list[Ints]:
    """Up to `count` candidates for each user. `stakes` is M; `barred` is [users, candidates]."""
    seen, rating = model.seen.of(candidates), model.rating.of(candidates)
    a = model.answer_chance
    rows = np.concatenate(
        [
            seen.loading / np.sqrt(seen.noise / a)[:, None],
            rating.loading / np.sqrt(rating.noise)[:, None],
        ]
    )
    answered = a * np.clip(seen.at(belief.mean), 0.01, 1)
    chance = np.concatenate([np.ones_like(answered), answered], axis=1)

    covariance = belief.covariance.copy()
    spread = rows @ covariance
    variance = np.einsum("urt,rt->ur", spread, rows) + 1
    benefit = np.einsum("urt,urt->ur", spread @ stakes, spread)

    users = np.arange(len(barred))
    closed = barred.copy()
    picks = np.empty((len(barred), count), dtype=np.intp)
    for turn in range(count):
        worth = (chance * benefit / variance).reshape(len(barred), 2, len(candidates)).sum(axis=1)
        pick = picks[:, turn] = np.where(closed, -np.inf, worth).argmax(axis=1)
        closed[users, pick] = True
        for row in (pick, pick + len(candidates)):
            step = np.einsum("ust,ut->us", covariance, rows[row])
            step *= np.sqrt(chance[users, row] / variance[users, row])[:, None]
            staked = step @ stakes
            overlap = step @ rows.T
            cross = np.einsum("ust,ut->us", covariance, staked) @ rows.T
            benefit += overlap * (overlap * (step * staked).sum(axis=1)[:, None] - 2 * cross)
            variance -= overlap**2
            covariance -= step[:, :, None] * step[:, None, :]
    return [candidates[own[:left]] for own, left in zip(picks, (~barred).sum(axis=1), strict=True)]
