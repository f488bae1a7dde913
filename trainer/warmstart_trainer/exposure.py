"""Telling how widely an item is seen from how often a questionnaire asked about it.

    E[ratings of item i by user u] = activity[u] × popularity[i] × (lift, if u was asked about i)

So of the answers, one in `lift` would have been given without the asking. Asking more people adds
occasions as well as ratings, which makes an item's popularity more certain but no higher.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Floats

ROUNDS = 50
MOST_LIFT = 1e6
MOST_SELECTION = 4
"""Asking each user what they are likely to have seen can by itself look like a lift of this."""
USUAL_CHANCE, LEAST_CHANCE = 0.75, 0.1
PRIOR_ANSWERS = 200
"""The usual chance is held as firmly as if by this many answers."""
MOST_POPULAR = 0.9
ANSWER_WEIGHT = 0.3
"""Answers come from chosen users, so they say less about popularity than other ratings do."""
FEWEST_ANSWERS = 20
"""An item is judged as if on this many at least, so one lucky answer cannot make it a hit."""


class Exposure(NamedTuple):
    popularity: Floats
    """[items]: the share of users who have seen each item."""
    lift: float
    answer_chance: float
    """That a user who has seen an item rates it when asked."""


def fit_exposure(rated: csr_array, asked: csr_array) -> Exposure:
    """From two [users, items] tables of ones."""
    answers = rated.multiply(asked).tocsr()
    lift, activity = _fit_lift(rated, asked, answers) if answers.nnz else (1, np.empty(0))
    if lift > _selection(asked):
        popularity = _pooled(rated, asked, answers, lift, activity)
    else:
        lift, popularity = 1, rated.sum(axis=0) / max(1, rated.shape[0])

    chance = _answer_chance(rated, asked, answers, popularity)
    if lift > 1:  # A chance above 1 shows that people volunteer only a part of what they see.
        popularity *= max(1, min(chance, MOST_POPULAR / popularity.max()))
    # Choosing the questions well can make the chance look higher than it is, but not lower.
    return Exposure(popularity.clip(max=1), lift, max(LEAST_CHANCE, min(chance, USUAL_CHANCE)))


def _pooled(
    rated: csr_array, asked: csr_array, answers: csr_array, lift: float, activity: Floats
) -> Floats:
    """[items]: ratings over occasions. A user who only answered is 1 / lift of a user."""
    volunteers = rated.sum(axis=1) > answers.sum(axis=1)
    activity = activity * np.where(volunteers, 1, 1 / lift).sum() / activity.sum()
    ratings = rated.sum(axis=0) - (1 - ANSWER_WEIGHT) * answers.sum(axis=0)
    occasions = activity.sum() + (ANSWER_WEIGHT * lift - 1) * (activity @ asked)
    interviewed = activity[np.diff(asked.indptr) > 0]
    fewest = ANSWER_WEIGHT * lift * interviewed.mean() * min(FEWEST_ANSWERS, len(interviewed))
    return np.asarray(ratings / occasions.clip(fewest))


def _fit_lift(rated: csr_array, asked: csr_array, answers: csr_array) -> tuple[float, Floats]:
    """The lift and each user's activity, by fitting each of the three factors in turn."""
    by_user, by_item, answered = rated.sum(axis=1), rated.sum(axis=0), answers.sum(axis=1)
    interviewed = np.diff(asked.indptr) > 0
    volunteered = (by_user - answered)[interviewed].sum()
    lift = 1.0 if volunteered else MOST_LIFT
    rate: Floats = by_item / len(by_user)
    for _ in range(ROUNDS):
        of_asked = asked @ rate
        activity = _ratio(by_user, rate.sum() + (lift - 1) * of_asked)
        if volunteered:
            unasked = activity[interviewed] @ (rate.sum() - of_asked[interviewed])
            lift = max(1, answers.nnz / (activity @ of_asked) * unasked / volunteered)
        rate = _ratio(by_item, activity.sum() + (lift - 1) * (activity @ asked))
    return lift, activity


def _answer_chance(
    rated: csr_array, asked: csr_array, answers: csr_array, popularity: Floats
) -> float:
    """Nobody is asked what they have rated already, so such ratings count as answers too."""
    interviewed = np.diff(asked.indptr) > 0
    unasked = interviewed @ rated - answers.sum(axis=0)
    share_asked = _ratio(asked.sum(axis=0), interviewed.sum() - unasked)
    given = answers.nnz + share_asked @ unasked
    expected = interviewed.sum() * share_asked @ popularity
    return float((given + USUAL_CHANCE * PRIOR_ANSWERS) / (expected + PRIOR_ANSWERS))


def _selection(asked: csr_array) -> float:
    """The lift that the choice of questions could explain: none if all users got the same ones."""
    askings, users = asked.sum(axis=0), np.count_nonzero(np.diff(asked.indptr))
    variety = asked.nnz * users / (askings @ askings) if users else 1
    return float(min(variety**4, MOST_SELECTION))


def _ratio(count: Floats, expected: Floats) -> Floats:
    return count / np.maximum(expected, 1e-12)
