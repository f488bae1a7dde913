"""Choosing the users that a model keeps as neighbours, and storing their ratings."""

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.errors import TooLittleDataError
from warmstart.methods.neighbours import BIAS_PRIOR, NEAREST, Neighbours
from warmstart_trainer.corpus import Corpus

FEWEST_USERS = 10
MOST_USERS = 5_000
MOST_RATINGS = 2_000_000
FULL_PROFILE = 20
"""With this many ratings a user is as welcome as any, so the heaviest do not crowd out the rest."""
ITEM_PRIOR = 3.0
SWEEPS = 4


def fit_neighbours(corpus: Corpus, rng: np.random.Generator) -> tuple[Neighbours, Corpus]:
    """The predictor, whose item figures come from all users, and the corpus of its neighbours."""
    count = np.diff(corpus.ratings.indptr)
    if (raters := np.count_nonzero(count)) < FEWEST_USERS:
        raise TooLittleDataError(
            f"a neighbourhood needs ratings from {FEWEST_USERS} users, and there are {raters}"
        )
    unprompted = np.diff(corpus.unprompted.indptr)
    # Those who have only answered questions can vouch for no other item, and just fill up.
    wanted = np.clip(np.count_nonzero(unprompted), NEAREST, MOST_USERS)
    order = np.argsort(-(np.minimum(unprompted, FULL_PROFILE) + rng.random(corpus.users)))[:wanted]
    kept = np.sort(order[count[order].cumsum() <= MOST_RATINGS])
    sample = _of_users(corpus, kept)

    item_mean, bias = _baseline(corpus)
    item = sample.ratings.indices
    residual = sample.ratings.data - item_mean[item] - bias[kept][sample.user]
    spread = max(residual.std(), 0.01 * (corpus.scale.high - corpus.scale.low))
    # A rating is worth a little too, so that items rank sensibly where nobody liked any.
    likes = corpus.liked.sum(axis=0) * corpus.worth + 0.01 * corpus.popularity
    neighbours = Neighbours(
        bounds=np.array([corpus.scale.low, corpus.scale.high], dtype=float),
        spread=np.array(spread, dtype=np.float32),
        item_mean=item_mean,
        popularity=corpus.popularity.astype(np.float32),
        answer_rate=corpus.exposure.answer_chance * corpus.popularity,
        like_share=(likes / likes.sum()).astype(np.float32),
        exposure=sample.worth.astype(np.float32),
        bias=(bias[kept] / spread).astype(np.float32),
        starts=sample.ratings.indptr.astype(np.int32),
        column=(2 * item + sample.liked.data).astype(np.int32),
        residual=(residual / spread).astype(np.float32),
    )
    return neighbours, sample


def _baseline(corpus: Corpus) -> tuple[Floats, Floats]:
    """Item means μ and user biases b for r ≈ μᵢ + bᵤ, by alternating ridge regressions."""
    ratings, seen, overall = corpus.ratings, corpus.seen, corpus.ratings.data.mean()
    item_total, item_count = ratings.sum(axis=0), seen.sum(axis=0)
    user_total, user_count = ratings.sum(axis=1), seen.sum(axis=1)
    bias = np.zeros(corpus.users)
    for _ in range(SWEEPS):
        item_mean = (item_total - bias @ seen + ITEM_PRIOR * overall) / (item_count + ITEM_PRIOR)
        bias = (user_total - seen @ item_mean) / (user_count + BIAS_PRIOR)
    return item_mean, bias


def _of_users(corpus: Corpus, users: Ints) -> Corpus:
    rows = np.isin(corpus.user, users)
    time = None if corpus.time is None else corpus.time[rows]
    return Corpus(
        corpus.scale, corpus.ratings[users], time, corpus.prompted[rows], corpus.asked[users]
    )
