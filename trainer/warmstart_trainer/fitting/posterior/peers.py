"""The peers of the posterior method: their tastes, and what they saw and liked."""

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.methods.interface import Answers
from warmstart.methods.posterior.belief import TasteModel
from warmstart.methods.posterior.peers import Peers
from warmstart.methods.posterior.score import like_chance, seen_chance
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.exposure import ASKED, HISTORY, VOLUNTEERED
from warmstart_trainer.fitting.neighbours import fit_neighbours

USERS_AT_ONCE = 100


def fit_peers(
    corpus: Corpus, model: TasteModel, threshold: float, items: Ints, rng: np.random.Generator
) -> Peers:
    """The peers are the users that a neighbourhood would keep.

    Where a peer would have reported an item only with chance c, silence leaves a chance of
    q·(1 − c) / (1 − c·q) that they have seen it. So being asked wins an item no votes.
    """
    _, sample = fit_neighbours(corpus, rng)
    starts = range(0, sample.users, USERS_AT_ONCE)
    taste = np.vstack([_taste(model, sample, slice(at, at + USERS_AT_ONCE)) for at in starts])

    chance = corpus.report_chance
    usual = np.where(sample.interviewed, chance[VOLUNTEERED], chance[HISTORY])
    reported = np.where(sample.asked[:, items].toarray(), chance[ASKED], usual[:, None])
    seen, rating = model.seen.of(items), model.rating.of(items)
    q = seen_chance(seen.base, seen.at(taste))
    unreported = q * (1 - reported) / (1 - reported * q)
    like = like_chance((rating.at(taste) - threshold) / np.sqrt(rating.noise))
    rated, liked = sample.seen[:, items].toarray(), sample.liked[:, items].toarray()
    history = [np.where(rated, 1, unreported), np.where(rated, liked, unreported * like)]
    return Peers(
        model, items, taste.astype(np.float32), np.stack(history, axis=1).astype(np.float16)
    )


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
