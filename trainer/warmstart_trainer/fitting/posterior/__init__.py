"""Fitting the posterior method: who sees what, how they rate it, and what is worth asking."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Floats
from warmstart.errors import TooLittleDataError
from warmstart.methods.interface import Answers
from warmstart.methods.posterior import Posterior
from warmstart.methods.posterior.belief import Readout, TasteModel
from warmstart.methods.posterior.method import CANDIDATES
from warmstart.methods.posterior.score import STEEPNESS, like_chance
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.posterior.opinions import fit_opinions
from warmstart_trainer.fitting.posterior.peers import fit_peers
from warmstart_trainer.fitting.posterior.seen import fit_seen

FEWEST_USERS, FEWEST_RATINGS = 10, 30
RANKING_STAKE = 0.3
"""How much of the questions' effort goes to the ranking, the rest going to predicted ratings."""


def fit(corpus: Corpus, stages: tuple[int, ...], rng: np.random.Generator) -> Posterior:
    _require_enough(corpus)
    model = _fit_model(corpus, rng)
    threshold = _like_threshold(corpus)
    method = Posterior(
        stages,
        corpus.scale,
        model,
        fit_peers(corpus, model, threshold, model.by_popularity[:CANDIDATES], rng),
        threshold,
        _stakes(model.seen, model.rating, threshold),
        opening=np.empty(0, dtype=np.intp),
    )
    (opening,) = method.ask(Answers.of([[]]), 0, np.zeros((1, corpus.items), dtype=bool))
    return replace(method, opening=opening)


def _fit_model(corpus: Corpus, rng: np.random.Generator) -> TasteModel:
    """Items that nobody rated or was asked about cost nothing: all share one blank column."""
    touched = (corpus.popularity > 0) | (corpus.asked.sum(axis=0) > 0)
    column = np.where(touched, touched.cumsum() - 1, touched.sum()).astype(np.int32)

    def narrowed(matrix: csr_array) -> csr_array:
        layout = (matrix.data, column[matrix.indices], matrix.indptr)
        return csr_array(layout, shape=(corpus.users, int(column.max()) + 1))

    narrow = replace(corpus, ratings=narrowed(corpus.ratings), asked=narrowed(corpus.asked))
    seen, habits = fit_seen(narrow, rng)
    rating = fit_opinions(narrow, seen, habits, rng)
    # What a user sees depends only on their habits, which are the last traits of their taste.
    opinions = rating.loading.shape[1] - habits.shape[1]
    seen = seen._replace(loading=np.pad(seen.loading, [(0, 0), (opinions, 0)]))
    return TasteModel(seen.of(column), rating.of(column), corpus.exposure.answer_chance)


def _require_enough(corpus: Corpus) -> None:
    raters, ratings = np.count_nonzero(np.diff(corpus.ratings.indptr)), corpus.ratings.data
    if raters < FEWEST_USERS or len(ratings) < FEWEST_RATINGS:
        raise TooLittleDataError(
            f"the posterior method needs {FEWEST_RATINGS} ratings from {FEWEST_USERS} users, "
            f"and there are {len(ratings):,} from {raters:,}"
        )
    if ratings.min() == ratings.max():
        raise TooLittleDataError(
            f"the posterior method needs ratings that differ, and all are {ratings[0]:g}"
        )


def _like_threshold(corpus: Corpus) -> float:
    ratings, scale = corpus.ratings.data, corpus.scale
    liked = ratings >= scale.liked
    below = ratings.max(where=~liked, initial=scale.low)
    above = ratings.min(where=liked, initial=scale.high)
    return float(below + above) / 2


def _stakes(seen: Readout, rating: Readout, threshold: float) -> Floats:
    """M: a blend of Σ p·hhᵀ, for errors in ratings, and Σ like rate·ggᵀ, for errors in ranking.

    g is the slope in z of the chance of seeing and liking an item, (p + w·z)·like(μ + h·z).
    """
    spread = np.sqrt(rating.noise + np.vecdot(rating.loading, rating.loading))
    like = like_chance((rating.base - threshold) / spread)
    steep = STEEPNESS * like * (1 - like) / spread
    slope = like[:, None] * seen.loading + (seen.base * steep)[:, None] * rating.loading
    for_ratings = _unit_trace(rating.loading, seen.base)
    for_ranking = _unit_trace(slope, seen.base * like)
    return (1 - RANKING_STAKE) * for_ratings + RANKING_STAKE * for_ranking


def _unit_trace(rows: Floats, weight: Floats) -> Floats:
    total = (rows.T * weight) @ rows
    return total / (np.trace(total) or 1)
