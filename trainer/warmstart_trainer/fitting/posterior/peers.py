"""The peers of the posterior method: their tastes, and what they saw and liked."""

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.methods.interface import Answers
from warmstart.methods.posterior.belief import TasteModel
from warmstart.methods.posterior.peers import Peers
from warmstart.methods.posterior.score import like_chance, seen_chance
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.neighbours import fit_neighbours

USERS_AT_ONCE = 100


def fit_peers(
    corpus: Corpus, model: TasteModel, threshold: float, items: Ints, rng: np.random.Generator
) -> Peers:
    """The peers are the users that a neighbourhood would keep.

    They vote by their unprompted ratings, so that being asked wins an item no votes. One who has
    none votes as their taste predicts.
    """
    _, sample = fit_neighbours(corpus, rng)
    starts = range(0, sample.users, USERS_AT_ONCE)
    taste = np.vstack([_taste(model, sample, slice(at, at + USERS_AT_ONCE)) for at in starts])

    seen, rating = model.seen.of(items), model.rating.of(items)
    q = seen_chance(seen.base, seen.at(taste))
    like = like_chance((rating.at(taste) - threshold) / np.sqrt(rating.noise))
    rated = sample.unprompted[:, items].toarray()
    silent = np.diff(sample.unprompted.indptr)[:, None] == 0
    history = np.where(silent, [q, q * like], [rated, rated * sample.liked[:, items].toarray()])
    by_peer = np.ascontiguousarray(history.swapaxes(0, 1), np.float16)
    return Peers(model, items, taste.astype(np.float32), by_peer)


def _taste(model: TasteModel, corpus: Corpus, users: slice) -> Floats:
    """ẑ, from all that those users rated or were asked."""
    ratings, asked = corpus.ratings[users].tocoo(), corpus.asked[users].tocoo()
    rated, put = (
        cells.row.astype(np.int64) * corpus.items + cells.col for cells in (ratings, asked)
    )
    cells = np.union1d(rated, put)
    rating = np.full(len(cells), np.nan)
    rating[np.searchsorted(cells, rated)] = ratings.data
    user, item = np.divmod(cells, corpus.items)
    starts = np.searchsorted(user, np.arange(ratings.shape[0] + 1))
    return model.believe(Answers(starts, item, rating, np.isin(cells, put))).mean
